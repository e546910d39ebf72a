// The members of a group, and how one of them waits for the others.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "backend/transport/doorbell.h"
#include "backend/transport/mesh.h"

namespace tarry::backend {

namespace gloo {
class Network;
}

// Ranks are numbered within the group, except in `world_ranks` and in errors.
class Roster {
 public:
  // Throws unless the ranks are distinct and include this one. `network` may be null if they are
  // all on this host.
  Roster(Mesh& mesh, int number, std::vector<int> world_ranks, gloo::Network* network = nullptr);

  Mesh& mesh() const { return mesh_; }
  int number() const { return number_; }
  int rank() const { return rank_; }
  int size() const { return static_cast<int>(world_ranks_.size()); }
  int world_rank(int rank) const { return world_ranks_[rank]; }
  bool is_remote(int rank) const;

  // The first member sends this to the others, who confirm it. Nothing means that it has left.
  std::string description() const;
  void confirm(const std::optional<std::string>& description) const;

  void ring(Doorbell& bell) const;
  // Says that this member has just woken another, by whatever means.
  void allow_for_waking() const { last_woke_a_peer_ = Clock::now(); }
  // For a few microseconds at most.
  bool spin_until(const std::function<bool()>& is_ready) const;
  // Blocks until `is_ready`, which is tried again whenever `bell` rings; bad news from the mesh
  // must ring it too. While it is not, throws if the job fails, a member for which `is_awaited`
  // holds has gone, or the timeout and then `slack` pass.
  void wait(std::string_view op, Doorbell& bell, const std::function<bool()>& is_ready,
            const std::function<bool(int)>& is_awaited, Clock::duration slack = {}) const;

 private:
  bool has_gone(int rank) const;
  std::vector<int> world_ranks_where(const std::function<bool(int)>& holds) const;

  Mesh& mesh_;
  gloo::Network* network_;
  int number_;
  std::vector<int> world_ranks_;
  int rank_;
  mutable std::atomic<Clock::time_point> last_woke_a_peer_ = Clock::time_point();
};

}  // namespace tarry::backend
