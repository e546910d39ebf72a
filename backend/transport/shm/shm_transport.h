// Collectives between the ranks of one host, through shared memory.
#pragma once

#include <memory>
#include <vector>

#include "backend/transport/mesh.h"
#include "backend/transport/transport.h"
#include "ir/link.h"

namespace tarry::backend::shm {

// Fixed, not measured at start-up, so that buckets are the same on every rank and in every run.
inline constexpr ir::Link kLink{.latency_seconds = 25e-6, .bytes_per_second = 8e9};

// As Job::connect(), except that it is for the caller to fail the job when anything throws.
std::unique_ptr<Transport> connect(Mesh& mesh, int group, const std::vector<int>& ranks);

}  // namespace tarry::backend::shm
