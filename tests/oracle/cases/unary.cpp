#include "tests/oracle/suite.h"

// For a form that LibTorch lacks, and what it must equal.
#ifdef TARRY_LIBTORCH
#define EITHER(ours, theirs) ours
#else
#define EITHER(ours, theirs) theirs
#endif

// The function on every variant, and on one the forms that are generated beside it.
#define FORMS(name, chosen)                                                                      \
  STEPS(Tensor x = a.clone(), out = torch::empty({0}, a.options());                              \
        return std::tuple(a.name(), a.clone().name##_(), EITHER(torch::name##_(x), x.name##_()), \
                          torch::name##_out(out, a.detach()));)                                  \
      .only(chosen)
#define UNARY(name)  \
  FORMS(name, kF32); \
  CASE(torch::name(a))
#define PREDICATE(name)             \
  CASE(a.name()).only(kNan | kInf); \
  CASE(torch::name(a))

namespace oracle {

// clang-format off
SUITE(unary) {
  suite.given({data({2, 3})});
  UNARY(abs); UNARY(neg); UNARY(sign); UNARY(floor); UNARY(ceil); UNARY(round); UNARY(trunc);
  UNARY(frac); UNARY(square); UNARY(reciprocal); UNARY(sqrt); UNARY(rsqrt);
  UNARY(exp); UNARY(exp2); UNARY(expm1); UNARY(log); UNARY(log1p); UNARY(log2); UNARY(log10);
  UNARY(sin); UNARY(cos); UNARY(tan); UNARY(asin); UNARY(acos); UNARY(atan); UNARY(sinc);
  UNARY(sinh); UNARY(cosh); UNARY(tanh); UNARY(asinh); UNARY(acosh); UNARY(atanh);
  UNARY(deg2rad); UNARY(rad2deg); UNARY(erf); UNARY(erfc); UNARY(erfinv);
  UNARY(lgamma); UNARY(sigmoid); UNARY(relu);
  UNARY(digamma).gradient_differs(kEdges, "the slope at a pole is infinite, and not just large");
  FORMS(logical_not, kI64);
  CASE(torch::logical_not(a));
  FORMS(bitwise_not, kI64);
  CASE(torch::bitwise_not(a));
  CASE(torch::silu(a));
  STEPS(Tensor x = a.clone(), y = a.clone(), out = torch::empty({0}, a.options());
        return std::tuple(EITHER(a.silu(), torch::silu(a)), EITHER(x.silu_(), torch::silu_(x)),
                          torch::silu_(y), torch::silu_out(out, a.detach()));).only(kF32);
  CASE(torch::gelu(a)).differs(kInf, "at infinity it is infinite, and not NaN");
  CASE(torch::gelu(a, "tanh"));
  CASE(torch::gelu(a, "sigmoid")).only(kF32);
  CASE(-a);
  CASE(~a);

  PREDICATE(isnan); PREDICATE(isinf); PREDICATE(isfinite);
  PREDICATE(isposinf); PREDICATE(isneginf); PREDICATE(signbit);
  CASE((-a).signbit()).only(kEdges | kInf);

#define ALIAS(name) UNARY(name).only(kF32)
  ALIAS(absolute); ALIAS(negative); ALIAS(sgn); ALIAS(fix); ALIAS(arcsin); ALIAS(arccos);
  ALIAS(arctan); ALIAS(arcsinh); ALIAS(arccosh); ALIAS(arctanh);

  // In place, the dtype stays, and a gradient sees the old values.
  CASE(a.abs_());
  CASE(a.exp_());
  CASE(a.sinh_());
  CASE(a.logical_not_()).only(kF32).gradient_differs(kF32, "it is zero, and does not pass through");

  CASE(torch::round(a, 1));
  CASE((a * 100).round(-1));
  CASE(a.round_(2)).only(kF32);
  CASE(a.round(0)).only(kF32);
  CASE(torch::logit(a));
  CASE(a.logit(0.1));
  CASE(a.logit_(0.2)).only(kF32 | kI64);
  CASE(torch::nan_to_num(a));
  CASE(a.nan_to_num(1, 2, 3));
  CASE(a.nan_to_num_(5)).only(kNan);
  CASE(torch::nan_to_num_(a, std::nullopt, 7)).only(kInf);
  CASE(a.to(torch::kHalf).nan_to_num()).only(kInf);
  CASE(a.to(torch::kBFloat16).nan_to_num()).only(kInf);

  CASE(torch::special::entr(a));
  CASE(torch::special::ndtr(a));
  CASE(std::tuple(torch::special::expit(a), torch::special::gammaln(a), torch::special::psi(a),
                  torch::special::erf(a), torch::special::round(a), torch::special::logit(a),
                  torch::special::softmax(a, 1, std::nullopt),
                  torch::special::logsumexp(a, 1, false))).only(kF32);

  // Inside their domains, where no NaN hides a gradient.
  suite.given({fractions({2, 3})});
  CASE(std::tuple(a.sqrt(), a.rsqrt(), a.log(), a.log2(), a.log10(), a.log1p())).only(kF32 | kF64);
  CASE(std::tuple(a.asin(), a.acos(), a.atanh(), (a + 1).acosh())).only(kF32 | kF64);
  CASE(std::tuple(a.erfinv(), a.logit(), torch::special::entr(a))).only(kF32 | kF64);
  CASE((a * 0.03).sinc()).only(kF64);
  CASE(std::tuple((a * 30).lgamma(), (a * -30).lgamma(), (a * 30).digamma())).only(kF32 | kF64);
}
// clang-format on

}  // namespace oracle
