// Puts the calls of one group on their streams.
#pragma once

#include <vector>

#include "tests/stand_ins/nccl/call.h"

namespace tarry::stand_in::nccl {

// The caller holds the host lock.
void launch(std::vector<Call> calls);

}  // namespace tarry::stand_in::nccl
