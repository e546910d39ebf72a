// Pointwise ops of two operands, either of which may be a number.
#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include "core/ops/formulas.h"
#include "core/ops/smooth.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

Tensor promoted(const ir::OpDef& op, const Operand& a, const Operand& b) {
  if (Tensor result = dispatch_if_alike(op, {a, b}); result.defined()) return result;
  return pointwise(op, result_type({a, b}), {a, b});
}

Tensor arithmetic(const ir::OpDef& op, const ir::OpDef& on_bools, const Operand& a,
                  const Operand& b) {
  if (Tensor result = dispatch_if_alike(op, {a, b}); result.defined()) return result;
  const ScalarType dtype = result_type({a, b});
  return pointwise(dtype == kBool ? on_bools : op, dtype, {a, b});
}

// A number is rounded as a tensor's elements were, so that a half of 0.1 equals 0.1.
Operand rounded_to(ScalarType dtype, const Operand& operand) {
  if (operand.is_tensor() || !isReducedFloatingType(dtype)) return operand;
  const Scalar& number = operand.scalar();
  return dtype == kFloat16 ? Scalar(number.to<Half>()) : Scalar(number.to<BFloat16>());
}

Tensor compare(const ir::OpDef& op, const Operand& a, const Operand& b) {
  const ScalarType dtype = result_type({a, b});
  return pointwise(op, dtype, {rounded_to(dtype, a), rounded_to(dtype, b)});
}

// op(b, a). A contiguous first operand still gives a contiguous result, which view() may rely on.
Tensor compare_reversed(const ir::OpDef& op, const Operand& a, const Operand& b) {
  Tensor result = compare(op, b, a);
  const bool a_leads = a.is_tensor() && a.tensor().sizes() == result.sizes();
  return a_leads && a.tensor().is_contiguous() ? result.contiguous() : result;
}

ScalarType bits_type(const Operand& a, const Operand& b) {
  const ScalarType dtype = result_type({a, b});
  if (isFloatingType(dtype)) fail(call_name(), "is not defined for {}", ir::name_of(dtype));
  return dtype;
}

Tensor bitwise(const ir::OpDef& op, const Operand& a, const Operand& b) {
  return pointwise(op, bits_type(a, b), {a, b});
}

std::pair<Tensor, Tensor> shift_operands(const Operand& a, const Operand& b) {
  const ScalarType dtype = bits_type(a, b);
  check_not_bool(dtype);
  return as_tensors(dtype, a, b);
}

// The product wraps, so it is zero for a count that is negative or too large.
Tensor two_to_the(const Tensor& count) { return dispatch(ops::pow, {2, count}); }

Tensor with_sign(const Tensor& size, const Tensor& sign) {
  return where(sign.signbit(), -size.abs(), size.abs());
}

constexpr Gradient kCopysignGradient = {
    {kA | kResult,
     [](Context& c) { return c.grad() * where(c.a() == 0, 0, (c.result() / c.a()).detach()); }},
    {kNothing, [](Context& c) { return zeros_like(c.grad()); }}};

// The dtype of a division that has a remainder.
ScalarType division_type(const Operand& a, const Operand& b) {
  const ScalarType dtype = result_type({a, b});
  check_not_bool(dtype);
  if (!isFloatingType(dtype) && !b.is_tensor() && !b.scalar().toBool()) {
    fail(call_name(), "cannot divide integers by zero");
  }
  return dtype;
}

// Where flooring the quotient differs from truncating it: the remainder `rest` of the truncated
// one has not the divisor's sign.
Tensor overshoots(const Tensor& rest, const Operand& divisor) {
  const Tensor differs = divisor.is_tensor() ? (rest < 0) != (divisor.tensor() < 0)
                                             : (rest < 0) != (divisor.scalar().toDouble() < 0);
  return differs & (rest != 0);
}

// Not floor(a / b), which is one too high where the quotient rounds up to a whole number.
Tensor floored_quotient(ScalarType dtype, const Operand& a, const Operand& b) {
  const Tensor quotient = pointwise(ops::div, dtype, {a, b});
  const Tensor rest = pointwise(ops::fmod, dtype, {a, b});
  const Tensor correction = overshoots(rest, b).to(dtype);
  if (!isFloatingType(dtype)) return quotient - correction;
  const Tensor truncated = pointwise(ops::div, dtype, {pointwise(ops::sub, dtype, {a, rest}), b});
  const Tensor by_zero = b.is_tensor() ? b.tensor() == 0 : rest.isnan() & !b.scalar().toBool();
  return where(by_zero, quotient, truncated.round() - correction);
}

// Products and roots are many times faster than pow, and roots differ from it at -0 and -inf.
Tensor power_of(const Tensor& base, const Scalar& exponent, ScalarType dtype) {
  const double value = exponent.toDouble();
  if (!isFloatingType(dtype) && value < 0) {
    fail(call_name(), "integers cannot be raised to the negative power {}", value);
  }
  const Tensor x = base.to(dtype);
  if (value == 2) return x * x;
  if (value == 0.5) return x.sqrt();
  if (value == -0.5) return x.rsqrt();
  if (value != 3) return dispatch(ops::pow, {x, exponent});
  const Tensor wide = widened(x);
  return (wide * wide * wide).to(dtype);
}

// Unlike with maximum and minimum, an element on the bound keeps all of its gradient.
template <size_t kLow, size_t kHigh>
constexpr Gradient kBoundGradient = {
    {kA | kB,
     [](Context& c) { return where(formula::le(c.operand(kLow), c.operand(kHigh)), c.grad(), 0); }},
    {kA | kB, [](Context& c) {
       return where(formula::gt(c.operand(kLow), c.operand(kHigh)), c.grad(), 0);
     }}};

