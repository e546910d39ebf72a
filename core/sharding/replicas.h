// TARRY_CHECK_REPLICAS: finds a tensor that is taken to be the same on several ranks, and is not.
#pragma once

#include <string_view>

#include "core/sharding/sharding.h"

namespace tarry::core {

bool checks_replicas();

// If the setting is on, these compare the plain `piece` with those of the ranks that should hold
// the same, which flushes and blocks. All throw if any differ, calling it `what`.
void check_replicas(const Array& piece, const Sharding& sharding, std::string_view what);
void check_replicas(const Array& whole, const Mesh& mesh, std::string_view what);

}  // namespace tarry::core
