// Pointwise ops of one tensor, activations included.
#include <tarry/pointwise.h>

#include <cmath>
#include <numbers>

#include "core/ops/formulas.h"
#include "core/ops/sketch.h"
#include "core/ops/smooth.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

Tensor on_numbers(const ir::OpDef& op, const Tensor& x) {
  check_not_bool(x.dtype());
  return dispatch(op, {x});
}

Tensor on_reals(const ir::OpDef& op, const Tensor& x) {
  return pointwise(op, real_type(x.dtype()), {x});
}

Tensor rounded(const ir::OpDef& op, const Tensor& x) {
  check_not_bool(x.dtype());
  return x.is_floating_point() ? dispatch(op, {x}) : x.clone();
}

Tensor inverse_root(const Tensor& x) { return 1 / x.sqrt(); }
Tensor inverse_root_slope(const Tensor& y) { return y.pow(3) * -0.5; }

Tensor logistic(const Tensor& input) {
  return sketched([](const auto& x) { return 1 / (1 + (-x).exp()); }, input);
}
Tensor logistic_slope(const Tensor& y) { return y * (1 - y); }

Tensor swish(const Tensor& input) {
  return sketched([](const auto& x) { return x / (1 + (-x).exp()); }, input);
}
Tensor swish_slope(const Tensor& input) {
  return sketched([](const auto& x, const auto& gate) { return gate * (1 + x * (1 - gate)); },
                  input, input.sigmoid());
}

constexpr double kInverseRootTwo = std::numbers::sqrt2 / 2;
constexpr double kInverseRootTwoPi = std::numbers::inv_sqrtpi * kInverseRootTwo;

auto normal_cdf(const auto& x) { return ((x * kInverseRootTwo).erf() + 1) * 0.5; }
Tensor exact_gelu(const Tensor& input) {
  return sketched([](const auto& x) { return x * normal_cdf(x); }, input);
}
Tensor exact_gelu_slope(const Tensor& input) {
  const auto slope = [](const auto& x) {
    return normal_cdf(x) + x * (x.square() * -0.5).exp() * kInverseRootTwoPi;
  };
  return sketched(slope, input);
}

// The normal distribution function is close to (1 + tanh(x * (kLinear + kCubic * x^2))) / 2.
constexpr double kLinear = 2 * kInverseRootTwoPi;
constexpr double kCubic = 0.044715 * kLinear;

auto gelu_tanh(const auto& x) { return (x * (x.square() * kCubic + kLinear)).tanh(); }
Tensor approximate_gelu(const Tensor& input) {
  return sketched([](const auto& x) { return x * 0.5 * (gelu_tanh(x) + 1); }, input);
}
Tensor approximate_gelu_slope(const Tensor& input) {
  const auto slope = [](const auto& x) {
    const auto t = gelu_tanh(x);
    return (t + 1 + x * (1 - t.square()) * (x.square() * (3 * kCubic) + kLinear)) * 0.5;
  };
  return sketched(slope, input);
}

