// How the members of a group on one host hand each other the payload of collectives.
#pragma once

#include "backend/transport/pieces.h"
#include "backend/transport/shm/group.h"

namespace tarry::backend::shm {

// A call is a series of steps. In each, a member fills one slot, meets the others, and reads
// theirs. Steps alternate between two sets of slots, so one meeting a step is enough: whoever has
// come to the next meeting has finished reading the slots of the last.
class Slots {
 public:
  // A slot can be split into a lane for each other member.
  static int64_t lane_bytes(int members);

  explicit Slots(const Group& group);

  // The slot to fill before the next meeting, and a member's slot as of the last.
  std::byte* outbox() const { return slot(rank_, steps_); }
  const std::byte* inbox(int member) const { return slot(member, steps_ - 1); }
  // Where in its slot one member puts what is meant for one other.
  int64_t lane(int from, int to) const { return (to - from - 1 + size_) % size_ * lane_bytes_; }

  // `op` and `slack` are as in Roster::wait().
  void meet(std::string_view op, Clock::duration slack = {});
  // A whole step, which moves one part of the route to each member. `width` must fit in a lane.
  void trade(std::string_view op, std::span<const Route> routes, int64_t start, int64_t width);

 private:
  std::byte* slot(int member, int64_t step) const;

  const Roster& roster_;
  const Layout layout_;
  const int rank_;
  const int size_;
  const int64_t lane_bytes_;
  int64_t steps_ = 0;
};

}  // namespace tarry::backend::shm
