// Every collective but the exchange, staged through the members' slots.
#pragma once

#include <vector>

#include "backend/transport/pieces.h"
#include "backend/transport/shm/slots.h"

namespace tarry::backend::shm {

class Collectives {
 public:
  explicit Collectives(const Group& group);

  void run(const CollectiveCall& call);

 private:
  void broadcast();
  void reduce(int root);
  void all_reduce();
  void all_reduce_in_shares(const Piece& piece);
  void gather(int root);
  void fill_lanes(const Piece& piece);
  void scatter();
  void reduce_scatter();
  void all_to_all();

  template <typename Write, typename Read>
  void stage(int64_t capacity, Write write, Read read);
  void meet() { slots_.meet(call_->op->name); }
  template <typename Offset>
  void combine_at(Offset offset_of, const std::byte* own, std::byte* output, int64_t bytes);

  int64_t bytes_of(int64_t count) const {
    return count * static_cast<int64_t>(elementSize(call_->dtype));
  }

  const Roster& roster_;
  Slots slots_;
  const int rank_;
  const int size_;
  const int64_t lane_bytes_;
  const CollectiveCall* call_ = nullptr;

  // Kept between calls so that a call allocates nothing.
  std::vector<Piece> pieces_;
  std::vector<Route> routes_;
  std::vector<const std::byte*> sources_;
};

}  // namespace tarry::backend::shm
