// Moves a tensor's elements from one set of boxes to another.
#pragma once

#include "core/distributed/member.h"
#include "core/sharding/box.h"

namespace tarry::core {

struct Block {
  int rank = 0;  // Within the group.
  Box box;
  Array array = {};  // Read only on that rank.
};

// Every member gives the same boxes, and no element may be in two of `from`. Each goes straight to
// those that want it, in one all_to_all with no padding. `model` has their dtype and device.
void move_blocks(ArrayRef<Block> from, ArrayRef<Block> to, const Array& model,
                 const Member& member);

}  // namespace tarry::core
