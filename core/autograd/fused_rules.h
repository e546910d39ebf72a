// The gradients of the ops that have backward kernels. Those kernels have no gradients themselves,
// so a pass that builds a graph composes the same values from ops that do.
#pragma once

#include "core/autograd/gradient.h"

namespace tarry::core {

// Each gives those of the first three operands.
std::vector<Tensor> attention_gradients(Context& c);
std::vector<Tensor> layer_norm_gradients(Context& c);

Tensor cross_entropy_logits(Context& c);

}  // namespace tarry::core
