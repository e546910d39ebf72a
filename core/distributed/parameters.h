// What the ways of training in parallel all do with parameters.
#pragma once

#include <tarry/distributed/process_group.h>

#include "core/sharding/sharding.h"
#include "core/tensor/impl.h"

namespace tarry::core {

// This rank's elements of a plain or a distributed tensor, for writing.
Tensor own_elements(const Tensor& tensor);

// Gives the tensor the values of the group's `root`. A graph that has saved it does not notice.
void take_values_of(int root, const Tensor& tensor, distributed::ProcessGroup group);

// Tensors with the same one are tied, as by set_data().
using Origin = std::pair<const Storage*, int64_t>;
inline Origin origin_of(const Tensor& tensor) {
  return {array_of(tensor).storage.get(), array_of(tensor).offset};
}

struct Placing {
  Tensor tensor;
  ShardingPtr sharding;
  // If set, the tensor first takes the values of this group's first rank.
  std::optional<distributed::ProcessGroup> group = {};
};

// Places parameters or buffers anew, with their gradients. Their handles follow, and tied ones stay
// tied, as the first is placed. It goes one by one, so that a model whose initialization is still
// on the tape is never whole. Throws first if tied ones are laid out differently.
void move_parameters(ArrayRef<Placing> placings);

// Whether each is true on any member. It blocks only if some is false on this one.
std::vector<bool> true_anywhere(const std::vector<bool>& flags, distributed::ProcessGroup group);

}  // namespace tarry::core
