// A tensor cut into any boxes, of which a rank may hold several or none. It is for moving data: to
// compute on a tensor that is spread out, see tarry/distributed/tensor.h.
//
//   dist::ShardedTensor table({{my_rows, {first_row, 0}}}, {rows, columns});
//   tarry::Tensor whole = world.rank() == 0 ? tarry::empty({rows, columns}) : tarry::Tensor();
//   table.gather(0, whole);
//
// Every member of the group makes each call. A wrong argument on one throws on all, and leaves the
// job running. Ranks are those within the group.
#pragma once

#include <vector>

#include <tarry/distributed/process_group.h>
#include <tarry/tensor.h>

namespace tarry::distributed {

struct LocalShard {
  Tensor tensor;
  std::vector<int64_t> offsets;
};

struct ShardMetadata {
  std::vector<int64_t> offsets;
  std::vector<int64_t> sizes;
  int rank = 0;

  bool operator==(const ShardMetadata& other) const {
    return offsets == other.offsets && sizes == other.sizes && rank == other.rank;
  }
};

class ShardedTensor {
 public:
  // The members' shards must have one dtype and kind of device, and cover `sizes` exactly once.
  // It shares their elements. Flushes and blocks.
  ShardedTensor(std::vector<LocalShard> local_shards, IntArrayRef sizes, ProcessGroup group = {});

  IntArrayRef sizes() const { return sizes_; }
  ScalarType dtype() const { return options_.dtype(); }
  const std::vector<LocalShard>& local_shards() const { return local_shards_; }
  // Of all members' shards. This rank's are in the order of local_shards().
  const std::vector<ShardMetadata>& metadata() const { return metadata_; }

  // Writes the whole to `out`, which only `dst` gives, with the same sizes and dtype. Each element
  // that `dst` lacks is sent once, to it alone. Flushes and blocks until all have been checked.
  void gather(int dst = 0, const Tensor& out = {}) const;

  // The same values in other shards. Flushes and blocks as gather() does.
  [[nodiscard]] ShardedTensor reshard(std::vector<ShardMetadata> shards) const;

 private:
  std::vector<LocalShard> local_shards_;
  std::vector<int64_t> sizes_;
  ProcessGroup group_;
  TensorOptions options_;
  std::vector<ShardMetadata> metadata_;
};

}  // namespace tarry::distributed
