// Moves a tile's pixels between an image and a matrix that has a row for each tap and a column for
// each position.
//
// They pass through a stage, which holds the padding and has each row's pixels sorted by their
// remainder under the stride. There a tap's pixels are neighbours, and move as whole vectors.
#if defined(TARRY_UNFOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TARRY_UNFOLD_INL_H
#undef TARRY_UNFOLD_INL_H
#else
#define TARRY_UNFOLD_INL_H
#endif

#include "backend/cpu/kernel_builder.h"
#include "backend/cpu/kernels/tiling.h"
#include "backend/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {

template <typename T>
HWY_INLINE void gather_run(const T* from, int64_t step, T* to, int64_t count) {
  if (step == 1) return sweep<T>(count, [&](auto at) HWY_ATTR { at.store(at.load(from), to); });
#if HWY_TARGET == HWY_AVX3
  if (step == 2) {
    return sweep<T>(count, [&](auto at) HWY_ATTR {
      const auto load_from = [&](int64_t first) HWY_ATTR {
        const int64_t left = std::clamp<int64_t>(2 * count - 1 - first, 0, kLanes<T>);
        return PartialVector<T>{first, left}.load(from);
      };
      at.store(hn::ConcatEven(hn::ScalableTag<T>(), load_from(2 * at.offset + kLanes<T>),
                              load_from(2 * at.offset)),
               to);
    });
  }
#endif
  for (int64_t i = 0; i < count; ++i) to[i] = from[i * step];
}

template <typename T>
HWY_INLINE void scatter_add_run(const T* from, T* to, int64_t step, int64_t count) {
  if (step == 1) {
    return sweep<T>(count, [&](auto at) HWY_ATTR { at.store(at.load(to) + at.load(from), to); });
  }
  for (int64_t i = 0; i < count; ++i) to[i * step] += from[i];
}

template <typename T>
class Unfolder {
 public:
  Unfolder(KernelBuilder& builder, const ir::Convolution& shape, const Tile& largest)
      : rows_(shape.rows),
        columns_(shape.columns),
        image_stride_(shape.groups * shape.channels * shape.pixels()),
        matrix_stride_(round_up(largest.positions(), kLanes<T>) + kLanes<T>),
        phases_(std::min(columns_.stride, columns_.span())),
        reach_((columns_.span() - 1) / columns_.stride),
        run_(round_up(largest.columns.size() + reach_, kLanes<T>)),
        pitch_(phases_ * run_),
        stage_(builder.scratch(stage_size(largest) * sizeof(T))) {
    for (int64_t row = 0; row < rows_.span(); row += rows_.dilation) {
      for (int64_t column = 0; column < columns_.span(); column += columns_.dilation) {
        taps_.push_back(row * pitch_ + column % columns_.stride * run_ + column / columns_.stride);
      }
    }
  }

  // Between the rows of the matrix. It leaves each a vector to spare.
  int64_t matrix_stride() const { return matrix_stride_; }

  // `channel` is a plane of the batch's first image. Taps that meet no pixel get `padding`, and so
  // does the rest of each row's last vector.
  void unfold(const Launch& launch, int thread, const Tile& tile, const T* channel, T padding,
              T* matrix) const {
    T* stage = launch.data<T>(stage_, thread);
    const int64_t height = tile.rows.size();
    const int64_t width = tile.columns.size();
    const int64_t step = rows_.stride * pitch_;
    fill(stage, stage_size(tile), padding);
    for (int64_t image = tile.images.begin; image < tile.images.end; ++image) {
      const T* pixels = channel + image * image_stride_;
      for_runs(tile, [&](int64_t pixel, int64_t staged, int64_t count, int64_t stride)
                         HWY_ATTR { gather_run(pixels + pixel, stride, stage + staged, count); });
      T* row = matrix;
      for (const int64_t tap : taps_) {
        // In this order, what a last vector writes past the width is overwritten later.
        for (int64_t j = round_up(width, kLanes<T>) - kLanes<T>; j >= 0; j -= kLanes<T>) {
          const T* from = stage + tap + j;
          for (int64_t i = 0; i < height; ++i) store(load(from + i * step), row + i * width + j);
        }
        store(splat(padding), row + height * width);
        row += matrix_stride_;
      }
      matrix += height * width;
    }
  }

  // The reverse: adds each element of the matrix to its pixel.
  void fold(const Launch& launch, int thread, const Tile& tile, const T* matrix, T* channel) const {
    T* stage = launch.data<T>(stage_, thread);
    const int64_t height = tile.rows.size();
    const int64_t width = tile.columns.size();
    const int64_t step = rows_.stride * pitch_;
    for (int64_t image = tile.images.begin; image < tile.images.end; ++image) {
      fill(stage, stage_size(tile), 0);
      const T* row = matrix;
      for (const int64_t tap : taps_) {
        for (int64_t j = 0; j < width; j += kLanes<T>) {
          const auto counts = hn::FirstN(hn::ScalableTag<T>(), std::min(width - j, kLanes<T>));
          T* to = stage + tap + j;
          for (int64_t i = 0; i < height; ++i, to += step) {
            store(load(to) + hn::IfThenElseZero(counts, load(row + i * width + j)), to);
          }
        }
        row += matrix_stride_;
      }
      T* pixels = channel + image * image_stride_;
      for_runs(tile, [&](int64_t pixel, int64_t staged, int64_t count, int64_t stride) HWY_ATTR {
        scatter_add_run(stage + staged, pixels + pixel, stride, count);
      });
      matrix += height * width;
    }
  }

 private:
  int64_t staged_rows(const Tile& tile) const {
    return (tile.rows.size() - 1) * rows_.stride + rows_.span();
  }
  // Whole vectors, with one for the last to reach into.
  int64_t stage_size(const Tile& tile) const { return staged_rows(tile) * pitch_ + kLanes<T>; }

  static void fill(T* to, int64_t count, T value) {
    for (int64_t i = 0; i < count; i += kLanes<T>) store(splat(value), to + i);
  }

  // Calls visit(first pixel, its place in the stage, count, the stride between the pixels).
  template <typename Visit>
  HWY_INLINE void for_runs(const Tile& tile, const Visit& visit) const {
    const int64_t width = columns_.pixels;
    const int64_t stride = columns_.stride;
    const int64_t pitch = pitch_;
    const int64_t top = rows_.pixel(tile.rows.begin, 0);
    const Interval rows = ir::inside(top, 1, staged_rows(tile), rows_.pixels);
    for (int64_t phase = 0; phase < phases_; ++phase) {
      const int64_t left = columns_.pixel(tile.columns.begin, 0) + phase;
      const Interval run = ir::inside(left, stride, tile.columns.size() + reach_, width);
      if (run.size() == 0) continue;
      const int64_t pixel = top * width + left + run.begin * stride;
      const int64_t staged = phase * run_ + run.begin;
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        visit(pixel + row * width, staged + row * pitch, run.size(), stride);
      }
    }
  }

  ir::Window rows_, columns_;
  int64_t image_stride_;
  int64_t matrix_stride_;
  int64_t phases_;  // The remainders that a tap can have. A staged row has a run for each.
  int64_t reach_;   // How far into its run the last tap starts.
  int64_t run_;
  int64_t pitch_;  // Between staged rows.
  Scratch stage_;
  std::vector<int64_t> taps_;  // Where each one's first pixel is staged.
};

}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
