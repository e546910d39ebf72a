// One group's collectives on the GPU.
//
// The group has one NCCL communicator, made at its first collective. Sends and receives cannot wait
// for that, since only two members take part in them, so each pair has a communicator of its own.
#pragma once

#include "backend/communicator.h"
#include "backend/cuda/nccl/library.h"
#include "backend/transport/control_plane.h"

namespace tarry::backend::cuda {

// Its launches must go on CudaStreams.
std::unique_ptr<Communicator> make_communicator(Nccl& nccl, ControlPlane& control, int group,
                                                std::vector<int> ranks);

}  // namespace tarry::backend::cuda
