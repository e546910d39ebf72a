#include "ir/passes/schedule.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <set>
#include <utility>

#include "ir/ops/ops.h"
#include "ir/passes/memory_budget.h"

namespace tarry::ir {
namespace {

constexpr int32_t kNever = std::numeric_limits<int32_t>::max();

// The smallest goes first.
struct Priority {
  bool can_follow_read = true;
  NodeId feeds_slot = kNever;    // The earliest slot that depends on the node.
  NodeId usable_after = kNever;  // For a wait: the launch after which a consumer could run.
  NodeId turn = kNever;          // Its place in program order; for a wait, its first consumer's.
  NodeId node = kNone;

  auto operator<=>(const Priority&) const = default;
};

using ReadyQueue = std::priority_queue<Priority, std::vector<Priority>, std::greater<>>;

// Markers keep their place among the slots, so that no bucket comes to span a fence, and no slot
// comes between an early marker and its run.
bool is_slot(const Node& node) {
  return node.is_collective() || node.is(ops::fence) || node.is(ops::early);
}

class Scheduler {
 public:
  Scheduler(Graph& graph, const ScheduleOptions& options)
      : graph_(graph),
        uses_(graph),
        slots_(graph),
        budget_(graph, uses_, slots_, options.allowance_bytes),
        successors_(graph.nodes.size()),
        blockers_(graph.nodes.size(), 0),
        priorities_(graph.nodes.size()),
        gates_(graph.nodes.size(), kNone),
        done_(graph.nodes.size()) {}

  void run() {
    add_edges();
    find_priorities();
    find_gates();
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      if (blockers_[id] == 0) make_ready(id);
    }
    for (NodeId first_left = 0; first_left < graph_.node_count();) {
      NodeId next = choose();
      const bool is_forced = !budget_.try_run(next);
      if (is_forced) budget_.try_run(next = first_left);
      if (graph_.nodes[next].is(ops::wait)) explain_wait(next, is_forced);
      emit(next);
      while (first_left < graph_.node_count() && done_[first_left]) ++first_left;
    }
    reorder(graph_, order_);
  }

 private:
  // Every edge points forward in program order.
  void add_edge(NodeId from, NodeId to) {
    if (from == kNone || from == to) return;
    successors_[from].push_back(to);
    ++blockers_[to];
  }

  void add_edges() {
    NodeId previous_slot = kNone;
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      const Node& node = graph_.nodes[id];
      for_each_value_read(
          node, [&](ValueId value) { add_edge(uses_.producer(value), slots_.ready_point(id)); });
      if (is_slot(node)) {
        add_edge(std::exchange(previous_slot, id), id);
      } else if (const ValueId base = uses_.consumed_by(graph_, id); base != kNone) {
        // Passing a reader of the old value would cost a copy of all of it.
        for (const NodeId reader : uses_.readers(base)) add_edge(reader, id);
      }
    }
    for (const Bucket& bucket : slots_.buckets) {
      add_edge(slots_.slots[bucket.window_end].node, bucket.wait);
    }
  }

  // The last node that the host's read needs. A collective's result is published by its launch, so
  // for that it is the end of the window, and not the wait.
  NodeId find_read_node() const {
    if (graph_.read == kNone) return kNone;
    const NodeId producer = uses_.producer(graph_.read);
    if (!graph_.nodes[producer].is(ops::wait)) return producer;
    return slots_.slots[slots_.bucket_of(producer).window_end].node;
  }

  NodeId launch_of(const Bucket& bucket) const {
    return bucket.early != kNone ? bucket.early
                                 : slots_.slots[slots_.slots[bucket.slots[0]].want].node;
  }

