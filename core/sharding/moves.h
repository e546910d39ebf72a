// The collectives that change one placement, for pieces of any lengths, empty ones included.
#pragma once

#include "core/distributed/member.h"
#include "core/sharding/sharding.h"

namespace tarry::core {

// The ranks along one dimension of a mesh. A Split here has only their cuts, counted from zero.
class Line {
 public:
  Line(distributed::ProcessGroup group, ir::Why why) : member_(group, why) {}

  // Replicate to Shard, and to Partial. Nothing moves.
  Array take_piece(const Array& whole, const Split& to) const;
  Array take_share(const Array& whole, PartialOp op) const;

  Array gather(const Array& piece, const Split& from) const;
  Array reduce(const Array& share, PartialOp op) const;
  Array reduce_scatter(const Array& share, PartialOp op, const Split& to) const;
  Array exchange(const Array& piece, const Split& from, const Split& to) const;

 private:
  int size() const { return member_.size(); }
  int rank() const { return member_.rank(); }

  Member member_;
};

}  // namespace tarry::core
