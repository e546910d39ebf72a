// LibTorch's names for process groups, over tarry::distributed. See docs/collectives.md.
//
//   auto store = std::make_shared<c10d::FileStore>("/tmp/job", size);
//   c10d::ProcessGroupGloo group(store, rank, size);
//   std::vector<tarry::Tensor> tensors = {gradient};
//   group.allreduce(tensors)->wait();
#pragma once

#include <tarry/c10d/backend.h>
#include <tarry/c10d/process_groups.h>
#include <tarry/c10d/stores.h>
