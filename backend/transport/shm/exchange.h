// Sends and receives, through a pipe for each ordered pair of members.
#pragma once

#include <vector>

#include "backend/communicator.h"
#include "backend/transport/shm/group.h"

namespace tarry::backend::shm {

// Returns when every receive is complete, and every send has met its receive and left its buffer.
void run_exchange(const Group& group, const std::vector<Transfer>& transfers);

}  // namespace tarry::backend::shm
