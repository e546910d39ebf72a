// Sees launches through to their end, and fails the job when one goes wrong.
//
// NCCL checks nothing, and a launch is on its stream long before the host knows whether its input
// is sound. An aborted peer may even let it finish, on garbage. So it counts as done only when its
// peers have cleared it too. That holds back reads on the host, and never the GPU.
#pragma once

#include "backend/cuda/nccl/library.h"
#include "backend/cuda/stream.h"
#include "backend/transport/control_plane.h"

namespace tarry::backend::cuda {

using Trouble = std::optional<std::string>;

// What an error should say of a call.
struct Subject {
  std::string name;        // "all_reduce on group 0".
  std::vector<int> peers;  // The world ranks that it waits for.
};

// One launch on one communicator.
struct Flight {
  Subject subject;
  std::function<Trouble()> veto;
  // Tells the peers that this rank has finished, and waits until they have.
  std::function<void()> clear;
  std::function<void(Trouble)> done;
  ncclComm_t communicator = nullptr;  // Null until it takes off.
  Trouble trouble = {};
};

class Overseer {
 public:
  Overseer(Nccl& nccl, ControlPlane& control) : nccl_(nccl), control_(control) {}

  // Ends a wait at the timeout, or soon after the job fails. It borrows `subject`.
  Nccl::Patience patience(const Subject& subject) const;
  // Gives what `step` throws, in words for every rank.
  Trouble attempt(const Subject& subject, const std::function<void()>& step) const;

  // Begins `calls`, whose work is on their stream once the communicator is ready again.
  void take_off(Flight& flight, ncclComm_t communicator, const std::function<void()>& calls) const;
  // Comes next, even after trouble. That fails the job in stream order, so earlier launches finish.
  void follow(Flight flight, CudaStream& stream) const;
  void fail_job(const std::string& reason) const;

 private:
  void land(const Flight& flight, const Marker& end) const;

  Nccl& nccl_;
  ControlPlane& control_;
};

}  // namespace tarry::backend::cuda