Tensor bounded(const ir::OpDef& op, const Gradient& gradient, const Operand& a, const Operand& b) {
  const Aligned operands(result_type({a, b}), {a, b});
  return with_gradient(gradient, operands, [&] { return dispatch(op, operands); });
}

}  // namespace

Tensor formula::add(const Operand& a, const Operand& b) {
  return arithmetic(ops::add, ops::bit_or, a, b);
}
Tensor formula::mul(const Operand& a, const Operand& b) {
  return arithmetic(ops::mul, ops::bit_and, a, b);
}

Tensor formula::sub(const Operand& a, const Operand& b) {
  check_not_bool(a.dtype());
  check_not_bool(b.dtype());
  return promoted(ops::sub, a, b);
}

Tensor formula::div(const Operand& a, const Operand& b) {
  return pointwise(ops::div, real_type(result_type({a, b})), {a, b});
}

Tensor formula::trunc_divide(const Operand& a, const Operand& b) {
  const Aligned operands(division_type(a, b), {a, b});
  return with_gradient(kZeroGradient, operands,
                       [&] { return dispatch(ops::div, operands).trunc(); });
}

Tensor formula::floor_divide(const Operand& a, const Operand& b) {
  const ScalarType dtype = division_type(a, b);
  const Aligned operands(dtype, {a, b});
  return with_gradient(kZeroGradient, operands, [&] {
    return floored_quotient(ir::wide(dtype), operands[0], operands[1]).to(dtype);
  });
}

Tensor formula::fmod(const Operand& a, const Operand& b) {
  return pointwise(ops::fmod, division_type(a, b), {a, b});
}

Tensor formula::remainder(const Operand& a, const Operand& b) {
  const Aligned operands(division_type(a, b), {a, b});
  const Tensor rest = dispatch(ops::fmod, operands);
  return where(overshoots(rest, operands[1]), dispatch(ops::add, {rest, operands[1]}), rest);
}

Tensor formula::pow(const Operand& a, const Operand& b) {
  const ScalarType dtype = result_type({a, b});
  check_not_bool(dtype);
  if (!b.is_tensor()) return power_of(a.tensor(), b.scalar(), dtype);
  Tensor result = pointwise(ops::pow, dtype, {a, b});
  return a.is_tensor() ? result : result.contiguous();
}

Tensor formula::maximum(const Operand& a, const Operand& b) { return promoted(ops::maximum, a, b); }
Tensor formula::minimum(const Operand& a, const Operand& b) { return promoted(ops::minimum, a, b); }

Tensor formula::fmax(const Operand& a, const Operand& b) {
  const auto [x, y] = as_tensors(result_type({a, b}), a, b);
  return where((x >= y) | y.isnan(), x, y);
}

Tensor formula::fmin(const Operand& a, const Operand& b) {
  const auto [x, y] = as_tensors(result_type({a, b}), a, b);
  return where((x <= y) | y.isnan(), x, y);
}

Tensor formula::copysign(const Operand& a, const Operand& b) {
  return smooth(with_sign, kCopysignGradient, a, b);
}

Tensor formula::heaviside(const Operand& a, const Operand& b) {
  if (a.is_tensor() && b.is_tensor()) check_same_dtype(a.tensor(), b.tensor());
  const auto [x, at_zero] = as_tensors(result_type({a, b}), a, b);
  return where(x == 0, at_zero, x > 0);
}

Tensor formula::clamp_min(const Operand& a, const Operand& b) {
  return bounded(ops::maximum, kBoundGradient<1, 0>, a, b);
}

Tensor formula::clamp_max(const Operand& a, const Operand& b) {
  return bounded(ops::minimum, kBoundGradient<0, 1>, a, b);
}

Tensor formula::eq(const Operand& a, const Operand& b) { return compare(ops::eq, a, b); }
Tensor formula::ne(const Operand& a, const Operand& b) { return compare(ops::ne, a, b); }
Tensor formula::lt(const Operand& a, const Operand& b) { return compare(ops::lt, a, b); }
Tensor formula::le(const Operand& a, const Operand& b) { return compare(ops::le, a, b); }
Tensor formula::gt(const Operand& a, const Operand& b) { return compare_reversed(ops::lt, a, b); }
Tensor formula::ge(const Operand& a, const Operand& b) { return compare_reversed(ops::le, a, b); }

Tensor formula::logical_and(const Operand& a, const Operand& b) {
  return pointwise(ops::bit_and, kBool, {a, b});
}
Tensor formula::logical_or(const Operand& a, const Operand& b) {
  return pointwise(ops::bit_or, kBool, {a, b});
}
Tensor formula::logical_xor(const Operand& a, const Operand& b) {
  return pointwise(ops::bit_xor, kBool, {a, b});
}

Tensor formula::bitwise_and(const Operand& a, const Operand& b) {
  return bitwise(ops::bit_and, a, b);
}
Tensor formula::bitwise_or(const Operand& a, const Operand& b) {
  return bitwise(ops::bit_or, a, b);
}
Tensor formula::bitwise_xor(const Operand& a, const Operand& b) {
  return bitwise(ops::bit_xor, a, b);
}

Tensor formula::bitwise_left_shift(const Operand& a, const Operand& b) {
  const auto [x, count] = shift_operands(a, b);
  return x * two_to_the(count);
}

// Where the divisor wraps, nothing is left but the sign.
Tensor formula::bitwise_right_shift(const Operand& a, const Operand& b) {
  const auto [x, count] = shift_operands(a, b);
  const Tensor divisor = two_to_the(count);
  return where(divisor > 0, x.floor_divide(divisor), -(x < 0).to(x.dtype()));
}

}  // namespace tarry
