// Who defines and who reads each value. It describes the graph as it was when this was made.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

class Uses {
 public:
  explicit Uses(const Graph& graph);

  // kNone for an input.
  NodeId producer(ValueId value) const { return producers_[value]; }
  // In order, once for each operand that reads the value.
  ArrayRef<NodeId> readers(ValueId value) const {
    return {readers_.data() + starts_[value], starts_[value + 1] - starts_[value]};
  }
  NodeId last_reader(ValueId value) const {
    return readers(value).empty() ? kNone : readers(value).back();
  }
  bool is_output(ValueId value) const { return roles_[value] == Role::kOutput; }
  // Whether the value's memory must keep it to the end: an output, or an input not donated.
  bool is_kept(ValueId value) const { return roles_[value] != Role::kExpendable; }

  // The value that a kInPlace node is the last to need, and so could overwrite; otherwise kNone.
  ValueId consumed_by(const Graph& graph, NodeId id) const {
    if (!graph.nodes[id].op->has(kInPlace)) return kNone;
    const ValueId base = graph.nodes[id].operands[0].value;
    return !is_kept(base) && last_reader(base) == id ? base : kNone;
  }

 private:
  enum class Role : uint8_t { kExpendable, kOutput, kBorrowedInput };

  std::vector<NodeId> producers_;
  std::vector<Role> roles_;
  std::vector<size_t> starts_;
  std::vector<NodeId> readers_;
};

// Calls `visit` with the value of each tensor operand.
template <typename Visit>
void for_each_value_read(const Node& node, Visit visit) {
  for (const Operand& operand : node.operands) {
    if (!operand.is_scalar()) visit(operand.value);
  }
}

}  // namespace tarry::ir
