// Works out which values of one run depend on something that went wrong.
//
// Kernels carry on past a bad index, and never check their inputs for faults. Instead this follows
// the graph behind them, and only once the process has seen a fault, so a healthy run pays nothing.
#pragma once

#include "backend/runtime/executable.h"
#include "backend/runtime/progress.h"
#include "backend/source_line.h"

namespace tarry::backend {

// Any thread may call it.
class FaultTracker {
 public:
  FaultTracker(const Executable& executable, Progress& progress, std::vector<OutcomePtr> inputs,
               std::vector<Call> calls);

  // Where the kernel of the executable's check number `check` reports.
  BadIndex* bad_index(size_t check) { return &bad_indices_[check]; }
  // Flags the results of a node that could not run.
  void flag(const ir::Node& node, const FaultPtr& fault);

  // The nodes before `end` must have finished.
  void catch_up(ir::NodeId end);
  // The value's producer must have been caught up with.
  FaultPtr fault_of(ir::ValueId value);

  // The user's call that recorded the node.
  CallSite site_of(const ir::Node& node) const { return calls_[node.origin].site; }
  std::string line_of(const ir::Node& node) const { return source_line(site_of(node)); }
  std::string_view name_of(const ir::Node& node) const {
    return calls_[node.origin].name != nullptr ? calls_[node.origin].name : node.op->name;
  }

 private:
  void check_index(const ir::Node& node, const BadIndex& bad);
  void propagate(const ir::Node& node);
  void propagate_through_body(const ir::Node& node);
  FaultPtr lookup(const ir::Operand& operand) const;
  void mark(ir::ValueId value, const FaultPtr& fault);

  const Executable& executable_;
  Progress& progress_;
  const std::vector<OutcomePtr> inputs_;
  const std::vector<Call> calls_;  // By origin.
  std::vector<BadIndex> bad_indices_;

  std::mutex mutex_;
  FaultPtr lost_;                 // The device has failed, and every value with it.
  std::vector<FaultPtr> faults_;  // By value; empty until there is one.
  ir::NodeId next_node_ = 0;
  size_t next_check_ = 0;
};

}  // namespace tarry::backend
