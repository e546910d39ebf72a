// Matrix products. Unless a comment says otherwise the operands share one dtype. They may have any
// strides.
//
//   tarry::Tensor logits = tarry::matmul(hidden, embeddings.t());
//   tarry::Tensor scores = tarry::einsum("bthd,bshd->bhts", {queries, keys});
#pragma once

#include <tarry/tensor.h>

namespace tarry {

Tensor mm(const Tensor& self, const Tensor& other);
Tensor bmm(const Tensor& self, const Tensor& other);
// Vectors, matrices, or batches of matrices that broadcast.
Tensor matmul(const Tensor& self, const Tensor& other);
Tensor mv(const Tensor& self, const Tensor& vector);
Tensor dot(const Tensor& self, const Tensor& other);
Tensor vdot(const Tensor& self, const Tensor& other);

// As the functions of tarry/out.h.
Tensor& mm_out(Tensor& out, const Tensor& self, const Tensor& other);
Tensor& bmm_out(Tensor& out, const Tensor& self, const Tensor& other);
Tensor& matmul_out(Tensor& out, const Tensor& self, const Tensor& other);

// beta * self + alpha * mm(a, b). A beta of zero ignores `self`, even where it is NaN.
Tensor addmm(const Tensor& self, const Tensor& a, const Tensor& b);
Tensor addmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
             const Scalar& alpha = 1);
// The same for mv, outer, bmm, and the sum of bmm's matrices.
Tensor addmv(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta = 1,
             const Scalar& alpha = 1);
Tensor addr(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta = 1,
            const Scalar& alpha = 1);
Tensor baddbmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta = 1,
               const Scalar& alpha = 1);
Tensor addbmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta = 1,
              const Scalar& alpha = 1);

// matmul(input, weight.t()) + bias.
Tensor linear(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = {});

// Letters name dimensions and "..." any others; those missing after "->" are summed. Without "->",
// the result has the letters that appear once, in ASCII order. It multiplies from left to right.
Tensor einsum(std::string_view equation, TensorList operands);
// Sums over pairs of dimensions; inner() over the last of each operand.
Tensor tensordot(const Tensor& self, const Tensor& other, IntArrayRef dims_self,
                 IntArrayRef dims_other);
Tensor inner(const Tensor& self, const Tensor& other);

// These three promote dtypes as mul does.
Tensor outer(const Tensor& self, const Tensor& other);
Tensor ger(const Tensor& self, const Tensor& other);
Tensor kron(const Tensor& self, const Tensor& other);

// These broadcast. cross() takes by default the first dimension of size 3.
Tensor linalg_vecdot(const Tensor& self, const Tensor& other, int64_t dim = -1);
Tensor linalg_cross(const Tensor& self, const Tensor& other, int64_t dim = -1);
Tensor cross(const Tensor& self, const Tensor& other, std::optional<int64_t> dim = {});

// A product of many matrices, in the cheapest order. In the first, those at the ends may be
// vectors.
Tensor linalg_multi_dot(TensorList factors);
Tensor chain_matmul(TensorList matrices);

// For square matrices, or batches of them. An inverse, which a negative power needs too, blocks to
// check that it exists. It takes a pass over the matrix for each row, so it is for small ones.
Tensor inverse(const Tensor& self);
Tensor linalg_inv(const Tensor& self);
Tensor matrix_power(const Tensor& self, int64_t n);
Tensor linalg_matrix_power(const Tensor& self, int64_t n);

}  // namespace tarry
