// One group's sends and receives.
//
// The transfers of a batch must progress apart from each other: the peer of one may arrive only
// once another has finished. NCCL gives no such promise within a communicator or a stream, and
// makes a communicator only with all its members present. So each direction between two ranks is a
// link, with a communicator and a stream of its own.
//
// A transfer is launched once the hosts have matched its two sides. Its types are then known to
// agree, and no kernel spins for a peer that is not there.
#pragma once

#include <map>

#include "backend/communicator.h"
#include "backend/cuda/nccl/members.h"

namespace tarry::backend::cuda {

class Exchanger {
 public:
  Exchanger(Nccl& nccl, const Overseer& overseer, const Members& members)
      : nccl_(nccl), overseer_(overseer), members_(members) {}

  // Returns when every peer has reached its side of each transfer.
  void launch(CudaStream& stream, const std::vector<Transfer>& transfers,
              const Communicator::Callbacks& callbacks);

 private:
  struct Link {
    explicit Link(Context& context) : stream(context, StreamRole::kComm) {}

    CudaStream stream;
    std::optional<ncclUniqueId> id;  // The sender makes it.
    ncclComm_t communicator = nullptr;
    bool has_carried = false;
  };
  using Ends = std::pair<int, int>;  // The sender and the receiver.
  class Batch;

  Nccl& nccl_;
  const Overseer& overseer_;
  const Members& members_;
  std::map<Ends, Link> links_;
  Trouble trouble_;  // After any, this rank is out of step with its peers.
};

}  // namespace tarry::backend::cuda
