#include <tarry/reductions.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(sum, (OptionalDtype dtype), dtype)
METHOD(sum, (IntArrayRef dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(mean, (OptionalDtype dtype), dtype)
METHOD(mean, (IntArrayRef dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(prod, (OptionalDtype dtype), dtype)
METHOD(prod, (int64_t dim, bool keepdim, OptionalDtype dtype), dim, keepdim, dtype)
METHOD(cumsum, (int64_t dim, OptionalDtype dtype), dim, dtype)
METHOD(max, ())
METHOD(min, ())
METHOD(max, (const Tensor& other), other)
METHOD(min, (const Tensor& other), other)
METHOD_OF(Pair, max, (int64_t dim, bool keepdim), dim, keepdim)
METHOD_OF(Pair, min, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(amax, (IntArrayRef dims, bool keepdim), dims, keepdim)
METHOD(amin, (IntArrayRef dims, bool keepdim), dims, keepdim)
METHOD(argmax, (OptionalInt dim, bool keepdim), dim, keepdim)
METHOD(argmin, (OptionalInt dim, bool keepdim), dim, keepdim)
METHOD(var, (bool unbiased), unbiased)
METHOD(var, (int dim), dim)
METHOD(var, (IntArrayRef dims, bool unbiased, bool keepdim), dims, unbiased, keepdim)
METHOD(std, (bool unbiased), unbiased)
METHOD(std, (int dim), dim)
METHOD(std, (IntArrayRef dims, bool unbiased, bool keepdim), dims, unbiased, keepdim)
METHOD(norm, (const Scalar& p), p)
METHOD(norm, (const OptionalScalar& p, IntArrayRef dims, bool keepdim), p, dims, keepdim)
METHOD(all, ())
METHOD(all, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(any, ())
METHOD(any, (int64_t dim, bool keepdim), dim, keepdim)
METHOD_OF(bool, equal, (const Tensor& other), other)
METHOD_OF(bool, allclose, (const Tensor& other, double rtol, double atol, bool equal_nan),
          other, rtol, atol, equal_nan)
// clang-format on

}  // namespace tarry
