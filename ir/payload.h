// What the start of a collective moves.
#pragma once

#include <string>

#include "ir/graph.h"

namespace tarry::ir {

Type operand_type(const Graph& graph, const Operand& operand);

// One rank's share. For an all_to_all, whose shares differ, one row.
Type piece_of(const Graph& graph, const Node& start);

// What ranks must agree on, such as "reduce(f32[2, 3], sum, root 0)".
std::string descriptor_of(const Graph& graph, const Node& start);

// The larger of what goes in and what comes out.
int64_t payload_bytes(const Graph& graph, const Node& start);

}  // namespace tarry::ir
