// The pointwise ops whose forms are generated. A name here and one formula in core/ops/ make an op.
//
//   exp(x);  x.exp();  x.exp_();  exp_(x);             // unary
//   mul(x, y);  mul(2, x);  x.mul(2);  x.mul_(y);      // binary, on tensors and numbers
//   x * y;  2 * x;  x *= 2;                            // operators
#pragma once

// clang-format off
#define TARRY_UNARY_OPS(X)                                                   \
  X(abs) X(neg) X(sign) X(floor) X(ceil) X(round) X(trunc)                   \
  X(square) X(reciprocal) X(sqrt) X(rsqrt) X(exp) X(expm1) X(log) X(log1p)   \
  X(sin) X(cos) X(tanh) X(erf) X(sigmoid) X(relu) X(silu)                    \
  X(logical_not) X(bitwise_not)

// These have no in-place form.
#define TARRY_PREDICATE_OPS(X) X(isnan) X(isinf) X(isfinite)

#define TARRY_BINARY_OPS(X)                                                  \
  X(add) X(sub) X(mul) X(div) X(floor_divide) X(fmod) X(remainder) X(pow)    \
  X(maximum) X(minimum) X(clamp_min) X(clamp_max)                            \
  X(eq) X(ne) X(lt) X(le) X(gt) X(ge)                                        \
  X(logical_and) X(logical_or) X(logical_xor)                                \
  X(bitwise_and) X(bitwise_or) X(bitwise_xor)

// The op, its operator and its assigning operator.
#define TARRY_ARITHMETIC_OPERATORS(X)                                        \
  X(add, +, +=) X(sub, -, -=) X(mul, *, *=) X(div, /, /=) X(remainder, %, %=) \
  X(bitwise_and, &, &=) X(bitwise_or, |, |=) X(bitwise_xor, ^, ^=)

#define TARRY_COMPARISON_OPERATORS(X)                                        \
  X(eq, ==) X(ne, !=) X(lt, <) X(le, <=) X(gt, >) X(ge, >=)
// clang-format on
