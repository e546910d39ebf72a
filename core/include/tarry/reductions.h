// Reductions and scans. An empty list of dimensions means all of them, as does none. Sums and
// products of integers and bools are i64.
//
//   tarry::Tensor centred = x - x.mean(-1, /*keepdim=*/true);
//   auto [best, best_at] = scores.max(1);
#pragma once

#include <tarry/norms.h>
#include <tarry/tensor.h>

namespace tarry {

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype = {});
Tensor sum(const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false,
           std::optional<ScalarType> dtype = {});
Tensor mean(const Tensor& self, std::optional<ScalarType> dtype = {});
Tensor mean(const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false,
            std::optional<ScalarType> dtype = {});
Tensor nansum(const Tensor& self, OptionalIntArrayRef dims = {}, bool keepdim = false,
              std::optional<ScalarType> dtype = {});
Tensor nanmean(const Tensor& self, OptionalIntArrayRef dims = {}, bool keepdim = false,
               std::optional<ScalarType> dtype = {});
Tensor prod(const Tensor& self, std::optional<ScalarType> dtype = {});
Tensor prod(const Tensor& self, int64_t dim, bool keepdim = false,
            std::optional<ScalarType> dtype = {});
Tensor logsumexp(const Tensor& self, IntArrayRef dims, bool keepdim = false);
Tensor count_nonzero(const Tensor& self, std::optional<int64_t> dim = {});
Tensor count_nonzero(const Tensor& self, IntArrayRef dims);
Tensor count_nonzero(const Tensor& self, int64_t dim);
Tensor trace(const Tensor& self);

// ---- Extremes. Ties share the gradient, except in the forms that also return indices.

Tensor max(const Tensor& self);
Tensor min(const Tensor& self);
Tensor max(const Tensor& self, const Tensor& other);
Tensor min(const Tensor& self, const Tensor& other);
std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim = false);
std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim = false);
Tensor amax(const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);
Tensor amin(const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);
std::tuple<Tensor, Tensor> aminmax(const Tensor& self, std::optional<int64_t> dim = {},
                                   bool keepdim = false);
Tensor argmax(const Tensor& self, std::optional<int64_t> dim = {}, bool keepdim = false);
Tensor argmin(const Tensor& self, std::optional<int64_t> dim = {}, bool keepdim = false);

// ---- Spread. The divisor is the count less `correction`, which is 1 by default or if `unbiased`.
// The overload on int keeps var(x, 0) from meaning `unbiased`.

#define TARRY_SPREAD(Result, name)                                                                \
  Result name(const Tensor& self, bool unbiased);                                                 \
  Result name(const Tensor& self, int dim);                                                       \
  Result name(const Tensor& self, OptionalIntArrayRef dims, bool unbiased, bool keepdim = false); \
  Result name(const Tensor& self, OptionalIntArrayRef dims = {},                                  \
              const std::optional<Scalar>& correction = {}, bool keepdim = false);
namespace detail {
using TensorPair = std::tuple<Tensor, Tensor>;
}
TARRY_SPREAD(Tensor, var)
TARRY_SPREAD(Tensor, std)
TARRY_SPREAD(detail::TensorPair, var_mean)
TARRY_SPREAD(detail::TensorPair, std_mean)
#undef TARRY_SPREAD

// Each row is a variable, and each column an observation.
Tensor cov(const Tensor& self, int64_t correction = 1);
Tensor corrcoef(const Tensor& self);

// ---- Truth. Here an empty list reduces nothing.

Tensor all(const Tensor& self);
Tensor all(const Tensor& self, int64_t dim, bool keepdim = false);
Tensor all(const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false);
Tensor any(const Tensor& self);
Tensor any(const Tensor& self, int64_t dim, bool keepdim = false);
Tensor any(const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false);

// These three read their answer, so they block.
bool equal(const Tensor& self, const Tensor& other);
bool allclose(const Tensor& self, const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);
bool is_nonzero(const Tensor& self);

// ---- Along a dimension

Tensor cumsum(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = {});
Tensor cumprod(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = {});
Tensor logcumsumexp(const Tensor& self, int64_t dim);
// The running extremes, and where each was last seen.
std::tuple<Tensor, Tensor> cummax(const Tensor& self, int64_t dim);
std::tuple<Tensor, Tensor> cummin(const Tensor& self, int64_t dim);
// The differences between neighbours, taken `n` times.
Tensor diff(const Tensor& self, int64_t n = 1, int64_t dim = -1,
            const std::optional<Tensor>& prepend = {}, const std::optional<Tensor>& append = {});

}  // namespace tarry
