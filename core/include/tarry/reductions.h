// Reductions. An empty list of dimensions means all of them. Sums and products of integers and
// bools are i64.
//
//   tarry::Tensor centred = x - x.mean(-1, /*keepdim=*/true);
//   auto [best, best_at] = scores.max(1);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype = {});
Tensor sum(const Tensor& self, IntArrayRef dims, bool keepdim = false,
           std::optional<ScalarType> dtype = {});
Tensor mean(const Tensor& self, std::optional<ScalarType> dtype = {});
Tensor mean(const Tensor& self, IntArrayRef dims, bool keepdim = false,
            std::optional<ScalarType> dtype = {});
Tensor prod(const Tensor& self, std::optional<ScalarType> dtype = {});
Tensor prod(const Tensor& self, int64_t dim, bool keepdim = false,
            std::optional<ScalarType> dtype = {});
Tensor cumsum(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = {});

// Ties share the gradient, except in the forms that also return indices.
Tensor max(const Tensor& self);
Tensor min(const Tensor& self);
Tensor max(const Tensor& self, const Tensor& other);
Tensor min(const Tensor& self, const Tensor& other);
std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim = false);
std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim = false);
Tensor amax(const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);
Tensor amin(const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);
Tensor argmax(const Tensor& self, std::optional<int64_t> dim = {}, bool keepdim = false);
Tensor argmin(const Tensor& self, std::optional<int64_t> dim = {}, bool keepdim = false);

// The overloads on int keep var(x, 0) from meaning `unbiased`.
Tensor var(const Tensor& self, bool unbiased = true);
Tensor var(const Tensor& self, int dim);
Tensor var(const Tensor& self, IntArrayRef dims, bool unbiased = true, bool keepdim = false);
Tensor std(const Tensor& self, bool unbiased = true);
Tensor std(const Tensor& self, int dim);
Tensor std(const Tensor& self, IntArrayRef dims, bool unbiased = true, bool keepdim = false);

// The vector p-norm, for any p, zero and the infinities included.
Tensor norm(const Tensor& self, const Scalar& p = 2);
Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dims,
            bool keepdim = false);

Tensor all(const Tensor& self);
Tensor all(const Tensor& self, int64_t dim, bool keepdim = false);
Tensor any(const Tensor& self);
Tensor any(const Tensor& self, int64_t dim, bool keepdim = false);

// These two read their answer, so they block.
bool equal(const Tensor& self, const Tensor& other);
bool allclose(const Tensor& self, const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);

}  // namespace tarry
