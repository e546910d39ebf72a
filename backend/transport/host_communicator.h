// Runs a Transport's blocking calls on the streams of a device whose memory is the host's.
#pragma once

#include <memory>

#include "backend/communicator.h"
#include "backend/transport/transport.h"

namespace tarry::backend {

// A launch is one Stream::then() that asks the veto, runs the call and reports to `done`. The
// communicator must outlive its launches.
std::unique_ptr<Communicator> make_host_communicator(std::unique_ptr<Transport> transport);

}  // namespace tarry::backend
