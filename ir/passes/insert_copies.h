// Gives each kInPlace node an operand that it is free to overwrite, by copying where it has none.
//
// The graph is functional, so this is the pass that makes a write in place invisible. It runs last,
// because whether an old value is still needed depends on the order.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

void insert_copies(Graph& graph);

}  // namespace tarry::ir
