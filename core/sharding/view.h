// Which ranks hold the elements of a strided view of a distributed storage.
#pragma once

#include "core/sharding/sharding.h"
#include "ir/collective.h"

namespace tarry::core {

// A view is sharded as its storage is if each cut falls between two of its slices. Otherwise the
// storage must first be gathered along the dimension that is cut.
class ShardedView {
 public:
  explicit ShardedView(const Array& view);

  // The view's. It has extra dimensions at its end, of size 1, where the view lies within one slice
  // of the storage: x[3] of a sharded vector is on one rank, but has no dimension to say so.
  const Sharding& sharding() const { return sharding_; }
  // Without them, and so with Replicate for the dimensions of the mesh that shard them.
  Sharding public_sharding() const;

  bool must_gather() const { return needed_ && needed_->splits != source().sharding->splits; }
  // This rank's piece under sharding(). Unless the storage must be gathered, it is a view of it.
  Array read() const;
  // Takes this rank's piece under sharding().
  void write(const Array& piece) const;

 private:
  struct Footprint;

  const Distributed& source() const { return *view_.storage->distributed; }
  bool follow(int64_t dim);
  void follow_within_slice(int64_t dim, const Footprint& footprint);
  bool follow_across_slices(int64_t dim, const Footprint& footprint);
  void map_cuts(int64_t dim, int64_t along, const std::function<int64_t(int64_t)>& position);
  Array piece_in(const Array& local) const;

  Array view_;
  Sharding sharding_;
  // What the storage's sharding must be. Unset if the view is all of it, as it is.
  std::optional<Sharding> needed_;
};

// Whether the array is all of its distributed storage, with the storage's own sizes.
inline bool is_base(const Array& array) {
  return array.sizes == array.storage->distributed->sharding->sizes && array.is_contiguous();
}

// ShardedView(array).public_sharding(), or null for a plain array.
ShardingPtr sharding_of(const Array& array);

// An array of any kind, on its way to be an operand on `mesh`. What it broadcasts moves only once.
class OperandSource {
 public:
  // A distributed array on a mesh that `mesh` does not contain is gathered on its own.
  OperandSource(const Array& array, const Mesh& mesh, ir::Why why);

  // Of what is left without its broadcasts, and with a ShardedView's extra dimensions.
  const Sharding& sharding() const { return sharding_; }
  bool broadcasts(int64_t dim) const { return distinct_.sizes[dim] != sizes_[dim]; }
  int64_t bytes() const { return distinct_.type().bytes(); }
  size_t element_bytes() const { return elementSize(distinct_.dtype()); }

  // This rank's piece under `wanted`, which has the array's sizes.
  Array fetch(const Sharding& wanted, ir::Why why) const;

 private:
  DimVector sizes_;
  Array distinct_;
  std::optional<ShardedView> view_;
  Sharding sharding_;
};

// This rank's piece of any array under `wanted`.
Array piece_of(const Array& array, const Sharding& wanted, ir::Why why);
// All of a distributed array, as a plain one that may view its storage.
Array gathered(const Array& array, ir::Why why);

}  // namespace tarry::core
