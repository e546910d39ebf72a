// What makes a graph, or a plan, legal.
#pragma once

#include "ir/illegal_graph.h"
#include "ir/plan.h"

namespace tarry::ir {

// Throws an IllegalGraph that names the first broken rule:
// - Each value is defined once, before its uses, and each view stays inside its value.
// - Each node's result types are those that its shape rule gives.
// - The results of a start go to one wait and nowhere else, and a wait covers exactly one bucket.
// - Every collective obeys the window rule of slots.h.
void verify(const Graph& graph);

// For a plan whose graph is legal. Throws an Error unless its steps take the nodes in order, and
// each value that a step touches lies within a block that is held at the time.
void verify(const Plan& plan);

}  // namespace tarry::ir
