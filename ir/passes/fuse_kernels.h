// Joins pointwise nodes that feed each other into `fused` nodes, which make one pass over memory
// and write only the values that something else needs.
//
// A kernel grows in program order until a node outside it reads one of its values, and it takes
// the place of its last member. So fusing can never make a cycle, not even with the slots' order.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

struct FusionOptions {
  size_t max_instructions = 48;
  // A kernel needs all of its operands at once. Past this many, their bytes are limited too, so
  // that a running total of large temporaries does not keep them all alive.
  size_t free_operands = 6;
  int64_t max_operand_bytes = int64_t{4} << 20;
  // Work that could overlap a collective is put behind its wait only if it is this short.
  size_t max_instructions_behind_wait = 3;
};

void fuse_kernels(Graph& graph, const FusionOptions& options = {});

}  // namespace tarry::ir
