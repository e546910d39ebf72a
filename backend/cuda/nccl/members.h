// What the members of one group tell each other on the host, beside the payload that NCCL moves.
#pragma once

#include <nccl.h>

#include "backend/cuda/nccl/overseer.h"

namespace tarry::backend::cuda {

// Ranks are numbered within the group. Calls that wait throw if the job fails or they time out.
class Members {
 public:
  using Purpose = Channel::Purpose;

  Members(ControlPlane& control, int group, std::vector<int> ranks);

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(ranks_.size()); }
  int world_rank(int member) const { return ranks_[member]; }
  // A call with all the other members.
  Subject subject(std::string_view call) const;

  void post(int peer, Purpose purpose, std::string message) const;
  bool can_receive(int peer, Purpose purpose) const;
  std::string receive(int peer, Purpose purpose, const Subject& subject) const;
  // One message from each member, this one's included.
  std::vector<std::string> all_gather(Purpose purpose, const std::string& own,
                                      const Subject& subject) const;

  // Where two members that disagree are, for the error.
  std::string roll_call(int a, int b) const { return control_.roll_call({ranks_[a], ranks_[b]}); }

  void post_id(int peer, Purpose purpose, const ncclUniqueId& id) const;
  ncclUniqueId receive_id(int peer, Purpose purpose, const Subject& subject) const;

 private:
  std::string unwrap(std::optional<std::string> message, int rank, const Subject& subject) const;

  ControlPlane& control_;
  const int group_;
  const std::vector<int> ranks_;
  const int rank_;
};

}  // namespace tarry::backend::cuda
