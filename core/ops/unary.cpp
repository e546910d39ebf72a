// Pointwise ops of one tensor, activations included.
#include <tarry/pointwise.h>

#include <limits>
#include <numbers>

#include "core/autograd/gradient.h"
#include "core/ops/compose.h"
#include "core/ops/formulas.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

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

// A real function with its derivative, which is given in terms of the input or of the result.
// So the backward pass needs that one tensor, and none of the intermediate ones.
using RealFunction = Tensor (*)(const Tensor&);

template <RealFunction kFunction, Reads kSaved, RealFunction kSlope>
Tensor smooth(const Tensor& input) {
  static constexpr Gradient kGradient = {{kSaved, [](Context& c) {
                                            const Tensor& saved = kSaved == kA ? c.a() : c.result();
                                            const Tensor slope = kSlope(widened(saved));
                                            return (widened(c.grad()) * slope).to(c.dtype(0));
                                          }}};
  const Tensor x = input.to(real_type(input.dtype()));
  return with_gradient(kGradient, {x}, [&] { return kFunction(widened(x)).to(x.dtype()); });
}

Tensor inverse_root(const Tensor& x) { return 1 / x.sqrt(); }
Tensor inverse_root_slope(const Tensor& y) { return y.pow(3) * -0.5; }

Tensor logistic(const Tensor& x) { return 1 / (1 + (-x).exp()); }
Tensor logistic_slope(const Tensor& y) { return y * (1 - y); }

Tensor swish(const Tensor& x) { return x / (1 + (-x).exp()); }
Tensor swish_slope(const Tensor& x) {
  const Tensor gate = x.sigmoid();
  return gate * (1 + x * (1 - gate));
}

constexpr double kInverseRootTwo = std::numbers::sqrt2 / 2;
constexpr double kInverseRootTwoPi = std::numbers::inv_sqrtpi * kInverseRootTwo;

Tensor normal_cdf(const Tensor& x) { return ((x * kInverseRootTwo).erf() + 1) * 0.5; }
Tensor exact_gelu(const Tensor& x) { return x * normal_cdf(x); }
Tensor exact_gelu_slope(const Tensor& x) {
  return normal_cdf(x) + x * (x.square() * -0.5).exp() * kInverseRootTwoPi;
}

// The normal distribution function is close to (1 + tanh(x * (kLinear + kCubic * x^2))) / 2.
constexpr double kLinear = 2 * kInverseRootTwoPi;
constexpr double kCubic = 0.044715 * kLinear;

Tensor gelu_tanh(const Tensor& x) { return (x * (x.square() * kCubic + kLinear)).tanh(); }
Tensor approximate_gelu(const Tensor& x) { return x * 0.5 * (gelu_tanh(x) + 1); }
Tensor approximate_gelu_slope(const Tensor& x) {
  const Tensor t = gelu_tanh(x);
  return (t + 1 + x * (1 - t.square()) * (x.square() * (3 * kCubic) + kLinear)) * 0.5;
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

Tensor formula::sqrt(const Tensor& x) { return on_reals(ops::sqrt, x); }
Tensor formula::exp(const Tensor& x) { return on_reals(ops::exp, x); }
Tensor formula::expm1(const Tensor& x) { return on_reals(ops::expm1, x); }
Tensor formula::log(const Tensor& x) { return on_reals(ops::log, x); }
Tensor formula::log1p(const Tensor& x) { return on_reals(ops::log1p, x); }
Tensor formula::sin(const Tensor& x) { return on_reals(ops::sin, x); }
Tensor formula::cos(const Tensor& x) { return on_reals(ops::cos, x); }
Tensor formula::tanh(const Tensor& x) { return on_reals(ops::tanh, x); }
Tensor formula::erf(const Tensor& x) { return on_reals(ops::erf, x); }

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

}  // namespace tarry
