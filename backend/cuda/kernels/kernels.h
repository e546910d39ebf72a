// The steps for each family of primitives. ir/ops/ops.def says what they compute.
#pragma once

#include "backend/cuda/kernel.h"

namespace tarry::backend::cuda {

void build_pointwise(KernelBuilder& builder);
void build_update(KernelBuilder& builder);
void build_iota(KernelBuilder& builder);
void build_random(KernelBuilder& builder);
void build_reduction(KernelBuilder& builder);
void build_arg_extremum(KernelBuilder& builder);
void build_cumsum(KernelBuilder& builder);
void build_argsort(KernelBuilder& builder);
void build_take(KernelBuilder& builder);
void build_put(KernelBuilder& builder);
void build_put_add(KernelBuilder& builder);
void build_matmul(KernelBuilder& builder);
void build_attention(KernelBuilder& builder);
void build_attention_backward(KernelBuilder& builder);
void build_convolution(KernelBuilder& builder);
void build_argmax_pool(KernelBuilder& builder);
void build_softmax(KernelBuilder& builder);
void build_layer_norm(KernelBuilder& builder);
void build_layer_norm_backward(KernelBuilder& builder);
void build_cross_entropy(KernelBuilder& builder);
void build_cross_entropy_backward(KernelBuilder& builder);
void build_user_op(KernelBuilder& builder);

// Adds a step that copies between arrays of the same sizes and any strides, converting the dtype.
void add_copy(KernelBuilder& builder, const Array& target, const Array& source);

// Adds the product of two batches of matrices. Of `result`, which is dense, only the place counts.
void add_matmul(KernelBuilder& builder, const Array& a, const Array& b, const Array& result,
                const std::optional<Array>& addend = {});

// Adds a step that fills a dense array with 0, 1, 2 and so on.
void add_positions(KernelBuilder& builder, const Array& result);

// Adds steps that check dense lines of indices against `size`, and sort them. Returns the keys:
// each an index above its position, which takes position_bits() of the line's length.
Array add_index_sort(KernelBuilder& builder, const Array& lines, int64_t size);
int64_t position_bits(int64_t length);

inline std::vector<Array> operands_of(const KernelBuilder& builder) {
  std::vector<Array> operands(builder.node().operands.size());
  for (size_t i = 0; i < operands.size(); ++i) operands[i] = builder.operand(i);
  return operands;
}

// The array itself if it is dense, and otherwise a copy in a temporary.
inline Array dense(KernelBuilder& builder, const Array& array) {
  if (array.is_dense()) return array;
  Array copy = builder.temporary(array.dtype, array.sizes);
  add_copy(builder, copy, array);
  return copy;
}

}  // namespace tarry::backend::cuda
