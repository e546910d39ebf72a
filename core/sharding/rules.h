// Sharding rules. As in einsum, a rule labels the dimensions of an op's operands and results, and
// those with one label can be split between ranks together. If a result lacks that label, the
// ranks' results are shares of it.
#pragma once

#include "core/record/record.h"
#include "core/sharding/sharding.h"
#include "ir/op.h"

namespace tarry::core {

using Labels = SmallVector<int32_t, 6>;
// For a dimension that every rank needs all of.
inline constexpr int32_t kWhole = -1;

// A set of operands.
struct OperandSet {
  uint32_t bits = 0;

  bool has(size_t operand) const { return operand < 32 && (bits >> operand & 1) != 0; }
};

struct Rule {
  std::vector<Labels> operands;  // A scalar has none.
  std::vector<Labels> results;
  PartialOp combine = PartialOp::SUM;
  // The op is linear in these operands together, so it can take them as Partial.
  OperandSet linear = {};
  // The operand that is added to the result, and so must count once however that is shared out.
  OperandSet addend = {};
};

// What a rule goes by. The types are those of the whole tensors.
struct RuleCall {
  const ir::OpDef& op;
  ArrayRef<Argument> arguments;
  IntArrayRef attrs;
  ArrayRef<ir::Type> results;
};

using RuleFunction = Rule (*)(const RuleCall& call);

// Null for an op that takes no distributed tensor.
RuleFunction rule_of(const ir::OpDef& op);

}  // namespace tarry::core
