// The bodies of the ops that slide a window over images, for map.cuh. Unfolded pixels are
// [channel, row tap, column tap, image, row position, column position].
#pragma once

#include "numbers.cuh"

// As in ir/window.h.
struct Window {
  i64 pixels;
  i64 taps;
  i64 positions;
  i64 stride;
  i64 padding;
  i64 dilation;

  // These two are negative if there is none.
  __device__ i64 pixel(i64 position, i64 tap) const {
    const i64 at = position * stride + tap * dilation - padding;
    return at < pixels ? at : -1;
  }
  __device__ i64 position(i64 pixel, i64 tap) const {
    const i64 distance = pixel + padding - tap * dilation;
    if (distance < 0 || distance >= positions * stride) return -1;
    if (stride == 1) return distance;
    return distance % stride == 0 ? distance / stride : -1;
  }
};

// Removes the innermost coordinate from an offset, and returns it.
__device__ inline i64 peel(i64& offset, i64 size) {
  const i64 outer = offset / size;
  const i64 coordinate = offset - outer * size;
  offset = outer;
  return coordinate;
}

// What the bodies share. Both arrays are dense.
template <typename From, typename To>
struct Windows {
  Window rows;
  Window columns;
  i64 images;
  i64 channels;
  const From* from;
  To* to;

  static constexpr int kWidth = 1;
};

// An element stands for one position in one channel, and writes all its taps.
template <typename T>
struct Unfold : Windows<T, T> {
  template <int kCount>
  __device__ void run(i64 at) const {
    const auto& [rows, columns, images, channels, from, to] = *this;
    const i64 per_tap = images * rows.positions * columns.positions;
    i64 channel = at;
    i64 image = peel(channel, per_tap);
    T* target = to + channel * rows.taps * columns.taps * per_tap + image;
    const i64 column = peel(image, columns.positions);
    const i64 row = peel(image, rows.positions);
    const T* plane = from + (image * channels + channel) * rows.pixels * columns.pixels;
    for (i64 i = 0; i < rows.taps; ++i) {
      const i64 h = rows.pixel(row, i);
      for (i64 j = 0; j < columns.taps; ++j, target += per_tap) {
        const i64 w = columns.pixel(column, j);
        *target = h >= 0 && w >= 0 ? plane[h * columns.pixels + w] : T{};
      }
    }
  }
};

// An element stands for one pixel, and sums the taps that meet it. So it needs no atomics.
template <typename T>
struct Fold : Windows<Wide<T>, T> {
  template <int kCount>
  __device__ void run(i64 at) const {
    const auto& [rows, columns, images, channels, from, to] = *this;
    const i64 per_image = rows.positions * columns.positions;
    i64 image = at;
    const i64 w = peel(image, columns.pixels);
    const i64 h = peel(image, rows.pixels);
    const i64 channel = peel(image, channels);
    const Wide<T>* tap = from + (channel * rows.taps * columns.taps * images + image) * per_image;
    Wide<T> sum = 0;
    for (i64 i = 0; i < rows.taps; ++i) {
      const i64 row = rows.position(h, i);
      for (i64 j = 0; j < columns.taps; ++j, tap += images * per_image) {
        const i64 column = columns.position(w, j);
        if (row >= 0 && column >= 0) sum += tap[row * columns.positions + column];
      }
    }
    to[at] = narrow<T>(sum);
  }
};

template <typename T>
struct ArgmaxPool : Windows<T, i64> {
  template <int kCount>
  __device__ void run(i64 at) const {
    const auto& [rows, columns, images, channels, from, to] = *this;
    i64 image = at;
    const i64 column = peel(image, columns.positions);
    const i64 row = peel(image, rows.positions);
    const T* plane = from + image * rows.pixels * columns.pixels;
    i64 winner = -1;
    Wide<T> best = 0;
    for (i64 i = 0; i < rows.taps; ++i) {
      const i64 h = rows.pixel(row, i);
      for (i64 j = 0; j < columns.taps; ++j) {
        const i64 w = columns.pixel(column, j);
        if (h < 0 || w < 0) continue;
        const Wide<T> value = widen(plane[h * columns.pixels + w]);
        if (winner < 0 || value > best || value != value) {
          best = value;
          winner = h * columns.pixels + w;
        }
      }
    }
    to[at] = winner < 0 ? 0 : winner;
  }
};
