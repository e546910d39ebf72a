// What makes a graph legal.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

// Throws an Error that names the first broken rule:
// - Each value is defined once, before its uses, and each view stays inside its value.
// - Each node's result types are those that its shape rule gives.
// - The results of a start go to one wait and nowhere else, and a wait covers exactly one bucket.
// - Every collective obeys the window rule of slots.h.
void verify(const Graph& graph);

}  // namespace tarry::ir
