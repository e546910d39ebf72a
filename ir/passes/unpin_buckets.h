// Copies tiny outputs out of large flat buckets.
//
// An output keeps its whole block alive. A loss that is averaged along with the gradients, and kept
// for a plot, would otherwise keep every step's gradients too.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

constexpr bool would_pin(int64_t value_bytes, int64_t bucket_bytes) {
  return value_bytes <= 64 && bucket_bytes > 4096;
}

void unpin_buckets(Graph& graph);

}  // namespace tarry::ir
