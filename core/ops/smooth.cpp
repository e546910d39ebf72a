#include "core/ops/smooth.h"

namespace tarry::core {
namespace {

Tensor as_tensor(const Operand& operand, const Operand& partner) {
  if (operand.is_tensor()) return operand.tensor();
  return make_like(partner.tensor(), {}, [&](IntArrayRef sizes, TensorOptions options) {
    return filled(sizes, operand.scalar(), options);
  });
}

}  // namespace

std::pair<Tensor, Tensor> as_tensors(ScalarType dtype, const Operand& a, const Operand& b) {
  const Aligned operands(dtype, {a, b});
  return {as_tensor(operands[0], operands[1]), as_tensor(operands[1], operands[0])};
}

Tensor smooth(RealBinaryFunction function, const Gradient& gradient, const Operand& a,
              const Operand& b) {
  const ScalarType dtype = real_type(result_type({a, b}));
  const std::pair<Tensor, Tensor> wide = as_tensors(ir::wide(dtype), a, b);
  const auto compute = [&] { return function(wide.first, wide.second).to(ir::wide(dtype)); };
  return with_gradient(gradient, {wide.first, wide.second}, compute).to(dtype);
}

Tensor polynomial(const Tensor& x, ArrayRef<double> coefficients) {
  Tensor sum = x * coefficients[0] + coefficients[1];
  for (const double coefficient : coefficients.slice(2)) sum = sum * x + coefficient;
  return sum;
}

}  // namespace tarry::core
