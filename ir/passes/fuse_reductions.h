// Folds a pointwise or fused node into the sum, prod, max or min that is its only reader. The
// `fused_reduce` node that results never stores the terms.
//
// It takes the producer's place. So no operand lives longer than it did, and none can have been
// overwritten in place between the two.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

void fuse_reductions(Graph& graph);

}  // namespace tarry::ir
