// Real functions that are composed of many primitives but have one gradient formula, so that the
// backward pass needs none of the intermediate tensors.
//
//   Tensor logistic(const Tensor& x) { return 1 / (1 + (-x).exp()); }
//   Tensor logistic_slope(const Tensor& y) { return y * (1 - y); }
//   ... smooth<logistic, kResult, logistic_slope>(x)
#pragma once

#include <tarry/pointwise.h>

#include <limits>

#include "core/autograd/gradient.h"
#include "core/ops/compose.h"

namespace tarry::core {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

// These get operands in f32 or f64, and may return a wider dtype.
using RealFunction = Tensor (*)(const Tensor&);
using RealBinaryFunction = Tensor (*)(const Tensor&, const Tensor&);

// The slope is given in terms of the input, kA, or of the result, kResult.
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

// Two operands as tensors of one shape and dtype. At most one may be a number.
std::pair<Tensor, Tensor> as_tensors(ScalarType dtype, const Operand& a, const Operand& b);

// The gradient's formulas see the operands as `function` does.
Tensor smooth(RealBinaryFunction function, const Gradient& gradient, const Operand& a,
              const Operand& b);

// Coefficients from the highest power down.
Tensor polynomial(const Tensor& x, ArrayRef<double> coefficients);

}  // namespace tarry::core
