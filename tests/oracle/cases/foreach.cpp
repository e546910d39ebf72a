#include "tests/oracle/suite.h"

namespace oracle {
namespace {

using List = std::vector<Tensor>;
using Numbers = std::vector<torch::Scalar>;

// The results of a call, and what its in-place form leaves in copies of the tensors.
template <typename InPlace>
Results with_in_place(List results, List self, InPlace in_place) {
  for (Tensor& tensor : self) tensor = tensor.clone();
  in_place(self);
  return std::tuple(results, self);
}

}  // namespace

#define BOTH(name, ...)                                                  \
  CASE(with_in_place(                                                    \
      torch::_foreach_##name({a, b} __VA_OPT__(, ) __VA_ARGS__), {a, b}, \
      [&](const List& self) { torch::_foreach_##name##_(self __VA_OPT__(, ) __VA_ARGS__); }))
#define UNARY(name) BOTH(name).only(kF32)
#define BINARY(name)                   \
  BOTH(name, List({c, d})).only(kF32); \
  BOTH(name, 0.75).only(kF32);         \
  BOTH(name, Numbers({2, 0.5})).only(kF32)

// clang-format off
SUITE(foreach) {
  suite.given({fractions({2, 2}), fractions({3})});
  UNARY(abs); UNARY(neg); UNARY(sign); UNARY(floor); UNARY(ceil); UNARY(round); UNARY(trunc);
  UNARY(frac); UNARY(reciprocal); UNARY(sqrt); UNARY(rsqrt); UNARY(exp); UNARY(expm1); UNARY(log);
  UNARY(log1p); UNARY(log2); UNARY(log10); UNARY(sin); UNARY(cos); UNARY(tan); UNARY(asin);
  UNARY(acos); UNARY(atan); UNARY(sinh); UNARY(cosh); UNARY(tanh); UNARY(erf); UNARY(erfc);
  UNARY(lgamma); UNARY(sigmoid);

  suite.given({data({2, 2}), data({3})});
  CASE(torch::_foreach_exp({a, b}));
  CASE(torch::_foreach_max({a, b})).only(kEvery & ~kMixed);
  CASE(torch::_foreach_max({a.detach(), b})).only(kMixed);
  CASE(torch::_foreach_norm({a, b}));
  CASE(torch::_foreach_norm({a, b}, INFINITY, torch::kFloat64)).only(kF32);
  CASE(torch::_foreach_pow(2, {a, b})).only(kF32);
  STEPS(torch::_foreach_zero_({a, b}); return std::tuple(a, b););
  CASE(torch::_foreach_neg({})).only(kF32);

  suite.given({positive({2, 2}), positive({3}), data({2, 2}), data({3})});
  BINARY(add); BINARY(sub); BINARY(mul); BINARY(div); BINARY(pow);
  BINARY(maximum); BINARY(minimum); BINARY(clamp_min); BINARY(clamp_max);
  BOTH(add, List({c, d}), -2).only(kEvery & ~kMixed);
  CASE(torch::_foreach_add({a.detach(), b}, List({c.detach(), d}))).only(kMixed);
  BOTH(sub, List({c, d}), 0.5).only(kF32);
  BOTH(add, c.sum()).only(kF32);
  BOTH(add, c.sum(), 2).only(kF32);
  BOTH(mul, c.sum()).only(kF32);
  BOTH(div, c.sum()).only(kF32);
  BOTH(mul, c).only(kF32);
  BOTH(lerp, List({c, d}), 0.25).only(kF32);
  BOTH(lerp, List({c, d}), List({a, b})).only(kF32);
  BOTH(lerp, List({c, d}), Numbers({0.25, 0.75})).only(kF32);
  BOTH(addcmul, List({c, d}), List({a, b})).only(kF32);
  BOTH(addcmul, List({c, d}), List({a, b}), Numbers({2, -1})).only(kF32);
  BOTH(addcdiv, List({c, d}), List({a, b}), 0.5).only(kF32);
  BOTH(addcdiv, List({c, d}), List({a, b}), Numbers({2, -1})).only(kF32);
  STEPS(torch::_foreach_copy_({a, b}, {c, d}); return std::tuple(a, b););

  // Lists of two lengths are refused, and change nothing.
#define REFUSED(...) \
  STEPS(try { __VA_ARGS__; } catch (const c10::Error&) { return a; } return "accepted";).only(kF32)
  REFUSED(torch::_foreach_add_({a, b}, List({c})));
  REFUSED(torch::_foreach_mul_({a, b}, Numbers({1, 2, 3})));
  REFUSED(torch::_foreach_addcmul_({a, b}, {c, d}, {c}));
  REFUSED(torch::_foreach_copy_({a}, {c, d}));
}
// clang-format on

}  // namespace oracle