  // For each node, the last launch that it has to wait for.
  std::vector<NodeId> last_launches() const {
    std::vector<NodeId> last(graph_.nodes.size(), kNone);
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      if (graph_.nodes[id].is(ops::wait)) {
        last[id] = std::max(last[id], launch_of(slots_.bucket_of(id)));
      }
      for (const NodeId next : successors_[id]) last[next] = std::max(last[next], last[id]);
    }
    return last;
  }

  void find_priorities() {
    const std::vector<NodeId> last_launch = last_launches();
    read_node_ = find_read_node();
    for (NodeId id = graph_.node_count(); id-- > 0;) {
      const bool is_wait = graph_.nodes[id].is(ops::wait);
      Priority& priority = priorities_[id];
      priority = {.can_follow_read = id != read_node_,
                  .feeds_slot = is_slot(graph_.nodes[id]) ? id : kNever,
                  .turn = is_wait ? kNever : id,
                  .node = id};
      for (const NodeId successor : successors_[id]) {
        priority.can_follow_read &= priorities_[successor].can_follow_read;
        priority.feeds_slot = std::min(priority.feeds_slot, priorities_[successor].feeds_slot);
        priority.turn = std::min(priority.turn, successor);
        // To wait first for the bucket that was launched last would be to wait for them all.
        if (is_wait)
          priority.usable_after = std::min(priority.usable_after, last_launch[successor]);
      }
    }
  }

  // Bucket k is launched at the slot of bucket k - 1. Were that slot taken as soon as it is ready,
  // all gathers would start at once, so it is held until bucket k - 2 has been consumed.
  void find_gates() {
    const auto host_of = [&](const Slot& slot) -> const Slot* {
      const Slot& host = slots_.slots[slot.want];
      return host.bucket != slot.bucket ? &host : nullptr;
    };
    for (const Slot& slot : slots_.slots) {
      const Slot* previous = host_of(slot);
      const Slot* before_that = previous != nullptr ? host_of(*previous) : nullptr;
      if (before_that == nullptr) continue;
      const NodeId wait = slots_.buckets[before_that->bucket].wait;
      if (!successors_[wait].empty()) gates_[previous->node] = wait;
    }
  }

  void make_ready(NodeId id) {
    if (is_slot(graph_.nodes[id])) {
      next_slot_ = id;
    } else {
      (graph_.nodes[id].is(ops::wait) ? waits_ : compute_).push(priorities_[id]);
    }
  }

  // Nodes that memory forced out of turn are still queued, and are dropped here.
  NodeId best_of(ReadyQueue& queue) const {
    while (!queue.empty() && done_[queue.top().node]) queue.pop();
    return queue.empty() ? kNone : queue.top().node;
  }

  NodeId choose() {
    const bool read_is_due = read_node_ != kNone && !done_[read_node_];
    const bool slot_may_go =
        next_slot_ != kNone && !(read_is_due && priorities_[next_slot_].can_follow_read);
    if (slot_may_go && gates_[next_slot_] == kNone) return next_slot_;
    if (const NodeId compute = best_of(compute_); compute != kNone) return compute;
    if (slot_may_go && done_[gates_[next_slot_]]) return next_slot_;
    const NodeId wait = best_of(waits_);
    return wait != kNone ? wait : next_slot_;
  }

  // A copy out of the bucket has its collective's origin, and is not what the user would look for.
  NodeId first_consumer(NodeId wait) const {
    std::set<NodeId> members;
    for (const int32_t slot : slots_.bucket_of(wait).slots) {
      members.insert(graph_.nodes[slots_.slots[slot].node].origin);
    }
    return std::ranges::min(successors_[wait], {}, [&](NodeId id) {
      return std::pair(members.contains(graph_.nodes[id].origin), id);
    });
  }

  void explain_wait(NodeId id, bool is_forced) {
    Reason reason{graph_.nodes[id].origin, "stays pending: nothing in this plan needs it"};
    if (is_forced) {
      reason.text = "waits here: more overlap would take too much memory";
    } else if (!successors_[id].empty()) {
      reason.text = "waits here: no other work is ready, and its first consumer is";
      reason.cause = graph_.nodes[first_consumer(id)].origin;
    }
    graph_.reasons.push_back(reason);
  }

  void emit(NodeId id) {
    done_[id] = true;
    order_.push_back(id);
    if (id == next_slot_) next_slot_ = kNone;
    for (const NodeId successor : successors_[id]) {
      if (--blockers_[successor] == 0) make_ready(successor);
    }
  }

  Graph& graph_;
  const Uses uses_;
  const Slots slots_;
  MemoryBudget budget_;

  // By node.
  std::vector<SmallVector<NodeId, 4>> successors_;
  std::vector<int32_t> blockers_;
  std::vector<Priority> priorities_;
  std::vector<NodeId> gates_;  // For a slot that prefetches, the wait that holds it back.
  std::vector<bool> done_;

  NodeId read_node_ = kNone;
  NodeId next_slot_ = kNone;  // Slots form a chain, so at most one is ready.
  ReadyQueue compute_;
  ReadyQueue waits_;
  std::vector<NodeId> order_;
};

}  // namespace

void schedule(Graph& graph, const ScheduleOptions& options) {
  const auto is_collective = [](const Node& node) { return node.is_collective(); };
  if (std::any_of(graph.nodes.begin(), graph.nodes.end(), is_collective)) {
    Scheduler(graph, options).run();
  }
}

}  // namespace tarry::ir
