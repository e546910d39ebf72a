// Makes a temporary that needs no tensor, such as random weights, only just before its first use.
//
// A program initializes a whole model and then shards it. In that order the whole would be alive.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

void sink_generators(Graph& graph);

}  // namespace tarry::ir
