// The kernel factories, which cpu_device.cpp maps ops to. ir/ops/ops.def says what each computes.
#pragma once

#include <optional>

#include "backend/cpu/kernel_builder.h"

namespace tarry::backend::cpu {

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

// ---- Steps that kernels borrow from each other

// `to` is dense in both.
void add_cast(KernelBuilder& builder, const Array& from, const Array& to);
void add_zeros(KernelBuilder& builder, const Array& to);

// Sums a dense, wide matrix over its rows.
void add_column_sums(KernelBuilder& builder, const Array& matrix, const Array& sums);

// Reports the first index outside [0, size) that does not equal the scalar `ignored`.
void add_index_check(KernelBuilder& builder, Array index, int64_t size,
                     std::optional<Place> ignored = {});

}  // namespace tarry::backend::cpu
