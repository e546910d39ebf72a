// NumPy's names for pointwise ops.
#include <tarry/pointwise.h>

#include "core/ops/formulas.h"
#include "core/record/call.h"

namespace tarry {
namespace core::formula {

Tensor absolute(const Tensor& x) { return formula::abs(x); }
Tensor negative(const Tensor& x) { return formula::neg(x); }
Tensor sgn(const Tensor& x) { return formula::sign(x); }
Tensor fix(const Tensor& x) { return formula::trunc(x); }
Tensor arcsin(const Tensor& x) { return formula::asin(x); }
Tensor arccos(const Tensor& x) { return formula::acos(x); }
Tensor arctan(const Tensor& x) { return formula::atan(x); }
Tensor arcsinh(const Tensor& x) { return formula::asinh(x); }
Tensor arccosh(const Tensor& x) { return formula::acosh(x); }
Tensor arctanh(const Tensor& x) { return formula::atanh(x); }

Tensor subtract(const Operand& a, const Operand& b) { return sub(a, b); }
Tensor multiply(const Operand& a, const Operand& b) { return mul(a, b); }
Tensor divide(const Operand& a, const Operand& b) { return div(a, b); }
Tensor true_divide(const Operand& a, const Operand& b) { return div(a, b); }
Tensor arctan2(const Operand& a, const Operand& b) { return atan2(a, b); }
Tensor not_equal(const Operand& a, const Operand& b) { return ne(a, b); }
Tensor less(const Operand& a, const Operand& b) { return lt(a, b); }
Tensor less_equal(const Operand& a, const Operand& b) { return le(a, b); }
Tensor greater(const Operand& a, const Operand& b) { return gt(a, b); }
Tensor greater_equal(const Operand& a, const Operand& b) { return ge(a, b); }

}  // namespace core::formula

Tensor subtract(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  TARRY_CALL("subtract");
  return sub(self, other, alpha);
}

Tensor subtract(const Tensor& self, const Scalar& other, const Scalar& alpha) {
  TARRY_CALL("subtract");
  return sub(self, other, alpha);
}

Tensor divide(const Tensor& self, const Tensor& other,
              std::optional<std::string_view> rounding_mode) {
  TARRY_CALL("divide");
  return div(self, other, rounding_mode);
}

Tensor divide(const Tensor& self, const Scalar& other,
              std::optional<std::string_view> rounding_mode) {
  TARRY_CALL("divide");
  return div(self, other, rounding_mode);
}

Tensor clip(const Tensor& self, const std::optional<Tensor>& min,
            const std::optional<Tensor>& max) {
  TARRY_CALL("clip");
  return clamp(self, min, max);
}

Tensor clip(const Tensor& self, const std::optional<Scalar>& min,
            const std::optional<Scalar>& max) {
  TARRY_CALL("clip");
  return clamp(self, min, max);
}

}  // namespace tarry
