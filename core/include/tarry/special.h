// Special functions, most of them other names for ops of tarry/pointwise.h.
//
//   tarry::Tensor entropy = tarry::special::entr(probabilities).sum();
#pragma once

#include <tarry/layers.h>
#include <tarry/pointwise.h>
#include <tarry/reductions.h>

namespace tarry::special {

// NOLINTBEGIN(misc-unused-using-decls)
using tarry::digamma;
using tarry::erf;
using tarry::erfc;
using tarry::erfinv;
using tarry::exp2;
using tarry::expm1;
using tarry::log1p;
using tarry::log_softmax;
using tarry::logit;
using tarry::logsumexp;
using tarry::round;
using tarry::sinc;
using tarry::softmax;
using tarry::xlogy;
// NOLINTEND(misc-unused-using-decls)

inline constexpr auto& expit = tarry::sigmoid;
inline constexpr auto& gammaln = tarry::lgamma;
inline constexpr auto& psi = tarry::digamma;

// -x * log(x), which is 0 at 0 and -inf below.
Tensor entr(const Tensor& self);
// The standard normal distribution function.
Tensor ndtr(const Tensor& self);
// self * log1p(other), which is 0 where `self` is.
Tensor xlog1py(const Tensor& self, const Tensor& other);
Tensor xlog1py(const Tensor& self, const Scalar& other);
Tensor xlog1py(const Scalar& self, const Tensor& other);

}  // namespace tarry::special
