// The NCCL calls that make up one launch. The caller puts them in a group.
#pragma once

#include <nccl.h>

#include "backend/communicator.h"

namespace tarry::backend::cuda {

// Where a launch goes: as member `rank` of `size`, on this stream.
struct Route {
  ncclComm_t communicator;
  int rank;
  int size;
  cudaStream_t stream;
};

// Any collective but an exchange.
void call_nccl(const CollectiveCall& call, const Route& route);

// `route` is a communicator of this rank and its peer alone.
void call_nccl(const Transfer& transfer, const Route& route);

}  // namespace tarry::backend::cuda
