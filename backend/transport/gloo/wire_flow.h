// Sends and receives between members on different hosts.
#pragma once

#include "backend/transport/exchange.h"
#include "backend/transport/gloo/network.h"

namespace tarry::backend::gloo {

std::unique_ptr<Flow> open_flow(const Roster& roster, const Network& network, Doorbell& bell,
                                bool is_send, int peer);

}  // namespace tarry::backend::gloo
