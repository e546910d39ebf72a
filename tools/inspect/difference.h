// Why two graphs cannot share a plan.
#pragma once

#include <optional>
#include <string>

#include "ir/graph.h"

namespace tarry::inspect {

struct Difference {
  ir::NodeId node;   // The one concerned, in `after`; kNone if there is none.
  std::string text;  // "operand 0 is f32[8, 32], not f32[8, 16]"
};

// The first, in the order of their nodes.
std::optional<Difference> first_difference(const ir::Graph& before, const ir::Graph& after);

// A node with types in place of the numbers of values, which any earlier change would shift.
std::string signature_of(const ir::Graph& graph, const ir::Node& node);

}  // namespace tarry::inspect
