// Ops on every tensor of a list, as hand-written optimizers use them. Each is the plain op on one
// tensor after another. The lists of a call must have one length, and may not be empty.
//
//   tarry::_foreach_mul_(momenta, 0.9);
//   tarry::_foreach_add_(weights, momenta, -learning_rate);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

#define TARRY_FOREACH(name, ...)                    \
  std::vector<Tensor> _foreach_##name(__VA_ARGS__); \
  void _foreach_##name##_(__VA_ARGS__);
#define TARRY_UNARY(name) TARRY_FOREACH(name, TensorList self)
#define TARRY_BINARY(name)                                  \
  TARRY_FOREACH(name, TensorList self, TensorList other)    \
  TARRY_FOREACH(name, TensorList self, const Scalar& other) \
  TARRY_FOREACH(name, TensorList self, ArrayRef<Scalar> other)

// clang-format off
TARRY_FOREACH_UNARY_OPS(TARRY_UNARY)
TARRY_FOREACH_BINARY_OPS(TARRY_BINARY)
TARRY_FOREACH(add, TensorList self, TensorList other, const Scalar& alpha)
TARRY_FOREACH(sub, TensorList self, TensorList other, const Scalar& alpha)

// With one 0-dim tensor for the whole list.
TARRY_FOREACH(add, TensorList self, const Tensor& other)
TARRY_FOREACH(add, TensorList self, const Tensor& other, const Scalar& alpha)
TARRY_FOREACH(mul, TensorList self, const Tensor& other)
TARRY_FOREACH(div, TensorList self, const Tensor& other)

TARRY_FOREACH(lerp, TensorList self, TensorList end, TensorList weight)
TARRY_FOREACH(lerp, TensorList self, TensorList end, const Scalar& weight)
TARRY_FOREACH(lerp, TensorList self, TensorList end, ArrayRef<Scalar> weight)
TARRY_FOREACH(addcmul, TensorList self, TensorList a, TensorList b, const Scalar& value = 1)
TARRY_FOREACH(addcmul, TensorList self, TensorList a, TensorList b, ArrayRef<Scalar> value)
TARRY_FOREACH(addcdiv, TensorList self, TensorList a, TensorList b, const Scalar& value = 1)
TARRY_FOREACH(addcdiv, TensorList self, TensorList a, TensorList b, ArrayRef<Scalar> value)
// clang-format on

#undef TARRY_FOREACH
#undef TARRY_UNARY
#undef TARRY_BINARY

std::vector<Tensor> _foreach_pow(const Scalar& self, TensorList exponent);
std::vector<Tensor> _foreach_max(TensorList self);
std::vector<Tensor> _foreach_norm(TensorList self, const Scalar& ord = 2,
                                  std::optional<ScalarType> dtype = {});
void _foreach_zero_(TensorList self);
void _foreach_copy_(TensorList self, TensorList source, bool non_blocking = false);

}  // namespace tarry
