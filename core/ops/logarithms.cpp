// Logarithms and powers in other bases, and the ops that are built on a logarithm.
#include <tarry/special.h>

#include <cmath>
#include <numbers>

#include "core/ops/formulas.h"
#include "core/ops/smooth.h"

namespace tarry {

using namespace core;
using std::numbers::ln2;

namespace {

// Exact at the powers of the base, since programs take its floor. Rounding to f32 sees to that.
template <int kBase>
Tensor logarithm(const Tensor& x) {
  Tensor quotient = x.to(kFloat64).log() / std::log(kBase);
  if (x.dtype() != kFloat64) return quotient;
  const Tensor nearest = quotient.round();
  return where(pow(kBase, nearest) == x, nearest, quotient);
}

template <int kBase>
Tensor logarithm_slope(const Tensor& x) {
  return 1 / (x * std::log(kBase));
}

Tensor power_of_two(const Tensor& x) { return dispatch(ir::ops::pow, {2, x}); }
Tensor power_of_two_slope(const Tensor& y) { return y * ln2; }

Tensor log_odds(const Tensor& x) { return (x / (1 - x)).log(); }
Tensor log_odds_slope(const Tensor& x) {
  return where((x >= 0) & (x <= 1), 1 / (x * (1 - x)), kNotANumber);
}

// log(e^a + e^b) in the base whose natural logarithm is `unit`. Equal infinities have no gap.
Tensor log_of_sum(const Tensor& a, const Tensor& b, double unit) {
  const Tensor gap = where(a == b, 0, (a - b).abs());
  return a.maximum(b) + (gap * -unit).exp().log1p() / unit;
}

Tensor natural_log_of_sum(const Tensor& a, const Tensor& b) { return log_of_sum(a, b, 1); }
Tensor binary_log_of_sum(const Tensor& a, const Tensor& b) { return log_of_sum(a, b, ln2); }

constexpr Gradient kNaturalSumGradient = {
    {kA | kB, [](Context& c) { return c.grad() * (c.a() - c.b()).sigmoid(); }},
    {kA | kB, [](Context& c) { return c.grad() * (c.b() - c.a()).sigmoid(); }}};
constexpr Gradient kBinarySumGradient = {
    {kA | kB, [](Context& c) { return c.grad() * ((c.a() - c.b()) * ln2).sigmoid(); }},
    {kA | kB, [](Context& c) { return c.grad() * ((c.b() - c.a()) * ln2).sigmoid(); }}};

// a * log(kShift + b), which is zero where a is, unless b is NaN.
template <int kShift>
Tensor weighted_log(const Tensor& a, const Tensor& b) {
  return where((a == 0) & ~b.isnan(), 0, a * (kShift == 0 ? b.log() : b.log1p()));
}

template <int kShift>
constexpr Gradient kWeightedLogGradient = {
    {kA | kB,
     [](Context& c) {
       const Tensor product =
           kShift == 0 ? xlogy(c.grad(), c.b()) : special::xlog1py(c.grad(), c.b());
       return where((c.a() == 0) & (c.b() <= -kShift), 0, product);
     }},
    {kA | kB, [](Context& c) { return c.grad() * c.a() / (c.b() + kShift); }}};

Tensor entropy(const Tensor& x) { return where(x < 0, -kInfinity, -xlogy(x, x)); }
Tensor entropy_slope(const Tensor& x) { return -1 - x.log(); }

}  // namespace

Tensor formula::log2(const Tensor& x) { return smooth<logarithm<2>, kA, logarithm_slope<2>>(x); }
Tensor formula::log10(const Tensor& x) { return smooth<logarithm<10>, kA, logarithm_slope<10>>(x); }
Tensor formula::exp2(const Tensor& x) {
  return smooth<power_of_two, kResult, power_of_two_slope>(x);
}

Tensor formula::ldexp(const Operand& a, const Operand& b) {
  const ScalarType dtype = real_type(result_type({a, b}));
  const auto [factor, exponent] = as_tensors(ir::wide(dtype), a, b);
  return (factor * exponent.exp2()).to(dtype);
}

Tensor formula::logaddexp(const Operand& a, const Operand& b) {
  return smooth(natural_log_of_sum, kNaturalSumGradient, a, b);
}

Tensor formula::logaddexp2(const Operand& a, const Operand& b) {
  return smooth(binary_log_of_sum, kBinarySumGradient, a, b);
}

Tensor formula::xlogy(const Operand& a, const Operand& b) {
  return smooth(weighted_log<0>, kWeightedLogGradient<0>, a, b);
}

Tensor logit(const Tensor& self, std::optional<double> eps) {
  TARRY_CALL("logit");
  if (!eps || *eps < 0) return smooth<log_odds, kA, log_odds_slope>(self);
  const ScalarType dtype = real_type(self.dtype());
  const Tensor x = self.to(ir::wide(dtype));
  // Unlike clamp(), this leaves a NaN its gradient.
  return logit(where(x < *eps, *eps, where(x > 1 - *eps, 1 - *eps, x))).to(dtype);
}

Tensor special::entr(const Tensor& self) {
  TARRY_CALL("special::entr");
  return smooth<entropy, kA, entropy_slope>(self);
}

Tensor special::xlog1py(const Tensor& self, const Tensor& other) {
  TARRY_CALL("special::xlog1py");
  return smooth(weighted_log<1>, kWeightedLogGradient<1>, self, other);
}

Tensor special::xlog1py(const Tensor& self, const Scalar& other) {
  TARRY_CALL("special::xlog1py");
  return smooth(weighted_log<1>, kWeightedLogGradient<1>, self, other);
}

Tensor special::xlog1py(const Scalar& self, const Tensor& other) {
  TARRY_CALL("special::xlog1py");
  return smooth(weighted_log<1>, kWeightedLogGradient<1>, self, other);
}

}  // namespace tarry
