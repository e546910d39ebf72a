// What the members of one group tell each other on the host, beside the payload that NCCL moves.
//
// NCCL checks nothing, and a launch is on its stream long before the host knows whether its input
// is sound. So a launch counts as done only when its peers have also cleared it here. That holds
// back reads on the host, and never the GPU.
#pragma once

#include "backend/communicator.h"
#include "backend/transport/control_plane.h"

namespace tarry::backend::cuda {

// Ranks are numbered within the group. Calls that wait throw if the job fails or they time out.
class Members {
 public:
  Members(ControlPlane& control, int group, std::vector<int> ranks);

  ControlPlane& control() const { return control_; }
  int rank() const { return rank_; }
  int size() const { return static_cast<int>(ranks_.size()); }
  // "all_reduce on group 0".
  std::string describe(const CollectiveCall& call) const;
  // The world ranks of the others in a call.
  std::vector<int> peers_in(const CollectiveCall& call) const;

  void post(int peer, Channel::Purpose purpose, std::string message) const;
  std::string receive(int peer, Channel::Purpose purpose, const CollectiveCall& call) const;

  // Before an all_to_all is launched. Throws the same error on every member if sizes do not match.
  void compare_counts(const CollectiveCall& call) const;
  // Says that this rank's input is sound, and waits for its peers to. For an exchange, throws if
  // the two sides of a transfer differ in type.
  void clear(const CollectiveCall& call) const;

 private:
  std::vector<std::string> all_gather(Channel::Purpose purpose, const std::string& own,
                                      const CollectiveCall& call) const;
  void compare_types(const CollectiveCall& call) const;

  ControlPlane& control_;
  const int group_;
  const std::vector<int> ranks_;
  const int rank_;
};

}  // namespace tarry::backend::cuda
