// The steps for each family of primitives. ir/ops/ops.def says what they compute.
#pragma once

#include "backend/cuda/kernel.h"

namespace tarry::backend::cuda {

[[gnu::weak]] void build_pointwise(KernelBuilder& builder);
[[gnu::weak]] void build_update(KernelBuilder& builder);
[[gnu::weak]] void build_iota(KernelBuilder& builder);
[[gnu::weak]] void build_random(KernelBuilder& builder);
[[gnu::weak]] void build_reduction(KernelBuilder& builder);
[[gnu::weak]] void build_arg_extremum(KernelBuilder& builder);
[[gnu::weak]] void build_cumsum(KernelBuilder& builder);
[[gnu::weak]] void build_take(KernelBuilder& builder);
[[gnu::weak]] void build_put(KernelBuilder& builder);
[[gnu::weak]] void build_put_add(KernelBuilder& builder);
[[gnu::weak]] void build_matmul(KernelBuilder& builder);
[[gnu::weak]] void build_attention(KernelBuilder& builder);
[[gnu::weak]] void build_attention_backward(KernelBuilder& builder);
[[gnu::weak]] void build_softmax(KernelBuilder& builder);
[[gnu::weak]] void build_layer_norm(KernelBuilder& builder);
[[gnu::weak]] void build_layer_norm_backward(KernelBuilder& builder);
[[gnu::weak]] void build_cross_entropy(KernelBuilder& builder);
[[gnu::weak]] void build_cross_entropy_backward(KernelBuilder& builder);

// Adds a step that copies between arrays of the same sizes and any strides, converting the dtype.
[[gnu::weak]] void add_copy(KernelBuilder& builder, const Array& target, const Array& source);

// The array itself if it is dense, and otherwise a copy in a temporary.
inline Array dense(KernelBuilder& builder, const Array& array) {
  if (array.is_dense()) return array;
  Array copy = builder.temporary(array.dtype, array.sizes);
  add_copy(builder, copy, array);
  return copy;
}

}  // namespace tarry::backend::cuda
