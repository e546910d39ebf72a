#include <tarry/reductions.h>

#include "core/ops/methods.h"

namespace tarry {

using Dims = OptionalIntArrayRef;

// clang-format off
METHOD(sum, (OptionalDtype dtype), dtype)
METHOD(sum, (Dims dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(mean, (OptionalDtype dtype), dtype)
METHOD(mean, (Dims dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(prod, (OptionalDtype dtype), dtype)
METHOD(prod, (int64_t dim, bool keepdim, OptionalDtype dtype), dim, keepdim, dtype)
METHOD(nansum, (Dims dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(nanmean, (Dims dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(logsumexp, (IntArrayRef dims, bool keepdim), dims, keepdim)
METHOD(count_nonzero, (OptionalInt dim), dim)
METHOD(count_nonzero, (IntArrayRef dims), dims)
METHOD(count_nonzero, (int64_t dim), dim)
METHOD(trace, ())
METHOD(max, ())
METHOD(min, ())
METHOD(max, (const Tensor& other), other)
METHOD(min, (const Tensor& other), other)
METHOD_OF(Pair, max, (int64_t dim, bool keepdim), dim, keepdim)
METHOD_OF(Pair, min, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(amax, (IntArrayRef dims, bool keepdim), dims, keepdim)
METHOD(amin, (IntArrayRef dims, bool keepdim), dims, keepdim)
METHOD_OF(Pair, aminmax, (OptionalInt dim, bool keepdim), dim, keepdim)
METHOD(argmax, (OptionalInt dim, bool keepdim), dim, keepdim)
METHOD(argmin, (OptionalInt dim, bool keepdim), dim, keepdim)
METHOD(var, (bool unbiased), unbiased)
METHOD(var, (int dim), dim)
METHOD(var, (Dims dims, bool unbiased, bool keepdim), dims, unbiased, keepdim)
METHOD(var, (Dims dims, const OptionalScalar& correction, bool keepdim), dims, correction, keepdim)
METHOD(std, (bool unbiased), unbiased)
METHOD(std, (int dim), dim)
METHOD(std, (Dims dims, bool unbiased, bool keepdim), dims, unbiased, keepdim)
METHOD(std, (Dims dims, const OptionalScalar& correction, bool keepdim), dims, correction, keepdim)
METHOD(cov, (int64_t correction), correction)
METHOD(corrcoef, ())
METHOD(all, ())
METHOD(all, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(all, (Dims dims, bool keepdim), dims, keepdim)
METHOD(any, ())
METHOD(any, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(any, (Dims dims, bool keepdim), dims, keepdim)
METHOD_OF(bool, equal, (const Tensor& other), other)
METHOD_OF(bool, allclose, (const Tensor& other, double rtol, double atol, bool equal_nan),
          other, rtol, atol, equal_nan)
METHOD_OF(bool, is_nonzero, ())
METHOD(cumsum, (int64_t dim, OptionalDtype dtype), dim, dtype)
METHOD(cumprod, (int64_t dim, OptionalDtype dtype), dim, dtype)
METHOD(logcumsumexp, (int64_t dim), dim)
METHOD_OF(Pair, cummax, (int64_t dim), dim)
METHOD_OF(Pair, cummin, (int64_t dim), dim)
METHOD(diff, (int64_t n, int64_t dim, const OptionalTensor& prepend, const OptionalTensor& append),
       n, dim, prepend, append)
METHOD(norm, (const Scalar& p), p)
METHOD(norm, (const OptionalScalar& p, ScalarType dtype), p, dtype)
METHOD(norm, (const OptionalScalar& p, IntArrayRef dims, bool keepdim), p, dims, keepdim)
METHOD(norm, (const OptionalScalar& p, IntArrayRef dims, bool keepdim, ScalarType dtype),
       p, dims, keepdim, dtype)
MUTATOR(renorm, (const Scalar& p, int64_t dim, const Scalar& maxnorm), p, dim, maxnorm)
METHOD(dist, (const Tensor& other, const Scalar& p), other, p)
// clang-format on

}  // namespace tarry
