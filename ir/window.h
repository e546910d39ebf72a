// The geometry of the ops that slide a window over images.
#pragma once

#include <algorithm>

#include "ir/op.h"

namespace tarry::ir {

// Along the height or the width. Taps that fall outside the image, on either side, meet nothing.
struct Window {
  int64_t pixels = 1;
  int64_t taps = 1;
  int64_t positions = 1;
  int64_t stride = 1;
  int64_t padding = 0;  // Before the image. What follows it is implied by `positions`.
  int64_t dilation = 1;

  int64_t pixel(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - padding;
  }
  // From the first tap to just past the last.
  int64_t span() const { return (taps - 1) * dilation + 1; }
};

// The i in [begin, end).
struct Interval {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

// The i in [0, count) for which first + i * step is in [0, pixels).
inline Interval inside(int64_t first, int64_t step, int64_t count, int64_t pixels) {
  const auto steps_to = [&](int64_t pixel) {
    return std::clamp<int64_t>((pixel - first + step - 1) / step, 0, count);
  };
  return {steps_to(0), steps_to(pixels)};
}

// Of `convolution`, `convolution_input` and `convolution_weight`.
struct Convolution {
  // `shapes` are those of the two operands and the result.
  static Convolution of(const OpDef& op, IntArrayRef attrs, ArrayRef<IntArrayRef> shapes);
  Attrs attrs() const;

  int64_t taps() const { return rows.taps * columns.taps; }
  int64_t pixels() const { return rows.pixels * columns.pixels; }
  int64_t positions() const { return rows.positions * columns.positions; }

  int64_t images = 0;
  int64_t groups = 1;
  int64_t channels = 0;  // In each group, as are the filters.
  int64_t filters = 0;
  Window rows = {};
  Window columns = {};
};

// Of `argmax_pool`.
struct Pooling {
  static Pooling of(IntArrayRef attrs, IntArrayRef operand, IntArrayRef result);
  Attrs attrs() const;

  Window rows;
  Window columns;
};

}  // namespace tarry::ir
