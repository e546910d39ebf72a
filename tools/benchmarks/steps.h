// The ways to take a step of a workload, and the parts of a step that are timed alone.
#pragma once

#include <functional>
#include <string>

#include "tools/benchmarks/workloads.h"

namespace bench {

// Records one step, and returns its loss if it has one.
using Step = std::function<tarry::Tensor()>;

// The modes are:
//   ddp       DistributedDataParallel, or the bare model on a single rank
//   fsdp      fully_shard
//   loop      LibTorch's hand-written loop of c10d allreduces
//   local     no communication
//   products  only the matrix products, with attention counted as dense
//   comm      only one all_reduce as large as the gradients
Step make_step(const Workload& workload, const std::string& mode);

int64_t count_parameters(const Workload& workload);

}  // namespace bench
