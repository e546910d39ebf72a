#include "backend/runtime/fault_tracker.h"

#include <fmt/core.h>

#include "backend/user_op.h"
#include "ir/ops/ops.h"

namespace tarry::backend {

FaultTracker::FaultTracker(const Executable& executable, Progress& progress,
                           std::vector<OutcomePtr> inputs, std::vector<Call> calls)
    : executable_(executable),
      progress_(progress),
      inputs_(std::move(inputs)),
      calls_(std::move(calls)),
      bad_indices_(executable.checks.size()) {}

void FaultTracker::flag(const ir::Node& node, const FaultPtr& fault) {
  const std::lock_guard lock(mutex_);
  for (const ir::ValueId result : node.results) mark(result, fault);
}

void FaultTracker::catch_up(ir::NodeId end) {
  const std::lock_guard lock(mutex_);
  if (const auto reason = executable_.device.failure(); reason && !lost_) {
    lost_ = progress_.add_fault(*reason);
  }
  const std::vector<ir::NodeId>& checks = executable_.checks;
  while (next_node_ < end) {
    const ir::NodeId check = next_check_ < checks.size() ? checks[next_check_] : end;
    if (!progress_.has_seen_fault()) next_node_ = std::min(check, end - 1);
    const ir::Node& node = executable_.graph().nodes[next_node_];
    if (progress_.has_seen_fault()) propagate(node);
    if (next_node_++ == check) check_index(node, bad_indices_[next_check_++]);
  }
}

FaultPtr FaultTracker::fault_of(ir::ValueId value) {
  if (!progress_.has_seen_fault()) return nullptr;
  const std::lock_guard lock(mutex_);
  return lookup({value});
}

void FaultTracker::check_index(const ir::Node& node, const BadIndex& bad) {
  if (!bad.found) return;
  const UserOp* user_op = UserOp::of(*node.op);
  const std::string trouble =
      user_op != nullptr ? fmt::format("its kernel failed for the call at {}: {}", line_of(node),
                                       user_op->take_error(bad.index))
                         : fmt::format("index {} is out of range for size {}, in the call at {}",
                                       bad.index, bad.size, line_of(node));
  // An index made from flagged values is not a second error.
  if (lookup({node.results[0]})) return;
  const FaultPtr fault = progress_.add_fault(fmt::format("[{}] {}", name_of(node), trouble));
  for (const ir::ValueId result : node.results) mark(result, fault);
}

void FaultTracker::propagate(const ir::Node& node) {
  if (node.is_collective()) return;  // A flagged operand fails its launch, which flags the results.
  if (node.is(ir::ops::fused)) return propagate_through_body(node);
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const FaultPtr fault = lookup(node.operands[i]);
    if (node.is(ir::ops::wait)) {
      mark(node.results[i], fault);
    } else {
      for (const ir::ValueId result : node.results) mark(result, fault);
    }
  }
}

// Sharing a kernel must not make one result depend on another's operands.
void FaultTracker::propagate_through_body(const ir::Node& node) {
  const ir::Fusion& body = executable_.graph().fusions[node.attrs[0]];
  std::vector<FaultPtr> registers;
  for (const ir::Operand& operand : node.operands) registers.push_back(lookup(operand));
  for (const ir::Fusion::Instruction& instruction : body.instructions) {
    FaultPtr fault;
    for (const int32_t argument : instruction.arguments) {
      if (argument != ir::kNone && !fault) fault = registers[argument];
    }
    registers.push_back(fault);
  }
  for (size_t i = 0; i < node.results.size(); ++i)
    mark(node.results[i], registers[body.results[i]]);
}

FaultPtr FaultTracker::lookup(const ir::Operand& operand) const {
  if (operand.is_scalar()) return nullptr;
  if (lost_) return lost_;
  const int32_t input = executable_.input_of[operand.value];
  if (input != ir::kNone) return progress_.fault_of(*inputs_[input]);
  return faults_.empty() ? nullptr : faults_[operand.value];
}

void FaultTracker::mark(ir::ValueId value, const FaultPtr& fault) {
  if (!fault) return;
  faults_.resize(executable_.graph().values.size());
  if (!faults_[value]) faults_[value] = fault;
}

}  // namespace tarry::backend
