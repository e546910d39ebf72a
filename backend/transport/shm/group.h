// One member's view of a group: its shared memory, and how to wait for the other members.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "backend/transport/mesh.h"
#include "backend/transport/shm/layout.h"

namespace tarry::backend::shm {

// Ranks are numbered within the group, except in `world_ranks` and in errors.
class Group final : Mesh::Listener {
 public:
  // The first member creates the memory and passes it to the others, who block until it has.
  Group(Mesh& mesh, int number, std::vector<int> world_ranks);
  ~Group();
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(world_ranks_.size()); }
  int world_rank(int rank) const { return world_ranks_[rank]; }
  Layout layout() const { return {memory_.get(), world_ranks_.size()}; }

  void ring(Doorbell& bell) const;
  // Blocks until `is_ready`, which is tried again whenever `bell` rings. While it is not, throws if
  // the job fails, a member for which `is_awaited` holds leaves, or the timeout passes.
  void wait(std::string_view op, Doorbell& bell, const std::function<bool()>& is_ready,
            const std::function<bool(int)>& is_awaited) const;

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* memory) const;
  };

  FileDescriptor create_memory(int number);
  FileDescriptor receive_memory(int number);
  bool spin_until(const std::function<bool()>& is_ready) const;
  std::vector<int> world_ranks_where(const std::function<bool(int)>& holds) const;
  void on_bad_news() noexcept override;

  Mesh& mesh_;
  std::vector<int> world_ranks_;
  int rank_;
  std::unique_ptr<std::byte, Unmap> memory_;
  mutable std::atomic<Clock::time_point> last_woke_a_peer_ = Clock::time_point();
};

}  // namespace tarry::backend::shm
