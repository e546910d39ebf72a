// Sends and receives, through a pipe for each ordered pair of members.
#pragma once

#include "backend/transport/exchange.h"
#include "backend/transport/shm/group.h"

namespace tarry::backend::shm {

// Its peer rings this member's `exchange_bell`.
std::unique_ptr<Flow> open_flow(Group& group, bool is_send, int peer);

}  // namespace tarry::backend::shm
