// Norms and distances. A p-norm takes any p, zero and the infinities included, and its gradient at
// zero is zero.
//
//   tarry::Tensor unit = x / x.norm(2, -1, /*keepdim=*/true);
//   tarry::Tensor nearest = tarry::cdist(points, centres).argmin(1);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

Tensor norm(const Tensor& self, const Scalar& p = 2);
Tensor norm(const Tensor& self, const std::optional<Scalar>& p, ScalarType dtype);
Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dims,
            bool keepdim = false);
Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim,
            ScalarType dtype);
Tensor frobenius_norm(const Tensor& self, IntArrayRef dims, bool keepdim = false);
Tensor linalg_vector_norm(const Tensor& self, const Scalar& ord = 2, OptionalIntArrayRef dims = {},
                          bool keepdim = false, std::optional<ScalarType> dtype = {});

namespace detail {

// Unlike an integer, it cannot be made from {}, by which LibTorch means all dimensions.
struct OneDim {
  OneDim(int64_t dim) : dim(dim) {}
  int64_t dim;
};

}  // namespace detail

// Over two dimensions an order may call for singular values, so only one dimension takes an order.
Tensor linalg_norm(const Tensor& self, std::nullopt_t ord = std::nullopt,
                   OptionalIntArrayRef dims = {}, bool keepdim = false,
                   std::optional<ScalarType> dtype = {});
Tensor linalg_norm(const Tensor& self, const std::optional<Scalar>& ord, detail::OneDim dim,
                   bool keepdim = false, std::optional<ScalarType> dtype = {});
// The Frobenius norm of the last two dimensions.
Tensor linalg_matrix_norm(const Tensor& self);

// Scales down each slice along `dim` whose p-norm exceeds `maxnorm`.
Tensor renorm(const Tensor& self, const Scalar& p, int64_t dim, const Scalar& maxnorm);

Tensor dist(const Tensor& self, const Tensor& other, const Scalar& p = 2);
// The distances between the rows of x1[..., P, M] and x2[..., R, M], as [..., P, R]. For p = 2 a
// matrix product is faster but less exact. Mode 0 uses it beyond 25 rows, 1 always and 2 never.
Tensor cdist(const Tensor& x1, const Tensor& x2, double p = 2,
             std::optional<int64_t> compute_mode = {});

}  // namespace tarry
