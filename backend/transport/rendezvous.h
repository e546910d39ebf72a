// How the ranks on one host find each other.
#pragma once

#include <vector>

#include "backend/settings.h"
#include "backend/transport/posix.h"

namespace tarry::backend {

struct Meeting {
  FileDescriptor claim;                 // While it is open, no other process can take this rank.
  std::vector<FileDescriptor> sockets;  // By rank; this rank's own is empty.
};

// Blocks until this rank has a connection to each of the others, or throws at the timeout.
Meeting meet_peers(const Settings& settings);

}  // namespace tarry::backend
