// From one sharding of a tensor to another, a placement at a time.
#pragma once

#include "core/sharding/sharding.h"
#include "ir/collective.h"

namespace tarry::core {

// Takes this rank's piece under `from`, and gives it under `to`, which has the same mesh and sizes.
// Either may be any view, and the result may view `piece`.
Array reshard(Array piece, const Sharding& from, const Sharding& to, ir::Why why);

// Whether that way some shards become whole on several ranks.
bool gathers(const Sharding& from, const Sharding& to);

// The bytes that a rank sends to change one placement among `ranks`, per byte that they have
// between them.
double traffic_of(const Split& from, const Split& to, int64_t ranks);

}  // namespace tarry::core
