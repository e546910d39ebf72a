// What core/record/record.h does with a storage, where that is distributed.
#pragma once

#include "core/sharding/view.h"
#include "ir/collective.h"

namespace tarry::core {

// These keep the sharding, and move nothing between ranks unless the view runs across its shards.
Array snapshot_sharded(const Array& source);
Array transfer_sharded(const Array& source, DeviceType device);

// Either array may be the distributed one. The target stays as it is placed, or stays plain.
void assign_sharded(const Array& target, const Array& source);

// Whether both are all of their storages, which have the very same sharding.
inline bool are_placed_alike(const Array& a, const Array& b) {
  if (!is_distributed(a) || !is_distributed(b)) return false;
  const Distributed& stored = *a.storage->distributed;
  return stored.sharding == b.storage->distributed->sharding && !stored.is_blank && is_base(a) &&
         b.sizes == a.sizes && b.strides == a.strides;
}

// A new storage with the value of any array, placed as `sharding` says, or plain if that is null.
Array placed(const Array& array, const ShardingPtr& sharding, ir::Why why);
// Whether it is placed so already.
bool is_placed(const Array& array, const ShardingPtr& sharding);

}  // namespace tarry::core
