#include "core/sharding/storage.h"

#include "core/sharding/local.h"
#include "core/sharding/replicas.h"
#include "core/sharding/reshard.h"
#include "ir/graph.h"

namespace tarry::core {
namespace {

// The dimension of the storage that the view's `dim` runs through from end to end, if any.
int64_t stored_dim(const Array& view, int64_t dim) {
  const IntArrayRef sizes = view.storage->distributed->sharding->sizes;
  const DimVector strides = ir::dense_strides(sizes);
  for (int64_t each = 0; each < std::ssize(sizes); ++each) {
    if (sizes[each] == view.sizes[dim] && strides[each] == view.strides[dim] && sizes[each] > 1 &&
        view.offset / strides[each] % sizes[each] == 0) {
      return each;
    }
  }
  return ir::kNone;
}

void take_sharding(const Array& target, const Array& source) {
  Distributed& blank = *target.storage->distributed;
  blank.is_blank = false;
  const ShardingPtr model = sharding_of(source);
  if (!model || target.numel() == 0 || !blank.sharding->mesh->contains(*model->mesh)) return;
  const Sharding lifted = model->lifted_to(*blank.sharding->mesh);
  Sharding taken = *blank.sharding;
  for (size_t i = 0; i < taken.splits.size(); ++i) {
    const Split& split = lifted.splits[i];
    const int64_t dim = split.is_shard() ? stored_dim(target, split.dim) : ir::kNone;
    if (dim != ir::kNone) taken.splits[i] = Split::shard(dim, split.cuts);
  }
  blank.local = snapshot(reshard(blank.local, *blank.sharding, taken, ir::Why::kOperand));
  blank.sharding = std::make_shared<Sharding>(std::move(taken));
}

// With a dimension of size 1 for each that `sizes` has more.
Array extended(Array array, IntArrayRef sizes) {
  array.sizes = DimVector(sizes);
  array.strides.resize(sizes.size());
  return array;
}

template <typename Copy>
Array copied(const Array& source, const Copy& copy) {
  const Distributed& stored = *source.storage->distributed;
  const ShardingPtr sharding = sharding_of(source);
  Array result = distributed_array(
      sharding,
      is_base(source) ? copy(stored.local) : copy(piece_of(source, *sharding, ir::Why::kView)));
  result.storage->distributed->data_mesh = stored.data_mesh;
  return result;
}

}  // namespace

Array snapshot_sharded(const Array& source) { return copied(source, snapshot); }

Array transfer_sharded(const Array& source, DeviceType device) {
  return copied(source, [&](const Array& piece) { return transfer(piece, device); });
}

void assign_sharded(const Array& target, const Array& source) {
  if (!is_distributed(target)) return assign(target, gathered(source, ir::Why::kReplicate));
  const Distributed& stored = *target.storage->distributed;
  if (stored.is_blank) take_sharding(target, source);
  if (!is_distributed(source)) {
    check_replicas(compacted(source), *stored.sharding->mesh, "a plain operand");
  }
  if (is_base(target) && is_placed(source, stored.sharding)) {
    return assign(stored.local, source.storage->distributed->local);
  }
  const ShardedView view(target);
  const Sharding& wanted = view.sharding();
  const OperandSource from(extended(source, wanted.sizes), *wanted.mesh, ir::Why::kReplicate);
  const bool replicates = gathers(from.sharding(), wanted);
  view.write(from.fetch(wanted, replicates ? ir::Why::kReplicate : ir::Why::kOperand));
}

Array placed(const Array& array, const ShardingPtr& sharding, ir::Why why) {
  if (!sharding) return snapshot(is_distributed(array) ? gathered(array, why) : array);
  Array result = distributed_array(sharding, snapshot(piece_of(array, *sharding, why)));
  const Mesh* data_mesh = data_mesh_of(array);
  if (data_mesh != nullptr && sharding->mesh->contains(*data_mesh)) {
    result.storage->distributed->data_mesh = data_mesh;
  }
  return result;
}

bool is_placed(const Array& array, const ShardingPtr& sharding) {
  if (!sharding || !is_distributed(array)) return !sharding && !is_distributed(array);
  const ShardingPtr& own = array.storage->distributed->sharding;
  return is_base(array) && (own == sharding || *own == *sharding);
}

}  // namespace tarry::core
