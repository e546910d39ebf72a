// Matrix products. The operands share one dtype, and may have any strides.
//
//   tarry::Tensor logits = tarry::matmul(hidden, embeddings.t());
//   tarry::Tensor y = tarry::linear(x, weight, bias);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

Tensor mm(const Tensor& self, const Tensor& other);
Tensor bmm(const Tensor& self, const Tensor& other);
// Vectors, matrices, or batches of matrices that broadcast.
Tensor matmul(const Tensor& self, const Tensor& other);

// beta * self + alpha * mm(a, b). A beta of zero ignores `self`, even where it is NaN.
Tensor addmm(const Tensor& self, const Tensor& a, const Tensor& b);
Tensor addmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
             const Scalar& alpha = 1);

// matmul(input, weight.t()) + bias.
Tensor linear(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = {});

}  // namespace tarry
