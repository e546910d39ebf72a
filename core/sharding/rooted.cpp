#include "core/sharding/rooted.h"

#include "core/sharding/blocks.h"
#include "core/sharding/local.h"
#include "core/sharding/reshard.h"
#include "core/sharding/view.h"
#include "core/tensor/impl.h"

namespace tarry::core {
namespace {

constexpr ir::Why kWhy = ir::Why::kRequest;

// Reduces each Partial onto the ranks that are in line with `target`.
Array reduced_towards(Array share, const Sharding& sharding, IntArrayRef target) {
  const Mesh& mesh = *sharding.mesh;
  for (size_t i = 0; i < mesh.ndim(); ++i) {
    if (!sharding.splits[i].is_partial()) continue;
    share = Member(mesh.lines[i], kWhy)
                .reduce(make_tensor(share), static_cast<int>(target[i]), sharding.splits[i].op)
                .result;
    if (mesh.coordinate[i] != target[i]) break;  // So do all others on the lines to come.
  }
  return share;
}

Array gather_pieces(int root, Array piece, const Sharding& held) {
  const Mesh& mesh = *held.mesh;
  const Member member(mesh.everyone, kWhy);
  const bool is_root = member.is_root(root);
  const DimVector target = mesh.coordinate_of(root);
  // A minimum or a maximum must keep NaN, which only reshard() sees to.
  piece = held.has_nonlinear_partial() ? reshard(piece, held, held.without_partials(), kWhy)
                                       : reduced_towards(piece, held, target);

  // Of the replicas of a piece, the one in line with the root sends it.
  std::vector<Block> from;
  for (int place = 0; place < member.size(); ++place) {
    const DimVector at = mesh.coordinate_of(place);
    bool sends = true;
    for (size_t i = 0; i < at.size(); ++i) sends &= held.splits[i].is_shard() || at[i] == target[i];
    if (sends) from.push_back({place, held.box(at), piece});
  }
  Array whole = is_root ? empty_beside(piece, held.sizes) : Array();
  move_blocks(from, Block{root, Box::whole(held.sizes), whole}, piece, member);
  return whole;
}

}  // namespace

Array scatter_from(int root, const Array& whole, const Sharding& sharding) {
  const Mesh& mesh = *sharding.mesh;
  const Member member(mesh.everyone, kWhy);
  if (!std::ranges::all_of(sharding.splits, &Split::is_shard)) {
    return piece_of(member.broadcast(make_tensor(whole), root).result, sharding, kWhy);
  }
  member.is_root(root);  // It must be a member.
  Array piece = empty_beside(whole, sharding.box().sizes);
  std::vector<Block> to;
  to.reserve(member.size());
  for (int place = 0; place < member.size(); ++place) {
    to.push_back({place, sharding.box(mesh.coordinate_of(place)), piece});
  }
  move_blocks(Block{root, Box::whole(whole.sizes), whole}, to, whole, member);
  return piece;
}

Array gather_to(int root, const Array& array) {
  const Array distinct = compacted(array);
  const ShardedView view(distinct);
  if (view.must_gather()) {  // Then the root takes the view for itself.
    const Distributed& stored = *array.storage->distributed;
    const Array base = gather_pieces(root, stored.local, *stored.sharding);
    return base.storage ? snapshot({base.storage, array.sizes, array.strides, array.offset}) : base;
  }
  const Array whole = gather_pieces(root, view.read(), view.sharding());
  return whole.storage ? snapshot(expanded(truncated(whole, array.sizes.size()), array.sizes))
                       : whole;
}

}  // namespace tarry::core
