// The pointwise ops whose forms are generated. A name here and one formula in core/ops/ make an op.
//
//   exp(x);  x.exp();  x.exp_();  exp_(x);  exp_out(y, x);   // unary
//   mul(x, y);  mul(2, x);  x.mul(2);  x.mul_(y);            // binary, on tensors and numbers
//   x * y;  2 * x;  x *= 2;                                  // operators
//   _foreach_exp(list);  _foreach_mul_(list, 2);             // on lists
#pragma once

// clang-format off
// Each FOREACH family is the part of the next one that also has forms for lists.
#define TARRY_FOREACH_UNARY_OPS(X)                                                         \
  X(abs) X(neg) X(sign) X(floor) X(ceil) X(round) X(trunc) X(frac)                         \
  X(reciprocal) X(sqrt) X(rsqrt) X(exp) X(expm1) X(log) X(log1p) X(log2) X(log10)          \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh)                     \
  X(erf) X(erfc) X(lgamma) X(sigmoid)

#define TARRY_UNARY_OPS(X)                                                                 \
  TARRY_FOREACH_UNARY_OPS(X)                                                               \
  X(square) X(exp2) X(asinh) X(acosh) X(atanh) X(sinc) X(deg2rad) X(rad2deg)               \
  X(erfinv) X(digamma) X(relu) X(silu) X(logical_not) X(bitwise_not)                       \
  X(absolute) X(negative) X(sgn) X(fix)                                                    \
  X(arcsin) X(arccos) X(arctan) X(arcsinh) X(arccosh) X(arctanh)

// These have only a function and a method.
#define TARRY_PREDICATE_OPS(X) X(isnan) X(isinf) X(isfinite) X(isposinf) X(isneginf) X(signbit)

#define TARRY_FOREACH_BINARY_OPS(X)                                                        \
  X(add) X(sub) X(mul) X(div) X(pow) X(maximum) X(minimum) X(clamp_min) X(clamp_max)

#define TARRY_BINARY_OPS(X)                                                                \
  TARRY_FOREACH_BINARY_OPS(X)                                                              \
  X(floor_divide) X(fmod) X(remainder) X(fmax) X(fmin) X(copysign) X(heaviside) X(ldexp)   \
  X(atan2) X(hypot) X(logaddexp) X(logaddexp2) X(xlogy)                                    \
  X(eq) X(ne) X(lt) X(le) X(gt) X(ge)                                                      \
  X(logical_and) X(logical_or) X(logical_xor)                                              \
  X(bitwise_and) X(bitwise_or) X(bitwise_xor) X(bitwise_left_shift) X(bitwise_right_shift) \
  X(subtract) X(multiply) X(divide) X(true_divide) X(arctan2)                              \
  X(not_equal) X(less) X(less_equal) X(greater) X(greater_equal)

// The op, its operator and its assigning operator.
#define TARRY_ARITHMETIC_OPERATORS(X)                                                      \
  X(add, +, +=) X(sub, -, -=) X(mul, *, *=) X(div, /, /=) X(remainder, %, %=)              \
  X(bitwise_and, &, &=) X(bitwise_or, |, |=) X(bitwise_xor, ^, ^=)

#define TARRY_COMPARISON_OPERATORS(X)                                                      \
  X(eq, ==) X(ne, !=) X(lt, <) X(le, <=) X(gt, >) X(ge, >=)

// The op, and Python's names for its operators. As in LibTorch, `<<` only prints.
#define TARRY_PYTHON_OPERATORS(X)                                                          \
  X(bitwise_and, __and__, __iand__) X(bitwise_or, __or__, __ior__)                         \
  X(bitwise_xor, __xor__, __ixor__) X(bitwise_left_shift, __lshift__, __ilshift__)         \
  X(bitwise_right_shift, __rshift__, __irshift__)
// clang-format on
