// The pointwise ops that belong to no family. None records other nodes for other numbers.
#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <cmath>

#include "core/ops/compose.h"
#include "core/ops/formulas.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

void check_factor(const Scalar& factor, ScalarType dtype) {
  if (factor.isFloatingPoint() && !isFloatingType(dtype)) {
    fail(call_name(), "the factor {} must be an integer for {}", factor.toDouble(),
         ir::name_of(dtype));
  }
}

// op(a, alpha * b), where op adds or subtracts.
Tensor with_scaled(const ir::OpDef& op, const Operand& a, const Operand& b, const Scalar& alpha) {
  const ScalarType dtype = result_type({a, b});
  check_factor(alpha, dtype);
  if (&op == &ops::sub) {
    check_not_bool(a.dtype());
    check_not_bool(b.dtype());
  }
  if (dtype == kBool) {
    return b.is_tensor() ? formula::bitwise_or(a, b.tensor() & alpha.toBool())
                         : formula::bitwise_or(a, b.scalar().toBool() && alpha.toBool());
  }
  const ScalarType wide = ir::wide(dtype);
  if (b.is_tensor())
    return pointwise(op, wide, {a, pointwise(ops::mul, wide, {b, alpha})}).to(dtype);
  const Scalar product = isFloatingType(dtype)
                             ? Scalar(b.scalar().toDouble() * alpha.toDouble())
                             : Scalar(b.scalar().to<uint64_t>() * alpha.to<uint64_t>());
  return pointwise(op, dtype, {a, product});
}

// self + op(value * a, b), where op multiplies or divides.
Tensor add_scaled(const ir::OpDef& op, const Tensor& self, const Tensor& a, const Tensor& b,
                  const Scalar& value) {
  const ScalarType dtype = result_type({self, a, b});
  check_not_bool(dtype);
  const ScalarType wide = ir::wide(dtype);
  const Tensor term = pointwise(op, wide, {pointwise(ops::mul, wide, {a, value}), b});
  return pointwise(ops::add, wide, {self, term}).to(dtype);
}

Tensor quotient(const Tensor& a, const Operand& b, std::optional<std::string_view> rounding_mode) {
  if (!rounding_mode) return formula::div(a, b);
  if (*rounding_mode == "floor") return formula::floor_divide(a, b);
  if (*rounding_mode == "trunc") return formula::trunc_divide(a, b);
  fail(call_name(), "the rounding mode must be 'floor' or 'trunc', but is '{}'", *rounding_mode);
}

Tensor power_in_f64(const Operand& base, const Operand& exponent) {
  const Aligned operands(kFloat64, {base, exponent});
  return formula::pow(operands[0], operands[1]);
}

void check_f64(const Tensor& target) {
  if (target.dtype() != kFloat64) {
    fail(call_name(), "the result is f64, and cannot be stored in {}", describe(target));
  }
}

template <typename Bound>
Tensor clamp_between(const Tensor& self, const Bound* min, const Bound* max) {
  if (min == nullptr && max == nullptr) fail(call_name(), "needs a min, a max or both");
  const Tensor raised = min != nullptr ? self.clamp_min(*min) : self;
  return max != nullptr ? raised.clamp_max(*max) : raised;
}

Tensor choose(const Tensor& condition, ScalarType dtype, const Operand& a, const Operand& b) {
  if (condition.dtype() != kBool) {
    fail(call_name(), "the condition must be bool, but is {}", describe(condition));
  }
  const Aligned operands(dtype, {condition, a, b}, /*first_converted=*/1);
  if (a.is_tensor() || b.is_tensor()) return dispatch(ops::where, operands);
  return dispatch(ops::where, operands, {}, ir::Type{dtype, DimVector(condition.sizes())});
}

Tensor choose(const Tensor& condition, const Operand& a, const Operand& b) {
  return choose(condition, result_type({a, b}), a, b);
}

void check_lerp(const Tensor& self, const Tensor& end) {
  check_real(self.dtype());
  check_same_dtype(self, end);
}

// For each element of a matrix, how many diagonals above the main one it lies.
Tensor diagonal_numbers(const Tensor& self) {
  check_dims_at_least(self, 2);
  return arange(self.size(-1), self.device()) - arange(self.size(-2), self.device()).unsqueeze(1);
}

}  // namespace

Tensor add(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  TARRY_CALL("add");
  return with_scaled(ops::add, self, other, alpha);
}

Tensor add(const Tensor& self, const Scalar& other, const Scalar& alpha) {
  TARRY_CALL("add");
  return with_scaled(ops::add, self, other, alpha);
}

Tensor sub(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  TARRY_CALL("sub");
  return with_scaled(ops::sub, self, other, alpha);
}

Tensor sub(const Tensor& self, const Scalar& other, const Scalar& alpha) {
  TARRY_CALL("sub");
  return with_scaled(ops::sub, self, other, alpha);
}

Tensor rsub(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  TARRY_CALL("rsub");
  return with_scaled(ops::sub, other, self, alpha);
}

Tensor rsub(const Tensor& self, const Scalar& other, const Scalar& alpha) {
  TARRY_CALL("rsub");
  return with_scaled(ops::sub, other, self, alpha);
}

Tensor div(const Tensor& self, const Tensor& other, std::optional<std::string_view> rounding_mode) {
  TARRY_CALL("div");
  return quotient(self, other, rounding_mode);
}

