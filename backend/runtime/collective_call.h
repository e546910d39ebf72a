// Translates start nodes into what the ranks compare and what a communicator runs.
#pragma once

#include "backend/communicator.h"

namespace tarry::backend {

// What a collective does, such as "reduce(f32[2, 3], sum, root 0)".
std::string descriptor_of(const ir::Graph& graph, const ir::Node& start);

// One launch for `starts`, which follow each other in one bucket.
CollectiveCall make_call(const ir::Graph& graph, const Frame& frame,
                         const std::vector<const ir::Node*>& starts);

struct Traffic {
  int64_t sent = 0;
  int64_t received = 0;
};

// The bytes of payload that leave and reach `rank`, a rank within the group, as Stats counts them.
Traffic traffic_of(const ir::Graph& graph, const ir::Node& start, int rank);

}  // namespace tarry::backend
