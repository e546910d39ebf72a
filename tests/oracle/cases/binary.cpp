#include "tests/oracle/suite.h"

// For a form that LibTorch lacks, and what it must equal.
#ifdef TARRY_LIBTORCH
#define EITHER(ours, theirs) ours
#else
#define EITHER(ours, theirs) theirs
#endif

// The function on every variant, and on one the forms that are generated beside it.
#define FORMS(name, chosen)                                                                    \
  STEPS(Tensor out = torch::empty({0}, a.options()); return std::tuple(                        \
            a.name(b), a.clone().name##_(b), torch::name##_out(out, a.detach(), b.detach()));) \
      .only(chosen)
#define TENSORS(name) \
  FORMS(name, kF32);  \
  CASE(torch::name(a, b))
#define BITS(name)   \
  FORMS(name, kI64); \
  CASE(torch::name(a, b))
#define NOT_IN_PLACE(name)                                                    \
  STEPS(Tensor out = torch::empty({0}, a.options());                          \
        return std::tuple(a.name(b), EITHER(a.clone().name##_(b), a.name(b)), \
                          torch::name##_out(out, a.detach(), b.detach()));)   \
      .only(kF32);                                                            \
  CASE(torch::name(a, b))
#define ALIAS(name) TENSORS(name).only(kEdges)

#define NUMBERS(name)                                          \
  CASE(a.name##_(1)).only(kF32 | kI64);                        \
  CASE(a.name(-1.5)).only(kF32 | kF64 | kBf16 | kI64 | kBool); \
  CASE(torch::name(a, 1))
#define OPERATOR(symbol, chosen) CASE(std::tuple(a symbol b, a symbol 1, 1 symbol b)).only(chosen)
#define ASSIGNING(symbol, chosen) \
  STEPS(a symbol b; return a symbol EITHER(3, torch::full_like(a, 3));).only(chosen)
#define PYTHON(name, assigning)                                               \
  CASE(std::tuple(torch::name(a, b), torch::name(a, 1), a.name(b), a.name(2), \
                  a.clone().assigning(b), a.clone().assigning(3)))            \
      .only(kI64)

namespace oracle {

// clang-format off
SUITE(binary) {
  suite.given({data({2, 3}), data({2, 3})});
  TENSORS(add); TENSORS(sub); TENSORS(mul); TENSORS(div); TENSORS(pow);
  TENSORS(floor_divide);
  TENSORS(fmod);
  TENSORS(remainder);
  TENSORS(clamp_min); TENSORS(clamp_max); TENSORS(copysign); TENSORS(heaviside);
  TENSORS(ldexp).gradient_differs(kMixed, "LibTorch rounds 2^b to an integer in the gradient");
  TENSORS(atan2); TENSORS(hypot); TENSORS(xlogy);
  NOT_IN_PLACE(maximum); NOT_IN_PLACE(minimum); NOT_IN_PLACE(fmax); NOT_IN_PLACE(fmin);
  NOT_IN_PLACE(logaddexp); NOT_IN_PLACE(logaddexp2);
  TENSORS(eq); TENSORS(ne); TENSORS(lt); TENSORS(le); TENSORS(gt); TENSORS(ge);
  BITS(logical_and); BITS(logical_or); BITS(logical_xor);
  BITS(bitwise_and); BITS(bitwise_or); BITS(bitwise_xor);
  BITS(bitwise_left_shift); BITS(bitwise_right_shift);
  ALIAS(subtract); ALIAS(multiply); ALIAS(divide); ALIAS(true_divide); ALIAS(arctan2);
  ALIAS(not_equal); ALIAS(less); ALIAS(less_equal); ALIAS(greater); ALIAS(greater_equal);
  CASE(torch::float_power(a, b));
  CASE(a.float_power(b)).only(kF32);
  CASE(a.float_power_(b)).only(kF32 | kF64);
  CASE(torch::special::xlog1py(a, b));
  CASE(c10::toString(torch::result_type(a, b))).only(kMixed | kBool);
  CASE(c10::toString(torch::result_type(a.to(torch::kHalf), b.sum()))).only(kF32);

  // In place, the sizes and the dtype stay.
  CASE(a.mul_(b));
  CASE(b.add_(a));
  CASE(a.div_(b));
  CASE(a.lt_(b));

  OPERATOR(+, kF32 | kI64); OPERATOR(-, kF32 | kI64); OPERATOR(*, kF32 | kI64);
  OPERATOR(/, kF32); OPERATOR(%, kI64);
  OPERATOR(&, kI64); OPERATOR(|, kI64); OPERATOR(^, kI64);
  OPERATOR(==, kEdges); OPERATOR(!=, kEdges); OPERATOR(<, kEdges); OPERATOR(<=, kEdges);
  OPERATOR(>, kEdges); OPERATOR(>=, kEdges);
  ASSIGNING(+=, kF32); ASSIGNING(-=, kF32); ASSIGNING(*=, kF32); ASSIGNING(/=, kF32);
  ASSIGNING(&=, kI64); ASSIGNING(|=, kI64); ASSIGNING(^=, kI64);
  CASE(EITHER(a %= b, a.remainder_(b))).only(kF32);
  PYTHON(__and__, __iand__); PYTHON(__or__, __ior__); PYTHON(__xor__, __ixor__);
  PYTHON(__lshift__, __ilshift__); PYTHON(__rshift__, __irshift__);

  suite.given({data({2, 3})});
  NUMBERS(add); NUMBERS(sub); NUMBERS(mul); NUMBERS(div); NUMBERS(floor_divide); NUMBERS(fmod);
  NUMBERS(remainder); NUMBERS(clamp_min); NUMBERS(clamp_max); NUMBERS(copysign); NUMBERS(xlogy);
  NUMBERS(pow);
  NUMBERS(eq); NUMBERS(ne); NUMBERS(lt); NUMBERS(le); NUMBERS(gt); NUMBERS(ge);
  NUMBERS(bitwise_and); NUMBERS(bitwise_left_shift); NUMBERS(bitwise_right_shift);
  CASE(a.pow(0)); CASE(a.pow(2)); CASE(a.pow(3)); CASE(a.pow(0.5)); CASE(a.pow(-0.5)); CASE(a.pow(-1));
  CASE(torch::pow(2, a));
  CASE(torch::pow(0, a));
  CASE(torch::remainder(5, a)).only(kF32 | kI64);
  CASE(torch::xlogy(2, a)).only(kF32 | kEdges);
  CASE(torch::bitwise_left_shift(3, a)).only(kI64);
  CASE(a.fmod(0)).only(kF32 | kI64);
  CASE(a.floor_divide(0)).only(kF32 | kI64);
  CASE(std::tuple(torch::float_power(a, 2), torch::float_power(2, a), a.float_power(-1))).only(kF32 | kI64);
  CASE(a.float_power_(2)).only(kF32 | kF64);
  CASE(std::tuple(torch::special::xlog1py(a, 2), torch::special::xlog1py(0, a))).only(kF32);
  CASE(std::string(c10::toString(torch::result_type(a, 1.5))) +
       c10::toString(torch::result_type(1, a))).only(kF64 | kI64 | kBool);
  constexpr const char* kPromotes = "a number on the left promotes as it does on the right";
  CASE(2 / a).only(kF32 | kI64).differs(kI64, kPromotes);
  CASE(2.5 - a).only(kF32 | kI64).differs(kI64, kPromotes);

  // Counts up to the width of each dtype and beyond.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a literal.
#define SHIFTS(dtype, bits)                                                                  \
  STEPS(const Tensor x = torch::tensor({-101, 101}).to(dtype).unsqueeze(1);                  \
        const Tensor n = torch::tensor({-1, 3, bits - 2, bits - 1, bits, bits + 1}).to(dtype); \
        return std::tuple(x.bitwise_left_shift(n), x.bitwise_right_shift(n));)
// NOLINTEND(bugprone-macro-parentheses)
  suite.given({});
  SHIFTS(torch::kUInt8, 8); SHIFTS(torch::kInt8, 8); SHIFTS(torch::kInt32, 32); SHIFTS(torch::kInt64, 64);

  suite.given({positive({2, 3}), positive({2, 3})});
  CASE(std::tuple(a.pow(b), a.xlogy(b), torch::special::xlog1py(a, b))).only(kF32 | kF64);

  suite.given({data({2, 3}), data({2})});
  CASE(a + b).only(kF32);
  CASE(a.hypot(b)).only(kF32);
}
// clang-format on

}  // namespace oracle
