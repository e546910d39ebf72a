#include <tarry/pointwise.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
MUTATOR(add, (const Tensor& other, const Scalar& alpha), other, alpha)
MUTATOR(add, (const Scalar& other, const Scalar& alpha), other, alpha)
MUTATOR(sub, (const Tensor& other, const Scalar& alpha), other, alpha)
MUTATOR(sub, (const Scalar& other, const Scalar& alpha), other, alpha)
MUTATOR(div, (const Tensor& other, RoundingMode rounding_mode), other, rounding_mode)
MUTATOR(div, (const Scalar& other, RoundingMode rounding_mode), other, rounding_mode)
MUTATOR(clamp, (const OptionalScalar& min, const OptionalScalar& max), min, max)
MUTATOR(clamp, (const OptionalTensor& min, const OptionalTensor& max), min, max)
MUTATOR(masked_fill, (const Tensor& mask, const Scalar& value), mask, value)
MUTATOR(masked_fill, (const Tensor& mask, const Tensor& value), mask, value)
MUTATOR(lerp, (const Tensor& end, const Scalar& weight), end, weight)
MUTATOR(lerp, (const Tensor& end, const Tensor& weight), end, weight)
MUTATOR(addcmul, (const Tensor& a, const Tensor& b, const Scalar& value), a, b, value)
MUTATOR(addcdiv, (const Tensor& a, const Tensor& b, const Scalar& value), a, b, value)
MUTATOR(tril, (int64_t diagonal), diagonal)
MUTATOR(triu, (int64_t diagonal), diagonal)
// clang-format on

// The tensor is the second argument of the free function.
Tensor Tensor::where(const Tensor& condition, const Tensor& other) const {
  TARRY_CALL("where");
  return tarry::where(condition, *this, other);
}

Tensor Tensor::where(const Tensor& condition, const Scalar& other) const {
  TARRY_CALL("where");
  return tarry::where(condition, *this, other);
}

}  // namespace tarry
