#include <tarry/pointwise.h>

#include "core/ops/methods.h"

namespace tarry {

using OptionalReal = std::optional<double>;

// clang-format off
MUTATOR(add, (const Tensor& other, const Scalar& alpha), other, alpha)
MUTATOR(add, (const Scalar& other, const Scalar& alpha), other, alpha)
MUTATOR(sub, (const Tensor& other, const Scalar& alpha), other, alpha)
MUTATOR(sub, (const Scalar& other, const Scalar& alpha), other, alpha)
MUTATOR(subtract, (const Tensor& other, const Scalar& alpha), other, alpha)
MUTATOR(subtract, (const Scalar& other, const Scalar& alpha), other, alpha)
MUTATOR(div, (const Tensor& other, RoundingMode rounding_mode), other, rounding_mode)
MUTATOR(div, (const Scalar& other, RoundingMode rounding_mode), other, rounding_mode)
MUTATOR(divide, (const Tensor& other, RoundingMode rounding_mode), other, rounding_mode)
MUTATOR(divide, (const Scalar& other, RoundingMode rounding_mode), other, rounding_mode)
METHOD(float_power, (const Tensor& exponent), exponent)
METHOD(float_power, (const Scalar& exponent), exponent)
MUTATOR(round, (int64_t decimals), decimals)
MUTATOR(logit, (OptionalReal eps), eps)
MUTATOR(nan_to_num, (OptionalReal nan, OptionalReal posinf, OptionalReal neginf),
        nan, posinf, neginf)
MUTATOR(clip, (const OptionalScalar& min, const OptionalScalar& max), min, max)
MUTATOR(clip, (const OptionalTensor& min, const OptionalTensor& max), min, max)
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
METHOD(isclose, (const Tensor& other, double rtol, double atol, bool equal_nan),
       other, rtol, atol, equal_nan)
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

Tensor& nan_to_num_(const Tensor& self, OptionalReal nan, OptionalReal posinf,
                    OptionalReal neginf) {
  TARRY_CALL("nan_to_num_");
  return self.nan_to_num_(nan, posinf, neginf);
}

Tensor& clamp_(const Tensor& self, const OptionalScalar& min, const OptionalScalar& max) {
  TARRY_CALL("clamp_");
  return self.clamp_(min, max);
}

Tensor& clamp_min_(const Tensor& self, const Scalar& min) {
  TARRY_CALL("clamp_min_");
  return self.clamp_min_(min);
}

Tensor& clamp_max_(const Tensor& self, const Scalar& max) {
  TARRY_CALL("clamp_max_");
  return self.clamp_max_(max);
}

}  // namespace tarry
