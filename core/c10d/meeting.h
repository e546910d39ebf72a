// Turns a store, a rank and a size into a group of tarry::distributed.
#pragma once

#include <tarry/c10d/process_groups.h>

namespace c10d::detail {

// Joins the job too, if this is the process's first group. Blocks until all members have called it.
tarry::distributed::ProcessGroup meet(const std::shared_ptr<Store>& store, int rank, int size,
                                      std::chrono::milliseconds timeout,
                                      const ProcessGroupGloo::Device& device = {});

}  // namespace c10d::detail
