// A whole tensor on one rank, to and from the pieces of a distributed one. `root` is a rank within
// the mesh.
#pragma once

#include "core/sharding/sharding.h"

namespace tarry::core {

// This rank's piece of the root's `whole`. The others' give only its type.
Array scatter_from(int root, const Array& whole, const Sharding& sharding);

// A new, plain array on the root, and one with no storage on the others.
Array gather_to(int root, const Array& array);

}  // namespace tarry::core