Tensor div(const Tensor& self, const Scalar& other, std::optional<std::string_view> rounding_mode) {
  TARRY_CALL("div");
  return quotient(self, other, rounding_mode);
}

Tensor float_power(const Tensor& self, const Tensor& exponent) {
  TARRY_CALL("float_power");
  return power_in_f64(self, exponent);
}

Tensor float_power(const Tensor& self, const Scalar& exponent) {
  TARRY_CALL("float_power");
  return power_in_f64(self, exponent);
}

Tensor float_power(const Scalar& self, const Tensor& exponent) {
  TARRY_CALL("float_power");
  return power_in_f64(self, exponent);
}

Tensor& Tensor::float_power_(const Tensor& exponent) const {
  TARRY_CALL("float_power_");
  check_f64(*this);
  return pow_(exponent);
}

Tensor& Tensor::float_power_(const Scalar& exponent) const {
  TARRY_CALL("float_power_");
  check_f64(*this);
  return pow_(exponent);
}

ScalarType result_type(const Tensor& self, const Tensor& other) {
  TARRY_CALL("result_type");
  return core::result_type({self, other});
}

ScalarType result_type(const Tensor& self, const Scalar& other) {
  TARRY_CALL("result_type");
  return core::result_type({self, other});
}

ScalarType result_type(const Scalar& self, const Tensor& other) {
  TARRY_CALL("result_type");
  return core::result_type({self, other});
}

Tensor addcmul(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& value) {
  TARRY_CALL("addcmul");
  return add_scaled(ops::mul, self, a, b, value);
}

Tensor addcdiv(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& value) {
  TARRY_CALL("addcdiv");
  check_real(result_type({a, b}));
  return add_scaled(ops::div, self, a, b, value);
}

Tensor clamp(const Tensor& self, const std::optional<Scalar>& min,
             const std::optional<Scalar>& max) {
  TARRY_CALL("clamp");
  return clamp_between(self, min ? &*min : nullptr, max ? &*max : nullptr);
}

Tensor clamp(const Tensor& self, const std::optional<Tensor>& min,
             const std::optional<Tensor>& max) {
  TARRY_CALL("clamp");
  return clamp_between(self, is_given(min) ? &*min : nullptr, is_given(max) ? &*max : nullptr);
}

Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  TARRY_CALL("where");
  return choose(condition, self, other);
}

Tensor where(const Tensor& condition, const Tensor& self, const Scalar& other) {
  TARRY_CALL("where");
  return choose(condition, self, other);
}

Tensor where(const Tensor& condition, const Scalar& self, const Tensor& other) {
  TARRY_CALL("where");
  return choose(condition, self, other);
}

Tensor where(const Tensor& condition, const Scalar& self, const Scalar& other) {
  TARRY_CALL("where");
  return choose(condition, self, other);
}

Tensor masked_fill(const Tensor& self, const Tensor& mask, const Scalar& value) {
  TARRY_CALL("masked_fill");
  check_fits(value, self.dtype());
  return choose(mask, self.dtype(), value, self).contiguous();
}

Tensor masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value) {
  TARRY_CALL("masked_fill");
  check_one_value(value);
  return choose(mask, self.dtype(), value, self).contiguous();
}

// Both forms measure from the nearer end, so that weights of 0 and 1 give the ends exactly.
Tensor lerp(const Tensor& self, const Tensor& end, const Scalar& weight) {
  TARRY_CALL("lerp");
  check_lerp(self, end);
  const Tensor from = widened(self);
  const Tensor to = widened(end);
  const double w = weight.toDouble();
  const bool is_near = std::abs(w) < 0.5;
  const Tensor span = to - from;
  const Tensor origin = where(full_like(span, is_near, kBool), from, to);
  return (origin + span * (is_near ? w : w - 1)).to(self.dtype());
}

Tensor lerp(const Tensor& self, const Tensor& end, const Tensor& weight) {
  TARRY_CALL("lerp");
  check_lerp(self, end);
  if (weight.dim() > 0) check_same_dtype(self, weight);
  const Tensor from = widened(self);
  const Tensor to = widened(end);
  const Tensor w = weight.to(from.dtype());
  const Tensor is_near = w.abs() < 0.5;
  return (where(is_near, from, to) + (to - from) * where(is_near, w, w - 1)).to(self.dtype());
}

Tensor tril(const Tensor& self, int64_t diagonal) {
  TARRY_CALL("tril");
  return choose(diagonal_numbers(self) <= diagonal, self.dtype(), self, 0).contiguous();
}

Tensor triu(const Tensor& self, int64_t diagonal) {
  TARRY_CALL("triu");
  return choose(diagonal_numbers(self) >= diagonal, self.dtype(), self, 0).contiguous();
}

Tensor isclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  TARRY_CALL("isclose");
  check_same_dtype(self, other);
  if (!(rtol >= 0 && atol >= 0)) {
    fail(call_name(), "rtol, {}, and atol, {}, must be at least 0", rtol, atol);
  }
  const ScalarType dtype = ir::wide(real_type(self.dtype()));
  const Tensor b = other.detach().to(dtype);
  const Tensor error = (self.detach().to(dtype) - b).abs();
  const Tensor close = (self == other) | (error.isfinite() & (error <= b.abs() * rtol + atol));
  return equal_nan ? close | (self.isnan() & other.isnan()) : close;
}

}  // namespace tarry
