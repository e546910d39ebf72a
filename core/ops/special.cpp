// The gamma functions and the inverse error function. They work in f64 whatever they are given,
// since their terms cancel.
#include <tarry/special.h>

#include <cmath>
#include <numbers>

#include "core/ops/formulas.h"
#include "core/ops/smooth.h"

namespace tarry {

using namespace core;
using std::numbers::pi;

namespace {

// ---- Gamma. An argument is reflected if it is negative, and then raised by kSteps through
// gamma(z + 1) = z * gamma(z). From there on, seven terms of Stirling's series are exact in f64.

constexpr int kSteps = 10;

// pi * x, less the multiple of pi that would cost its sine precision.
Tensor reduced_angle(const Tensor& x) { return (x - x.round()) * pi; }

Tensor stirling(const Tensor& z) {
  const Tensor series = polynomial(1 / z.square(), {1. / 156, -691. / 360360, 1. / 1188, -1. / 1680,
                                                    1. / 1260, -1. / 360, 1. / 12});
  return (z - 0.5) * (z.log() - 1) + (std::log(2 * pi) - 1) / 2 + series / z;
}

Tensor log_gamma(const Tensor& input) {
  const Tensor x = input.to(kFloat64);
  const Tensor z = x.abs();
  Tensor rising = z;
  for (int step = 1; step < kSteps; ++step) rising = rising * (z + step);
  const Tensor is_small = z < kSteps;
  const Tensor right = stirling(where(is_small, z + kSteps, z)) - where(is_small, rising, 1).log();
  const Tensor left = -(reduced_angle(x).sin().abs() / pi).log() - z.log() - right;
  const Tensor value = where(x < 0, left, where((x == 1) | (x == 2), 0, right));
  const Tensor is_pole = (x <= 0) & (x == x.round());
  return where(is_pole, kInfinity, value);
}

// The sum of (z + k)^-power over the steps k.
Tensor sum_over_steps(const Tensor& z, int power) {
  const auto term = [&](const Tensor& base) { return 1 / (power == 1 ? base : base.square()); };
  Tensor sum = term(z);
  for (int step = 1; step < kSteps; ++step) sum = sum + term(z + step);
  return sum;
}

Tensor log_gamma_slope(const Tensor& input) {
  const Tensor x = input.to(kFloat64);
  const Tensor z = where(x < 0, 1 - x, x);
  const Tensor raised = z + kSteps;
  const Tensor series =
      polynomial(1 / raised.square(),
                 {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12, 0});
  const Tensor right = raised.log() - 0.5 / raised - series - sum_over_steps(z, 1);
  const Tensor angle = reduced_angle(x);
  return where(x < 0, where(angle == 0, kNotANumber, right - pi / angle.tan()), right);
}

// Higher derivatives come from its parts, so the side that is not taken must stay finite.
Tensor log_gamma_curvature(const Tensor& input) {
  const Tensor x = input.to(kFloat64);
  const Tensor z = where(x < 0, 1 - x, x);
  const Tensor inverse = 1 / (z + kSteps);
  const Tensor series = polynomial(
      inverse.square(), {7. / 6, -691. / 2730, 5. / 66, -1. / 30, 1. / 42, -1. / 30, 1. / 6, 1});
  const Tensor right = inverse * (series + inverse * 0.5) + sum_over_steps(z, 2);
  const Tensor angle = where(x < 0, reduced_angle(x), 1);
  return where(x < 0, (pi / angle.sin()).square() - right, right);
}

// ---- The error function

constexpr double kHalfRootPi = 0.5 / std::numbers::inv_sqrtpi;

Tensor inverse_erf_slope(const Tensor& y) { return y.square().exp() * kHalfRootPi; }

// Winitzki's approximation, which is within 0.3% for y in [0, 1).
Tensor rough_inverse_erf(const Tensor& y) {
  constexpr double kShape = 0.147;
  const Tensor log_rest = (-y.square()).log1p();
  const Tensor middle = log_rest * 0.5 + 2 / (pi * kShape);
  return ((middle.square() - log_rest / kShape).sqrt() - middle).sqrt();
}

// Each of Halley's steps triples the digits. Near 1 only the complements have any to compare.
Tensor inverse_erf(const Tensor& input) {
  const Tensor y = input.to(kFloat64).abs();
  Tensor x = rough_inverse_erf(y);
  for (int steps = input.dtype() == kFloat64 ? 3 : 2; steps > 0; --steps) {
    const Tensor newton = where(y < 0.5, x.erf() - y, (1 - y) - x.erfc()) * inverse_erf_slope(x);
    x = x - newton / (1 + x * newton);
  }
  return where(y == 1, kInfinity, x).copysign(input);
}

}  // namespace

Tensor formula::lgamma(const Tensor& x) { return smooth<log_gamma, kA, formula::digamma>(x); }
Tensor formula::digamma(const Tensor& x) {
  return smooth<log_gamma_slope, kA, log_gamma_curvature>(x);
}
Tensor formula::erfinv(const Tensor& x) {
  return smooth<inverse_erf, kResult, inverse_erf_slope>(x);
}

Tensor special::ndtr(const Tensor& self) {
  TARRY_CALL("special::ndtr");
  const Tensor x = self.to(real_type(self.dtype()));
  return ((widened(x) / -std::numbers::sqrt2).erfc() * 0.5).to(x.dtype());
}

}  // namespace tarry
