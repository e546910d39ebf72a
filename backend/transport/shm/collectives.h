// Every collective but the exchange, staged through the members' slots.
#pragma once

#include <vector>

#include "backend/communicator.h"
#include "backend/transport/shm/group.h"

namespace tarry::backend::shm {

// A call is a series of steps. In each, a member fills one slot, meets the others, and reads
// theirs. Steps alternate between two sets of slots, so one meeting a step is enough: whoever has
// come to the next meeting has finished reading the slots of the last.
class Collectives {
 public:
  explicit Collectives(const Group& group);

  void run(const CollectiveCall& call);

 private:
  // A run of one segment's bytes, and its place among the bytes that one step moves.
  struct Piece {
    const std::byte* input;
    std::byte* output;
    int64_t bytes;
    int64_t stride;  // From one rank's part of the segment to the next rank's.
    int64_t offset;
  };

  void broadcast();
  void reduce(int root);
  void all_reduce();
  void all_reduce_in_shares(const Piece& piece);
  void gather(int root);
  void fill_lanes(const Piece& piece);
  void scatter();
  void reduce_scatter();
  void all_to_all();
  int64_t compare_counts();

  template <typename Step>
  void for_each_step(int64_t capacity, Step step);
  template <typename Write, typename Read>
  void stage(int64_t capacity, Write write, Read read);
  void meet();
  template <typename Offset>
  void combine_at(Offset offset_of, const std::byte* own, std::byte* output, int64_t bytes);

  std::byte* slot(int member, int64_t step) const;
  // The slot to fill before the next meeting, and a member's slot as of the last.
  std::byte* outbox() const { return slot(rank_, steps_); }
  const std::byte* inbox(int member) const { return slot(member, steps_ - 1); }
  // Where in its slot one member puts what is meant for one other.
  int64_t lane(int from, int to) const { return (to - from - 1 + size_) % size_ * lane_bytes_; }
  int64_t bytes_of(int64_t count) const {
    return count * static_cast<int64_t>(elementSize(call_->dtype));
  }

  const Group& group_;
  const Layout layout_;
  const int rank_;
  const int size_;
  const int64_t lane_bytes_;
  int64_t steps_ = 0;
  const CollectiveCall* call_ = nullptr;

  // Kept between calls so that a call allocates nothing.
  std::vector<Piece> pieces_;
  std::vector<const std::byte*> sources_;
};

}  // namespace tarry::backend::shm
