// The circular and hyperbolic functions that are not primitives. Each formula is chosen so that
// nothing cancels near 0 or 1, and nothing overflows before the result does.
#include <numbers>

#include "core/ops/formulas.h"
#include "core/ops/smooth.h"

namespace tarry::core {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

// Beyond it 1 + x^2 is x^2 even in f64, and up to it x^2 is finite even in f32.
constexpr double kHuge = 1e9;

Tensor one_less_square(const Tensor& x) { return (1 - x) * (1 + x); }

Tensor tangent(const Tensor& x) { return x.sin() / x.cos(); }
Tensor tangent_slope(const Tensor& y) { return 1 + y.square(); }

Tensor inverse_sine(const Tensor& x) { return x.atan2(one_less_square(x).sqrt()); }
Tensor inverse_sine_slope(const Tensor& x) { return one_less_square(x).rsqrt(); }

Tensor inverse_cosine(const Tensor& x) { return one_less_square(x).sqrt().atan2(x); }
Tensor inverse_cosine_slope(const Tensor& x) { return -inverse_sine_slope(x); }

Tensor inverse_tangent(const Tensor& x) { return x.atan2(1); }
Tensor inverse_tangent_slope(const Tensor& x) { return 1 / (1 + x.square()); }

Tensor hyperbolic_cosine(const Tensor& x) {
  const Tensor root = (x.abs() * 0.5).exp();
  return root * 0.5 * root + 0.5 / root.square();
}
Tensor hyperbolic_sine(const Tensor& x) { return x.tanh() * hyperbolic_cosine(x); }

Tensor area_sine(const Tensor& x) {
  const Tensor size = x.abs();
  const Tensor square = x.square();
  const Tensor moderate = (size + square / (1 + (1 + square).sqrt())).log1p();
  return where(size > kHuge, size.log() + ln2, moderate).copysign(x);
}
Tensor area_sine_slope(const Tensor& x) { return (x.square() + 1).rsqrt(); }

Tensor area_cosine(const Tensor& x) {
  const Tensor excess = x - 1;
  return where(x > kHuge, x.log() + ln2, (excess + excess.sqrt() * (x + 1).sqrt()).log1p());
}
Tensor area_cosine_slope(const Tensor& x) { return ((x.abs() - 1) * (x.abs() + 1)).rsqrt(); }

Tensor area_tangent(const Tensor& x) { return (x.log1p() - (-x).log1p()) * 0.5; }
Tensor area_tangent_slope(const Tensor& x) { return 1 / one_less_square(x); }

Tensor cardinal_sine(const Tensor& x) {
  const Tensor angle = x * pi;
  return where(x == 0, 1, angle.sin() / angle);
}
Tensor cardinal_sine_slope(const Tensor& x) {
  const Tensor is_small = x.abs() < 0.02;
  const Tensor angle = where(is_small, x, 0) * pi;
  const Tensor series = polynomial(angle.square(), {1. / 45360, -1. / 840, 1. / 30, -1. / 3});
  const Tensor large = where(is_small, 1, x);
  return where(is_small, series * angle * pi, ((large * pi).cos() - large.sinc()) / large);
}

// The scale is a power of two, so it rounds nothing. No square of an f32 needs it.
Tensor hypotenuse(const Tensor& a, const Tensor& b) {
  const Tensor x = a.to(kFloat64).abs();
  const Tensor y = b.to(kFloat64).abs();
  const Tensor longer = x.maximum(y);
  const Tensor one = filled({}, 1, x.options());
  const Tensor scale = where(longer > 0x1p500, 0x1p-600, where(longer < 0x1p-500, 0x1p600, one));
  const Tensor length = ((x * scale).square() + (y * scale).square()).sqrt() / scale;
  return where(a.isinf() | b.isinf(), kInfinity, length);
}

constexpr Gradient kHypotenuseGradient = {
    {kA | kResult, [](Context& c) { return c.grad() * (c.a() / c.result()); }},
    {kB | kResult, [](Context& c) { return c.grad() * (c.b() / c.result()); }}};

}  // namespace

Tensor formula::tan(const Tensor& x) { return smooth<tangent, kResult, tangent_slope>(x); }
Tensor formula::asin(const Tensor& x) { return smooth<inverse_sine, kA, inverse_sine_slope>(x); }
Tensor formula::acos(const Tensor& x) {
  return smooth<inverse_cosine, kA, inverse_cosine_slope>(x);
}
Tensor formula::atan(const Tensor& x) {
  return smooth<inverse_tangent, kA, inverse_tangent_slope>(x);
}

Tensor formula::sinh(const Tensor& x) { return smooth<hyperbolic_sine, kA, formula::cosh>(x); }
Tensor formula::cosh(const Tensor& x) { return smooth<hyperbolic_cosine, kA, formula::sinh>(x); }
Tensor formula::asinh(const Tensor& x) { return smooth<area_sine, kA, area_sine_slope>(x); }
Tensor formula::acosh(const Tensor& x) { return smooth<area_cosine, kA, area_cosine_slope>(x); }
Tensor formula::atanh(const Tensor& x) { return smooth<area_tangent, kA, area_tangent_slope>(x); }

Tensor formula::sinc(const Tensor& x) { return smooth<cardinal_sine, kA, cardinal_sine_slope>(x); }
Tensor formula::deg2rad(const Tensor& x) { return x * (pi / 180); }
Tensor formula::rad2deg(const Tensor& x) { return x * (180 / pi); }

Tensor formula::atan2(const Operand& a, const Operand& b) {
  return pointwise(ir::ops::atan2, real_type(result_type({a, b})), {a, b});
}

Tensor formula::hypot(const Operand& a, const Operand& b) {
  return smooth(hypotenuse, kHypotenuseGradient, a, b);
}

}  // namespace tarry::core
