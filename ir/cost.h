// Predicts how a plan would run, from the Link that sizes its buckets.
//
//   Timeline timeline = predict(plan, {link, estimate_kernels(plan.graph, "cpu")});
#pragma once

#include <map>
#include <string_view>

#include "ir/link.h"
#include "ir/plan.h"
#include "ir/timeline.h"

namespace tarry::ir {

struct Costs {
  Link link;
  // By node: what it takes of the compute stream on any link. For a start, that is the ranks'
  // agreement and the queueing. A wait's is not used.
  std::vector<double> node_seconds;
  // Groups to take as having other sizes. What is gathered or reduced keeps its whole size.
  std::map<int, int> group_sizes = {};
};

// By node, and 0 for all but kernels: from its arithmetic and its bytes on a typical "cpu" core or
// "cuda" device. It is good for proportions only.
std::vector<double> estimate_kernels(const Graph& graph, std::string_view device);

// Takes every rank to run the same plan at the same pace, and each comm stream to have a link of
// its own. A launch sends what a ring would, with the latency of a tree.
Timeline predict(const Plan& plan, const Costs& costs);

}  // namespace tarry::ir