double greatest_finite(ScalarType real) {
  switch (real) {
    case kFloat16: return 65504;
    case kBFloat16: return 0x1.fep127;
    case kFloat32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

constexpr Gradient kReluGradient = {
    {kResult, [](Context& c) { return where(c.result() <= 0, 0, c.grad()); }}};

}  // namespace

Tensor formula::abs(const Tensor& x) { return on_numbers(ops::abs, x); }
Tensor formula::neg(const Tensor& x) { return on_numbers(ops::neg, x); }

Tensor formula::floor(const Tensor& x) { return rounded(ops::floor, x); }
Tensor formula::ceil(const Tensor& x) { return rounded(ops::ceil, x); }
Tensor formula::round(const Tensor& x) { return rounded(ops::round, x); }
Tensor formula::trunc(const Tensor& x) { return rounded(ops::trunc, x); }
Tensor formula::frac(const Tensor& x) {
  check_real(x.dtype());
  return x - x.detach().trunc();
}

Tensor round(const Tensor& self, int64_t decimals) {
  TARRY_CALL("round");
  if (decimals == 0) return self.round();
  check_real(self.dtype());
  // Only the positive powers of ten are exact.
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  const Tensor x = widened(self);
  return (decimals > 0 ? (x * scale).round() / scale : (x / scale).round() * scale)
      .to(self.dtype());
}

Tensor formula::sqrt(const Tensor& x) { return on_reals(ops::sqrt, x); }
Tensor formula::exp(const Tensor& x) { return on_reals(ops::exp, x); }
Tensor formula::expm1(const Tensor& x) { return on_reals(ops::expm1, x); }
Tensor formula::log(const Tensor& x) { return on_reals(ops::log, x); }
Tensor formula::log1p(const Tensor& x) { return on_reals(ops::log1p, x); }
Tensor formula::sin(const Tensor& x) { return on_reals(ops::sin, x); }
Tensor formula::cos(const Tensor& x) { return on_reals(ops::cos, x); }
Tensor formula::tanh(const Tensor& x) { return on_reals(ops::tanh, x); }
Tensor formula::erf(const Tensor& x) { return on_reals(ops::erf, x); }
Tensor formula::erfc(const Tensor& x) { return on_reals(ops::erfc, x); }

Tensor formula::square(const Tensor& x) { return x.pow(2); }
Tensor formula::reciprocal(const Tensor& x) { return 1 / x; }
Tensor formula::rsqrt(const Tensor& x) {
  return smooth<inverse_root, kResult, inverse_root_slope>(x);
}
Tensor formula::sigmoid(const Tensor& x) { return smooth<logistic, kResult, logistic_slope>(x); }

Tensor formula::sign(const Tensor& x) {
  if (x.dtype() == kBool) return x.clone();
  return with_gradient(kZeroGradient, {x},
                       [&] { return (x > 0).to(x.dtype()) - (x < 0).to(x.dtype()); });
}

Tensor formula::relu(const Tensor& x) {
  check_not_bool(x.dtype());
  return with_gradient(kReluGradient, {x}, [&] { return dispatch(ops::maximum, {x, 0}); });
}

Tensor formula::silu(const Tensor& x) {
  check_real(x.dtype());
  return smooth<swish, kA, swish_slope>(x);
}

Tensor gelu(const Tensor& self, std::string_view approximate) {
  TARRY_CALL("gelu");
  check_real(self.dtype());
  if (approximate == "none") return smooth<exact_gelu, kA, exact_gelu_slope>(self);
  if (approximate == "tanh") return smooth<approximate_gelu, kA, approximate_gelu_slope>(self);
  fail(call_name(), "approximate must be 'none' or 'tanh', but is '{}'", approximate);
}

Tensor formula::logical_not(const Tensor& x) { return x == false; }
Tensor formula::bitwise_not(const Tensor& x) { return x.dtype() == kBool ? x == false : x ^ -1; }

Tensor formula::isnan(const Tensor& x) { return x.ne(x); }

Tensor formula::isinf(const Tensor& x) {
  return x.is_floating_point() ? x.detach().abs() == kInfinity : x.ne(x);
}

Tensor formula::isfinite(const Tensor& x) {
  return x.is_floating_point() ? x.detach().abs() < kInfinity : x.eq(x);
}

Tensor formula::isposinf(const Tensor& x) { return x == kInfinity; }
Tensor formula::isneginf(const Tensor& x) { return x == -kInfinity; }

// Only a division tells the two zeros apart, and nothing shows the sign of a NaN.
Tensor formula::signbit(const Tensor& x) {
  return x.is_floating_point() ? (x < 0) | (1 / x.detach() < 0) : x < 0;
}

Tensor nan_to_num(const Tensor& self, std::optional<double> nan, std::optional<double> posinf,
                  std::optional<double> neginf) {
  TARRY_CALL("nan_to_num");
  if (!self.is_floating_point()) return self.clone();
  const double greatest = greatest_finite(self.dtype());
  const Tensor bounded = where(self.isposinf(), posinf.value_or(greatest),
                               where(self.isneginf(), neginf.value_or(-greatest), self));
  return where(self.isnan(), nan.value_or(0), bounded);
}

}  // namespace tarry
