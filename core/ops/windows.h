// What the ops that slide windows over one, two or three dimensions are written with.
#pragma once

#include "core/ops/compose.h"
#include "ir/window.h"

namespace tarry::core {

using ir::Window;
using Windows = SmallVector<Window, 3>;

// The sizes or the steps of a window, for each of `dims` dimensions. One value stands for all.
DimVector per_dim(std::string_view name, IntArrayRef values, size_t dims, int64_t least);

// Checks that `input` is [N, C, sizes...] or [C, sizes...], and returns those sizes.
IntArrayRef image_sizes(const Tensor& input, size_t dims);

// As the user gives them. An empty stride is the kernel's size.
struct WindowSettings {
  IntArrayRef kernel_size;
  IntArrayRef stride;
  IntArrayRef padding;
  IntArrayRef dilation;

  // With their positions yet to be counted.
  Windows over(IntArrayRef pixels) const;
};

// Counts the positions that fit with equal padding on both sides, and throws if there is none.
Windows fitted(Windows windows, bool ceil_mode = false);

// `leading`, followed by one field of each window.
DimVector sizes_of(IntArrayRef leading, ArrayRef<Window> windows, int64_t Window::*field);

// All but the last `dims` sizes.
IntArrayRef leading_sizes(const Tensor& tensor, size_t dims);

// 0, 1, ..., count - 1, on the device of `operand`.
Tensor counting(const Tensor& operand, int64_t count, ScalarType dtype = kInt64);

// `values`, with ones after its sizes so that it broadcasts against `x` from dimension `dim` on.
Tensor placed_at(const Tensor& values, const Tensor& x, int64_t dim);

// Replaces dimension `dim` of `x` with those of `index`.
Tensor select_along(const Tensor& x, int64_t dim, const Tensor& index);

// Replaces dimension `dim` with [positions, taps]. The padding is zero.
Tensor unfold_along(const Tensor& x, int64_t dim, const Window& window);
// The reverse, which adds where windows overlap.
Tensor fold_along(const Tensor& x, int64_t dim, const Window& window);

// On real batches whose sizes have been checked.
Tensor convolve(const Tensor& x, const Tensor& weight, int64_t groups, ArrayRef<Window> windows);
Tensor convolve_transposed(const Tensor& y, const Tensor& weight, int64_t groups,
                           ArrayRef<Window> windows);

}  // namespace tarry::core
