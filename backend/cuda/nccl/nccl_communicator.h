// One group's collectives on the GPU, on an NCCL communicator that is made at the first of them.
#pragma once

#include "backend/communicator.h"
#include "backend/cuda/nccl/library.h"
#include "backend/transport/control_plane.h"

namespace tarry::backend::cuda {

// Its launches must go on CudaStreams.
std::unique_ptr<Communicator> make_communicator(Nccl& nccl, ControlPlane& control, int group,
                                                std::vector<int> ranks);

}  // namespace tarry::backend::cuda
