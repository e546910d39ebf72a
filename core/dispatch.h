// The one point that every primitive passes: autograd, then sharding, then record.
//
//   Tensor y = dispatch(ir::ops::cumsum, {x}, {dim});
#pragma once

#include "core/tensor/impl.h"
#include "ir/ops/ops.h"

namespace tarry::core {

// A tensor, which it borrows, or a number.
class Operand {
 public:
  Operand() = default;
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(const Scalar& number) : scalar_(number) {}
  template <typename Number>
  requires std::is_arithmetic_v<Number> Operand(Number number) : scalar_(number) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  const Scalar& scalar() const { return scalar_; }
  ScalarType dtype() const { return is_tensor() ? array_of(*tensor_).dtype() : scalar_.type(); }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar scalar_;
};

using Operands = ArrayRef<Operand>;

// Applies a primitive to operands that already fit its shape rule: nothing is broadcast or
// converted here. `declared` is as in ir::OpCall. The result of a pointwise op has its dimensions
// in its operands' memory order, as in LibTorch; any other is contiguous.
Tensor dispatch(const ir::OpDef& op, Operands operands, IntArrayRef attrs = {},
                ArrayRef<ir::Type> declared = {});
// A shortcut for arithmetic on reals that needs no promotion or broadcast: see are_alike(). For any
// other call it does nothing, and gives an undefined tensor.
Tensor dispatch_if_alike(const ir::OpDef& op, Operands operands);
// For a primitive whose operands are all numbers. The device must have been opened.
Tensor generate(const ir::OpDef& op, Operands numbers, IntArrayRef sizes, TensorOptions options);
// For primitives with several results, of which only the first can be differentiated.
std::vector<Tensor> dispatch_many(const ir::OpDef& op, Operands operands, IntArrayRef attrs = {});

}  // namespace tarry::core
