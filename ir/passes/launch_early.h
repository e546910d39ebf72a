// Lets buckets launch in the order in which they become ready, where that is not the order of their
// slots.
//
// `backward(); for p: all_reduce(p.grad)` records first the gradient that is ready last. Slots keep
// their order, so nothing could launch until the backward pass is over. This pass finds such a run
// of buckets, and puts an `early` marker for each before the run's first slot, in order of
// readiness. The scheduler then draws each marker up to the compute that feeds it.
//
// A bucket launches at its marker only if all members list the same buckets in the same order.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

struct EarlyOptions {
  // A list that peers refuse costs the overlap that the slots would have had, so it must promise
  // at least this much.
  int64_t min_overtaking_bytes = 0;
  int64_t allowance_bytes = int64_t{16} << 20;  // Over the peak of the order that it is given.
};

void launch_early(Graph& graph, const EarlyOptions& options = {});

}  // namespace tarry::ir
