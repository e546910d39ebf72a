// How the ranks of a job find each other, on one host or many.
#pragma once

#include <vector>

#include "backend/settings.h"
#include "backend/transport/posix.h"

namespace tarry::backend {

struct Meeting {
  FileDescriptor claim;                 // While it is open, no other process can take this rank.
  std::vector<FileDescriptor> sockets;  // By rank; this rank's own is empty.
  // By rank, and the same on every rank. Hosts are numbered from 0 in the order of their first
  // ranks. Ranks with one number can share memory, and have a Unix socket between them.
  std::vector<int> hosts;
  std::string address = "127.0.0.1";  // Numeric: where the other hosts reach this one.
};

// Blocks until every rank has a connection to each of the others. Throws at the timeout, or as soon
// as a rank that rank 0 has heard from fails.
Meeting meet_peers(const Settings& settings);

}  // namespace tarry::backend
