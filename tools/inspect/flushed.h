// A plan as one kind of flush ran it: with source lines, reasons, times and figures.
#pragma once

#include "ir/uses.h"
#include "tools/inspect/rank.h"

namespace tarry::inspect {

// Of one run, or summed over several.
struct Figures {
  int64_t flushes = 0;
  int64_t ops = 0;  // Nodes as recorded.
  int64_t kernels = 0;
  int64_t collectives = 0;
  int64_t launches = 0;
  int64_t waits = 0;
  double payload_bytes = 0;
  int64_t peak_bytes = 0;  // Alive at once within a plan, its inputs included.

  bool is_measured = true;  // Otherwise some of these times are predictions.
  double seconds = 0;
  double compute_seconds = 0;
  double comm_seconds = 0;
  double exposed_seconds = 0;  // The compute stream had nothing to do but wait for other ranks.

  // It waited for the host: for the plan, or to hand over a result.
  double idle_seconds() const { return std::max(seconds - compute_seconds - exposed_seconds, 0.0); }
  void add(const Figures& other, int64_t times);
};

Json to_json(const Figures& figures);
Figures figures_of(const ir::Plan& plan, const ir::Timeline& timeline);
Figures figures_of(const Rank& rank, const SteadyStep& step);
// Of all that the rank ran.
Figures totals_of(const Rank& rank);

// By step: the bytes of the values that are alive.
std::vector<int64_t> live_bytes(const ir::Plan& plan);

// The reasons that a graph's passes gave, by the origin of the node that each is about.
class Reasons {
 public:
  explicit Reasons(const ir::Graph& graph);
  std::vector<const ir::Reason*> about(const ir::Node& node) const;

 private:
  std::multimap<ir::NodeId, const ir::Reason*> by_origin_;
};

class Flushed {
 public:
  // The plan must be legal.
  Flushed(const Rank& of, int32_t flush_number);

  const Call& flusher() const { return rank.dump.calls[flush.call]; }
  const Call& call_at(ir::NodeId origin) const { return rank.dump.calls[flush.calls[origin]]; }
  // A collective that is called outside any module takes that of the op which made its operand.
  Call call_of(const ir::Node& node) const;
  // The call that a reason speaks of, if it does. For a wait, and a consumer that was fused, it is
  // the one among that kernel's which reads the result.
  const Call* cause_of(const ir::Reason& reason) const;
  std::string text_of(const ir::Reason& reason) const;

  Figures figures() const;

  const Rank& rank;
  const ir::dump::Flush& flush;
  const ir::dump::Compiled& compiled;
  const ir::Plan& plan;
  const int64_t runs;
  const bool is_measured;
  const ir::Timeline timeline;  // Or else predicted, on the link for which it was planned.

 private:
  ir::NodeId first_reader(const ir::Node& wait, const ir::Node& consumer) const;

  const ir::Uses recorded_uses_;
  std::vector<ir::NodeId> planned_by_origin_;
};

}  // namespace tarry::inspect
