// An optimizer in a distributed checkpoint. Its tensors are saved as any others, and the rest as
// its usual archive, in which a name stands for each. So it works for users' optimizers too.
#pragma once

#include <tarry/optim/optimizer.h>

#include "core/serialize/contents.h"

namespace tarry::core::checkpoint {

// Adds the optimizer's tensors to `tensors`, under names that begin with "optimizer/".
Archive split_optimizer(const optim::Optimizer& optimizer, serialize::StateDict& tensors);

// `parameter` is the one whose state it is, or undefined.
using TensorReader = std::function<Tensor(const std::string& name, const Tensor& parameter)>;

// The archive that `optimizer` can load.
std::shared_ptr<Archive> join_optimizer(const Archive& skeleton, const optim::Optimizer& optimizer,
                                        const TensorReader& read);

}  // namespace tarry::core::checkpoint
