// Collectives of a group that spans hosts: shared memory within each, and Gloo between them.
#pragma once

#include <memory>
#include <vector>

#include "backend/transport/gloo/network.h"
#include "backend/transport/transport.h"
#include "ir/link.h"

namespace tarry::backend::gloo {

// Fixed, as shm::kLink is. It gives buckets of about 1 MiB.
inline constexpr ir::Link kLink{.latency_seconds = 120e-6, .bytes_per_second = 1e9};

// As shm::connect().
std::unique_ptr<Transport> connect(Mesh& mesh, Network& network, int group,
                                   const std::vector<int>& ranks);

}  // namespace tarry::backend::gloo
