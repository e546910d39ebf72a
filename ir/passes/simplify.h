// Removes work that changes no result: copies of whole values, constants that a scalar can stand
// for, repeats of a recent node, and nodes that nothing needs.
//
// Collectives and index checks are effects, and always stay. No rule looks at a scalar's value, so
// x * 1 is left alone: the next run may multiply by something else.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

void simplify(Graph& graph);

}  // namespace tarry::ir
