// Gradients of distributed tensors.
//
// A gradient is right however it is placed, so formulas pay no heed to that. It is moved only where
// the user gets to see it, and that is as late as can be: after its shares have been added up.
#pragma once

#include "core/sharding/sharding.h"
#include "core/tensor/impl.h"
#include "ir/collective.h"

namespace tarry::core {

// That of the array, with Replicate for Partial. Null for a plain one.
ShardingPtr gradient_sharding(const Array& array);

// A tensor with the same value and a history, under `sharding`, or plain if that is null.
Tensor redistributed(const Tensor& tensor, const ShardingPtr& sharding, ir::Why why);

// The same, but the gradient itself if it is placed so already.
Tensor placed_gradient(const Tensor& gradient, const ShardingPtr& sharding);

// Replaces `tensor`, which has the sizes of `model`, if it is not placed as the model's gradient.
void place_like(const Tensor& model, Tensor& tensor);

}  // namespace tarry::core
