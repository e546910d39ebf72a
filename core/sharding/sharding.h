// How a dense tensor is spread over a mesh, and the storage of a distributed tensor.
//
// Only the storage is distributed. An Array on it has the sizes, strides and offset that it would
// have on one device, so view ops, autograd and composite ops know nothing of sharding. It comes in
// where arrays are recorded, copied, written or read: see apply.h and storage.h.
#pragma once

#include <tarry/distributed/placement.h>

#include "core/sharding/box.h"
#include "core/sharding/mesh.h"

namespace tarry::core {

using PartialOp = distributed::ReduceOp::RedOpType;

// A Placement, worked out for one shape.
struct Split {
  using Kind = distributed::Placement::Kind;

  Kind kind = Kind::kReplicate;
  PartialOp op = PartialOp::SUM;
  int64_t dim = 0;
  // Where each piece begins, and the last ends. They include the cuts of any earlier dimension of
  // the mesh that shards the same `dim`, and divide each of its pieces.
  DimVector cuts = {};

  static Split partial(PartialOp op) { return {Kind::kPartial, op}; }
  static Split shard(int64_t dim, DimVector cuts) {
    return {Kind::kShard, PartialOp::SUM, dim, std::move(cuts)};
  }

  bool is_replicate() const { return kind == Kind::kReplicate; }
  bool is_partial() const { return kind == Kind::kPartial; }
  bool is_shard() const { return kind == Kind::kShard; }
  bool shards(int64_t along) const { return is_shard() && dim == along; }
  // Whether an op that is linear may be applied to each rank's share.
  bool is_linear() const { return is_partial() && (op == PartialOp::SUM || op == PartialOp::AVG); }
  bool operator==(const Split&) const = default;
};

struct Sharding {
  // Replicated.
  Sharding(const Mesh& on, IntArrayRef whole) : mesh(&on), sizes(whole), splits(on.ndim()) {}
  // Throws unless the placements suit the mesh and the type.
  Sharding(const Mesh& on, const ir::Type& type, const distributed::Placements& placements);

  const Mesh* mesh;
  DimVector sizes;
  std::vector<Split> splits;  // By dimension of the mesh.

  bool is_replicated() const { return std::ranges::all_of(splits, &Split::is_replicate); }
  bool has_partial() const {
    return std::ranges::any_of(splits, [](const Split& split) { return split.is_partial(); });
  }
  bool has_nonlinear_partial() const;
  bool is_sharded(int64_t dim) const;

  // What a rank holds, by default this one.
  Box box(IntArrayRef coordinate) const;
  Box box() const { return box(mesh->coordinate); }

  // The cuts in `dim` that the mesh's dimensions before `mesh_dim` make.
  DimVector cuts_before(size_t mesh_dim, int64_t dim) const;
  // Those cuts, with each piece divided along `mesh_dim` as chunk() would.
  DimVector even_cuts(size_t mesh_dim, int64_t dim) const;
  // Whether `cuts` are another way to divide those pieces.
  bool can_cut(size_t mesh_dim, int64_t dim, IntArrayRef cuts) const;

  // With Replicate for each Partial.
  Sharding without_partials() const;
  // The same on a mesh that contains its own, or on any mesh if it is replicated.
  Sharding lifted_to(const Mesh& larger) const;
  // The way back, for one that is replicated along the other dimensions.
  Sharding lowered_to(const Mesh& part) const;

  distributed::Placements placements() const;

  bool operator==(const Sharding& other) const {
    return *mesh == *other.mesh && sizes == other.sizes && splits == other.splits;
  }
};
using ShardingPtr = std::shared_ptr<const Sharding>;

// "[Shard(0), Replicate()]"
std::string to_string(const Sharding& sharding);

struct Distributed {
  ShardingPtr sharding;
  Array local;  // This rank's piece: all of a plain storage.
  // Made within an op by new_zeros() or its like, and not yet written. It takes the sharding of the
  // first value that is, which is how joining or padding shards moves nothing.
  bool is_blank = false;
  // For a parameter of fully_shard(), and for all that is made from one: the ranks that have
  // batches of their own. See core/distributed/fsdp/outside.h.
  const Mesh* data_mesh = nullptr;
};

inline bool is_distributed(const Array& array) { return array.storage->distributed != nullptr; }

inline const Mesh* data_mesh_of(const Array& array) {
  return is_distributed(array) ? array.storage->distributed->data_mesh : nullptr;
}

// That of this rank's piece, or a plain array's own.
inline const std::shared_ptr<Storage>& held_storage(const Array& array) {
  return (is_distributed(array) ? array.storage->distributed->local : array).storage;
}

// A write through to_local() counts too.
inline uint64_t& version_of(const Array& array) { return held_storage(array)->version; }

// A new storage, viewed whole. `local` must be all of a storage that nothing else writes.
Array distributed_array(ShardingPtr sharding, Array local);
// The same for any view with this rank's piece.
Array distributed_copy(Sharding sharding, const Array& local);

}  // namespace tarry::core
