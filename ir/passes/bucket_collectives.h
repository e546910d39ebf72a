// Gathers independent collectives of one class into buckets: one launch, at the last member's
// slot, and one wait.
//
// The pass walks the program with one open bucket per class. A node that needs a result of an open
// bucket is parked until that bucket closes. A collective cannot be parked, since slots keep their
// order, so it closes the buckets that it depends on.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

struct BucketOptions {
  int64_t bucket_bytes = int64_t{1} << 20;  // A larger collective has a bucket to itself.
  // The most that open buckets and parked nodes may keep alive.
  int64_t max_held_bytes = int64_t{32} << 20;
};

void bucket_collectives(Graph& graph, const BucketOptions& options = {});

}  // namespace tarry::ir
