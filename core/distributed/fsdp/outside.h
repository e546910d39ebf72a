// Fully sharded parameters that are used outside their module, as by a tied head or a penalty.
//
// Elsewhere a plain tensor counts as replicated, but under data parallelism each rank has its own.
// So where the two meet, the one that comes from parameters is gathered as the forward pass would
// gather it, and the ranks' gradients of it are averaged.
#pragma once

#include <span>

#include "core/record/record.h"
#include "core/sharding/sharding.h"
#include "core/tensor/impl.h"

namespace tarry::core {

// Whether `array` comes from such parameters, and `other` may differ between their ranks.
inline bool must_unshard(const Array& array, const Array& other) {
  const Mesh* mesh = data_mesh_of(array);
  if (mesh == nullptr) return false;
  return !is_distributed(other) || !other.storage->distributed->sharding->mesh->contains(*mesh);
}

// Whether that holds of any two.
inline bool any_must_unshard(ArrayRef<Argument> arguments) {
  for (const Argument& one : arguments) {
    if (one.array == nullptr || data_mesh_of(*one.array) == nullptr) continue;
    for (const Argument& other : arguments) {
      if (other.array != nullptr && must_unshard(*one.array, *other.array)) return true;
    }
  }
  return false;
}

// If so, it replaces each that comes from parameters by a plain one. Some may be undefined.
void unshard_where_needed(std::span<Tensor> tensors);

// The whole of one that must be unsharded.
Tensor unsharded(const Tensor& tensor);

// Throws if writing `value` would mix up the ranks' own gradients of it.
void check_not_own_data(const Tensor& target, const Tensor& value);

}  // namespace tarry::core
