// Translates start nodes into what a communicator runs.
#pragma once

#include "backend/communicator.h"

namespace tarry::backend {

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
