// The attributes of a `fused_reduce` node: its body, the op that it reduces with, and the dims.
#pragma once

#include "ir/ops/ops.h"

namespace tarry::ir {

// The second attribute indexes both.
inline constexpr const OpDef* kReducers[] = {&ops::sum, &ops::prod, &ops::max, &ops::min};
inline constexpr std::string_view kReducerNames[] = {"sum", "prod", "max", "min"};

inline const OpDef& reducer_in(IntArrayRef attrs) { return *kReducers[attrs[1]]; }
inline IntArrayRef reduced_dims_in(IntArrayRef attrs) { return attrs.slice(2); }

// Whether the op's first attribute indexes Graph::fusions.
inline bool has_body(const OpDef& op) { return &op == &ops::fused || &op == &ops::fused_reduce; }

// The shape over which a body runs, which all of its tensor operands have.
inline std::optional<IntArrayRef> shape_of_tensors(ArrayRef<OperandType> operands) {
  for (const OperandType& operand : operands) {
    if (!operand.is_scalar) return operand.shape;
  }
  return std::nullopt;
}

}  // namespace tarry::ir
