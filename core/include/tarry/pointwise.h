// Element-by-element ops, which broadcast and promote as LibTorch's do. tarry/op_families.h lists
// the unary and binary ones.
//
//   tarry::Tensor y = tarry::where(x > 0, x, 0.1 * x.exp());
//   weight.add_(gradient, -learning_rate);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

#define TARRY_PREDICATE(name) Tensor name(const Tensor& self);
#define TARRY_UNARY(name)          \
  Tensor name(const Tensor& self); \
  Tensor& name##_(const Tensor& self);
#define TARRY_BINARY(name)                              \
  Tensor name(const Tensor& self, const Tensor& other); \
  Tensor name(const Tensor& self, const Scalar& other); \
  Tensor name(const Scalar& self, const Tensor& other);
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is part of a name.
#define TARRY_COMPARISON(name, symbol) TARRY_BINARY(operator symbol)
#define TARRY_ARITHMETIC(name, symbol, assigning) TARRY_BINARY(operator symbol)
// NOLINTEND(bugprone-macro-parentheses)
#define TARRY_PYTHON(name, plain, assigning) TARRY_BINARY(plain)
TARRY_PREDICATE_OPS(TARRY_PREDICATE)
TARRY_UNARY_OPS(TARRY_UNARY)
TARRY_BINARY_OPS(TARRY_BINARY)
TARRY_COMPARISON_OPERATORS(TARRY_COMPARISON)
TARRY_ARITHMETIC_OPERATORS(TARRY_ARITHMETIC)
TARRY_PYTHON_OPERATORS(TARRY_PYTHON)  // NOLINT(bugprone-reserved-identifier)
#undef TARRY_PREDICATE
#undef TARRY_UNARY
#undef TARRY_BINARY
#undef TARRY_COMPARISON
#undef TARRY_ARITHMETIC
#undef TARRY_PYTHON

// self + alpha * other, and self - alpha * other.
Tensor add(const Tensor& self, const Tensor& other, const Scalar& alpha);
Tensor add(const Tensor& self, const Scalar& other, const Scalar& alpha);
Tensor sub(const Tensor& self, const Tensor& other, const Scalar& alpha);
Tensor sub(const Tensor& self, const Scalar& other, const Scalar& alpha);
Tensor subtract(const Tensor& self, const Tensor& other, const Scalar& alpha);
Tensor subtract(const Tensor& self, const Scalar& other, const Scalar& alpha);
// other - alpha * self.
Tensor rsub(const Tensor& self, const Tensor& other, const Scalar& alpha = 1);
Tensor rsub(const Tensor& self, const Scalar& other, const Scalar& alpha = 1);
// The mode is "floor", "trunc", or none for true division. An integer divided by a zero element
// gives zero.
Tensor div(const Tensor& self, const Tensor& other, std::optional<std::string_view> rounding_mode);
Tensor div(const Tensor& self, const Scalar& other, std::optional<std::string_view> rounding_mode);
Tensor divide(const Tensor& self, const Tensor& other,
              std::optional<std::string_view> rounding_mode);
Tensor divide(const Tensor& self, const Scalar& other,
              std::optional<std::string_view> rounding_mode);

// pow, in f64.
Tensor float_power(const Tensor& self, const Tensor& exponent);
Tensor float_power(const Tensor& self, const Scalar& exponent);
Tensor float_power(const Scalar& self, const Tensor& exponent);

// The dtype of self + other.
ScalarType result_type(const Tensor& self, const Tensor& other);
ScalarType result_type(const Tensor& self, const Scalar& other);
ScalarType result_type(const Scalar& self, const Tensor& other);

Tensor round(const Tensor& self, int64_t decimals);
// log(x / (1 - x)), of x clamped to [eps, 1 - eps] if there is an eps.
Tensor logit(const Tensor& self, std::optional<double> eps = {});
// By default NaN becomes zero, and the infinities the dtype's greatest and least finite values.
Tensor nan_to_num(const Tensor& self, std::optional<double> nan = {},
                  std::optional<double> posinf = {}, std::optional<double> neginf = {});
Tensor& nan_to_num_(const Tensor& self, std::optional<double> nan = {},
                    std::optional<double> posinf = {}, std::optional<double> neginf = {});

Tensor clamp(const Tensor& self, const std::optional<Scalar>& min,
             const std::optional<Scalar>& max = {});
Tensor clamp(const Tensor& self, const std::optional<Tensor>& min,
             const std::optional<Tensor>& max = {});
Tensor clip(const Tensor& self, const std::optional<Scalar>& min,
            const std::optional<Scalar>& max = {});
Tensor clip(const Tensor& self, const std::optional<Tensor>& min,
            const std::optional<Tensor>& max = {});
Tensor& clamp_(const Tensor& self, const std::optional<Scalar>& min,
               const std::optional<Scalar>& max = {});
Tensor& clamp_min_(const Tensor& self, const Scalar& min);
Tensor& clamp_max_(const Tensor& self, const Scalar& max);

Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other);
Tensor where(const Tensor& condition, const Tensor& self, const Scalar& other);
Tensor where(const Tensor& condition, const Scalar& self, const Tensor& other);
Tensor where(const Tensor& condition, const Scalar& self, const Scalar& other);
Tensor masked_fill(const Tensor& self, const Tensor& mask, const Scalar& value);
Tensor masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value);  // 0-dim.

// self + weight * (end - self).
Tensor lerp(const Tensor& self, const Tensor& end, const Scalar& weight);
Tensor lerp(const Tensor& self, const Tensor& end, const Tensor& weight);
// self + value * a * b, and self + value * a / b.
Tensor addcmul(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& value = 1);
Tensor addcdiv(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& value = 1);

// Zero above, or below, a diagonal of the last two dimensions.
Tensor tril(const Tensor& self, int64_t diagonal = 0);
Tensor triu(const Tensor& self, int64_t diagonal = 0);

// `approximate` is "none" or "tanh".
Tensor gelu(const Tensor& self, std::string_view approximate = "none");

Tensor isclose(const Tensor& self, const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false);

}  // namespace tarry
