// Making and checking tensors of indices.
#pragma once

#include <tarry/tensor.h>

namespace tarry::core {

// Takes i64 or i32, and gives i64.
Tensor as_indices(const Tensor& index);
// For the ops that LibTorch gives no i32.
void check_i64(const Tensor& index);

// Counts negative indices from the end. One that is out of range stays as it is.
Tensor wrapped(const Tensor& index, int64_t size);
// The same indices, but flagged if one is outside [0, size).
Tensor checked(const Tensor& index, int64_t size);

// A vector laid along `dim`, and broadcast to `sizes` in the other dimensions.
Tensor along(const Tensor& vector, int64_t dim, IntArrayRef sizes);

// The corner of `tensor` that `index` spans. Dimension `whole_dim` is left as it is.
Tensor spanned(const Tensor& tensor, const Tensor& index, std::optional<int64_t> whole_dim = {});

// With nothing to point to, every index is known to be out of range.
void check_reachable(const Tensor& indexed, int64_t dim, const Tensor& index);

// The row-major positions of the elements that are not zero. It reads them.
Tensor true_positions(const Tensor& mask);

// A vector of `length` zeros, with each of `values` added where a view with these strides and this
// offset has that element. It is the gradient of a view whose elements may coincide.
Tensor added_up(const Tensor& values, IntArrayRef strides, int64_t offset, int64_t length);

}  // namespace tarry::core
