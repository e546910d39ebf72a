// A compiled graph: the steps to take, and where each value lives.
#pragma once

#include "ir/slots.h"

namespace tarry::ir {

// One allocation. Values that are never alive together, or that overwrite each other, share bytes.
struct Block {
  enum class Kind : uint8_t {
    kInput,   // An input's own memory.
    kPooled,  // May outlive the plan: outputs, their buckets, and buffers still in flight. Also the
              // very large.
    kArena,   // All other temporaries.
  };
  struct Tenant {
    ValueId value = kNone;
    int64_t offset = 0;
  };

  Kind kind = Kind::kPooled;
  int64_t bytes = 0;
  int32_t input = kNone;  // For kInput, a position in Graph::inputs.
  std::vector<Tenant> tenants = {};
};

// Kernels run on the compute stream and collectives on their group's comm stream. The only edges
// between the two are kSlot, kEarly and kWait steps.
struct Step {
  enum class Kind : uint8_t {
    kKernel,
    // Whatever the ranks agree to launch here waits for all earlier steps of the compute stream.
    kSlot,
    // Likewise for one bucket, if the ranks agree to launch it ahead of its slots.
    kEarly,
    // The compute stream waits for the launches of one bucket.
    kWait,
    // A wait that no step follows. It stays pending on its buffers, for a later plan to honour.
    kPendingWait,
    // Tells the host that the outputs computed up to `node` are ready. (An output of a collective
    // is ready when its launch finishes.)
    kPublish,
  };

  Kind kind = Kind::kKernel;
  NodeId node = kNone;
  SmallVector<int32_t, 2> acquire = {};  // The blocks first needed here.
  SmallVector<int32_t, 2> release = {};  // The blocks last needed here.
  SmallVector<int32_t, 2> publish = {};  // For kPublish, positions in Graph::outputs.
};

struct Plan {
  Graph graph;
  Slots slots;
  std::vector<Block> blocks;
  std::vector<Step> steps;

  const Node& start_of(int32_t slot) const { return graph.nodes[slots.slots[slot].node]; }
};

}  // namespace tarry::ir
