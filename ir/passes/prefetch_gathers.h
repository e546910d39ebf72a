// Proposes to launch each bucket of all-gathers at the slot of the one before it in its group, so
// that a layer's weights arrive while the previous layer computes.
//
// The scheduler alone cannot do this. In a sharded backward pass a reduce-scatter lies between two
// gathers, and its slot, which the second gather's may not pass, comes only after that compute.
//
// A bucket that cannot rise that far rises to its own first slot. Left at its last one, it would
// be split by any peer that does prefetch it, since they would agree on no move at all.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

struct PrefetchOptions {
  int64_t max_early_bytes = int64_t{64} << 20;  // Alive before their time, at any one point.
};

void prefetch_gathers(Graph& graph, const PrefetchOptions& options = {});

}  // namespace tarry::ir
