// Groups a graph's values into regions: pieces of memory, each with one lifetime.
#pragma once

#include "ir/plan.h"
#include "ir/uses.h"

namespace tarry::ir {

struct Region {
  int64_t bytes = 0;
  NodeId first = kNone;  // kNone for an input that nothing reads.
  NodeId last = kNone;
  int32_t input = kNone;
  bool has_output = false;
  std::vector<Block::Tenant> tenants = {};
};

std::vector<Region> find_regions(const Graph& graph, const Uses& uses, const Slots& slots);

}  // namespace tarry::ir
