// Orders the nodes so that collectives start early and their waits come late.
//
// Of the nodes that are ready, the first of these goes next:
//   1. the next slot or marker;
//   2. compute: what the host is about to read, then what feeds the earliest slot, then the rest;
//   3. a slot that prefetches, once the all-gather two buckets back has been waited for;
//   4. the wait with a consumer that the earliest launches free, and of those the one needed
//   soonest.
// A slot that the host's read does not need comes after that value. Memory overrules all of this:
// a node that MemoryBudget refuses gives way to the first one left in program order.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

struct ScheduleOptions {
  int64_t allowance_bytes = int64_t{32} << 20;  // Over the peak of the order that it is given.
};

void schedule(Graph& graph, const ScheduleOptions& options = {});

}  // namespace tarry::ir
