// A plan, with all that can be prepared for it before it runs. This is what the cache holds.
#pragma once

#include "backend/device.h"
#include "backend/runtime/offer.h"
#include "ir/compile.h"
#include "ir/hash.h"

namespace tarry::backend {

struct Executable {
  // The collectives of one group that go through its rounds: all but exchanges.
  struct GroupSlots {
    int group = 0;
    std::vector<int32_t> slots = {};  // The plan's slot for each entry of the offer.
    Offer offer = {};
  };
  struct SlotPlace {
    int32_t group = ir::kNone;  // A position in `groups`; kNone for an exchange.
    int32_t entry = ir::kNone;
  };

  Executable(const ir::Graph& recorded, ir::Digest digest,
             const ir::CompileOptions& compile_options, Device& target);

  const ir::Graph& graph() const { return plan.graph; }
  const ir::Node& start_of(int32_t slot) const { return plan.start_of(slot); }
  // All that must be equal on every member, the kind of device included.
  std::string descriptor(int32_t slot) const;

  const Device& device;
  const ir::Digest key;  // Of the graph as recorded.
  const ir::CompileOptions options;
  ir::Plan plan;
  std::vector<std::unique_ptr<Kernel>> kernels;  // By node; null unless it computes.
  std::vector<ir::NodeId> checks;                // The nodes that check indices, in order.
  std::vector<GroupSlots> groups;
  std::vector<SlotPlace> places;  // By slot.

  // By value. A start's result counts as the output that its wait makes of it.
  std::vector<int32_t> output_of;
  std::vector<int32_t> input_of;

  // Whether it has just one collective, which is no exchange, and no read could end before it.
  bool has_lone_collective = false;
  int64_t kernel_count = 0;
  int64_t wait_count = 0;
  int64_t bytes_touched = 0;  // By kernels: a rough measure of how long it runs.
};

}  // namespace tarry::backend
