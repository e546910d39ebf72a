// A graph's collectives as the agreement protocol sees them (docs/agreement.md).
//
// Each collective leaves a slot, and slots never change order. The ranks may settle on launching a
// collective at any slot of its window, so its operands are ready before the window and its wait
// comes after it. That is why a plan never has to be compiled again, whatever its peers propose.
// An early marker extends the windows of its bucket back to itself.
#pragma once

#include <compare>

#include "ir/collective.h"
#include "ir/graph.h"

namespace tarry::ir {

// Only collectives of one class can share a launch.
struct CollectiveClass {
  const OpDef* op = nullptr;
  int group = 0;
  ScalarType dtype = kUInt8;
  Reduction reduction = Reduction::kNone;
  int root = -1;

  auto operator<=>(const CollectiveClass&) const = default;
};

CollectiveClass class_of(const Graph& graph, const Node& start);

// Whether several collectives of this op can share a launch. If the op is kInPlace, they do so as
// one flat buffer; if not, as separate buffers in one call.
bool can_share_launch(const OpDef& op);

// Tensors start at multiples of this in the arena and in flat buckets.
constexpr int64_t padded(int64_t bytes) { return (bytes + 63) / 64 * 64; }

struct Slot {
  NodeId node = kNone;
  int32_t bucket = kNone;
  int32_t want = kNone;  // Always a slot, unlike Proposal::want.
  int32_t window_begin = kNone;
  int32_t window_end = kNone;  // Inclusive.
};

struct Bucket {
  std::vector<int32_t> slots;
  int32_t window_end = kNone;  // The latest of its members'.
  NodeId wait = kNone;
  bool is_flat = false;  // Its members, two or more, lie side by side in one buffer.
  NodeId early = kNone;  // Its marker, if it has one.
  int32_t run = kNone;   // The first slot after its marker.
};

struct Slots {
  // Throws if a proposal refers to a slot or a bucket that is not there.
  explicit Slots(const Graph& graph);

  // The node before which a node's operands must be ready and its results must have memory.
  NodeId ready_point(NodeId node) const {
    if (slot_of[node] == kNone) return node;
    const NodeId early = bucket_of(node).early;
    return early != kNone ? early : slots[slots[slot_of[node]].window_begin].node;
  }

  // The node after which a node has finished with its operands. A collective that works in place
  // hands its operand over to its result at once; any other reads it until its wait.
  NodeId end_of_read(const Graph& graph, NodeId node) const {
    return slot_of[node] == kNone || graph.nodes[node].op->has(kInPlace) ? node
                                                                         : bucket_of(node).wait;
  }
  // Takes a start, a wait or an early marker.
  const Bucket& bucket_of(NodeId node) const { return buckets[bucket_by_node[node]]; }

  std::vector<Slot> slots;
  std::vector<Bucket> buckets;
  std::vector<int32_t> slot_of;  // By node; kNone unless it is a collective.
  std::vector<int32_t> bucket_by_node;

 private:
  void add_marker(NodeId id, int64_t slot, int32_t run);
};

}  // namespace tarry::ir
