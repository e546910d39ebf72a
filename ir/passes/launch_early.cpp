#include "ir/passes/launch_early.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/ops/ops.h"
#include "ir/passes/memory_budget.h"

namespace tarry::ir {
namespace {

struct Candidate {
  const Bucket* bucket = nullptr;
  NodeId first = kNone;  // The node of its first slot.
  NodeId ready = kNone;  // The last node of any weight that it depends on.
  int64_t bytes = 0;
};

// Buckets in the order of their slots, all of which are ready before the first slot.
struct Run {
  std::vector<Candidate> members;
  NodeId ready = kNone;  // The latest of its members'.
  int32_t stretch = kNone;
  int64_t overtaking_bytes = 0;

  NodeId first() const { return members.front().first; }
};

// All-gathers are left out: they are ready from the start, and prefetching paces them.
bool may_launch_early(const Node& start) {
  return can_share_launch(*start.op) && !start.is(ops::all_gather);
}

// Scaling or casting a gradient is recorded inside the loop, but could as well be done sooner.
bool is_light(const Node& node) {
  return node.op->kind == OpKind::kPointwise || node.is(ops::fused);
}

int64_t peak_bytes(const Graph& graph) {
  return MemoryBudget(graph, Uses(graph), Slots(graph), 0).peak_in_order();
}

class RunFinder {
 public:
  RunFinder(const Graph& graph, const Slots& slots)
      : graph_(graph), slots_(slots), ready_(graph.values.size(), kNone) {}

  std::vector<Run> run() && {
    for (NodeId id = 0; id < graph_.node_count(); ++id) visit(id);
    for (const Bucket& bucket : slots_.buckets) {
      const int32_t stretch = stretches_[bucket.slots.front()];
      if (stretch != kNone && stretch == stretches_[bucket.slots.back()]) add(bucket, stretch);
    }
    return std::move(runs_);
  }

 private:
  void visit(NodeId id) {
    const Node& node = graph_.nodes[id];
    NodeId ready = is_light(node) ? operands_ready(node) : id;
    if (node.is(ops::wait)) ready = slots_.slots[slots_.bucket_of(id).window_end].node;
    for (const ValueId result : node.results) ready_[result] = ready;

    if (node.is(ops::fence)) group_ = kNone;
    if (!node.is_collective()) return;
    const int group = may_launch_early(node) ? class_of(graph_, node).group : kNone;
    if (std::exchange(group_, group) != group) ++stretch_;
    stretches_.push_back(group == kNone ? kNone : stretch_);
  }

  NodeId operands_ready(const Node& node) const {
    NodeId ready = kNone;
    for_each_value_read(node, [&](ValueId value) { ready = std::max(ready, ready_[value]); });
    return ready;
  }

  // A bucket joins the runs that it would overtake, so runs are as short as they can be.
  void add(const Bucket& bucket, int32_t stretch) {
    Candidate candidate{&bucket, slots_.slots[bucket.slots.front()].node};
    for (const int32_t slot : bucket.slots) {
      const Node& start = graph_.nodes[slots_.slots[slot].node];
      candidate.ready = std::max(candidate.ready, operands_ready(start));
      candidate.bytes += graph_.values[start.operands[0].value].bytes();
    }
    runs_.push_back({{candidate}, candidate.ready, stretch});
    bool overtakes = false;
    while (runs_.size() > 1) {
      const Run& last = runs_.back();
      Run& previous = runs_[runs_.size() - 2];
      if (previous.stretch != stretch || previous.ready <= candidate.ready) break;
      if (std::max(previous.ready, last.ready) >= previous.first()) break;
      previous.members.insert(previous.members.end(), last.members.begin(), last.members.end());
      previous.ready = std::max(previous.ready, last.ready);
      previous.overtaking_bytes += last.overtaking_bytes;
      runs_.pop_back();
      overtakes = true;
    }
    if (overtakes) runs_.back().overtaking_bytes += candidate.bytes;
  }

  const Graph& graph_;
  const Slots& slots_;
  std::vector<NodeId> ready_;  // By value.
  // By slot. A stretch is consecutive slots of one group, with no fence among them.
  std::vector<int32_t> stretches_;
  int32_t stretch_ = 0;
  int group_ = kNone;
  std::vector<Run> runs_;
};

// Gives a copy of the graph with markers for the runs.
class Marker {
 public:
  Marker(const Graph& graph, const Slots& slots)
      : graph_(graph), uses_(graph), slots_(slots), places_(graph.nodes.size()) {
    std::iota(places_.begin(), places_.end(), 0);
  }

  Graph run(std::vector<Run>& runs) && {
    for (Run& run : runs) {
      const NodeId first = run.first();
      std::ranges::stable_sort(run.members, {}, &Candidate::ready);
      for (const Candidate& member : run.members) mark(*member.bucket, first);
    }
    move_ahead(graph_, places_);
    return std::move(graph_);
  }

 private:
  void mark(const Bucket& bucket, NodeId place) {
    for (const int32_t slot : bucket.slots) hoist_inputs(slots_.slots[slot].node, place);
    const NodeId origin = graph_.nodes[slots_.slots[bucket.slots.front()].node].origin;
    graph_.nodes.push_back({&ops::early, {}, {}, {bucket.slots.front()}, origin});
    graph_.reasons.push_back({origin, "launches early: its run is ready out of order"});
    places_.push_back(place);
  }

  // Only light nodes and waits lie between `place` and the start.
  void hoist_inputs(NodeId start, NodeId place) {
    for (std::vector<NodeId> left{start}; !left.empty();) {
      const NodeId id = left.back();
      left.pop_back();
      for_each_value_read(graph_.nodes[id], [&](ValueId value) {
        const NodeId producer = uses_.producer(value);
        if (producer == kNone || places_[producer] <= place) return;
        places_[producer] = place;
        left.push_back(producer);
      });
    }
  }

  Graph graph_;
  const Uses uses_;
  const Slots& slots_;
  std::vector<NodeId> places_;
};

}  // namespace

void launch_early(Graph& graph, const EarlyOptions& options) {
  if (std::ranges::count_if(graph.nodes, &Node::is_collective) < 2) return;
  const Slots slots(graph);
  std::vector<Run> runs = RunFinder(graph, slots).run();
  std::erase_if(runs, [&](const Run& run) {
    return run.members.size() == 1 || run.overtaking_bytes < options.min_overtaking_bytes;
  });
  if (runs.empty()) return;

  const NodeId origin = graph.nodes[runs.front().first()].origin;
  Graph marked = Marker(graph, slots).run(runs);
  if (peak_bytes(marked) <= peak_bytes(graph) + options.allowance_bytes) {
    graph = std::move(marked);
  } else {
    graph.reasons.push_back({origin, "does not launch early: it would take too much memory"});
  }
}

}  // namespace tarry::ir
