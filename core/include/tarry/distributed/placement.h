// What the ranks along one dimension of a mesh hold of a distributed tensor.
//
//   dist::redistribute(x, {dist::Shard(0), dist::Replicate()});
#pragma once

#include <iosfwd>
#include <vector>

#include <tarry/distributed/reduce_op.h>

namespace tarry::distributed {

struct Placement {
  enum class Kind : uint8_t { kReplicate, kShard, kPartial };

  Kind kind = Kind::kReplicate;
  int64_t dim = 0;
  std::vector<int64_t> lengths = {};
  ReduceOp::RedOpType op = ReduceOp::SUM;

  bool is_replicate() const { return kind == Kind::kReplicate; }
  bool is_shard() const { return kind == Kind::kShard; }
  bool is_partial() const { return kind == Kind::kPartial; }

  bool operator==(const Placement& other) const {
    return kind == other.kind && dim == other.dim && lengths == other.lengths && op == other.op;
  }
  bool operator!=(const Placement& other) const { return !(*this == other); }
};

// Each holds all of it.
struct Replicate : Placement {};

// Each holds a run of `dim`. By default they are as chunk() cuts them, so the last may be short or
// empty. A later dimension of the mesh that shards the same `dim` cuts each run again, and its
// `lengths` list the pieces of all runs.
struct Shard : Placement {
  explicit Shard(int64_t along, std::vector<int64_t> run_lengths = {})
      : Placement{Kind::kShard, along, std::move(run_lengths)} {}
};

// Each holds a tensor of the whole shape, and the value is their reduction.
struct Partial : Placement {
  explicit Partial(ReduceOp::RedOpType reduction = ReduceOp::SUM)
      : Placement{Kind::kPartial, 0, {}, reduction} {}
};

// One for each dimension of a mesh.
using Placements = std::vector<Placement>;

std::ostream& operator<<(std::ostream& out, const Placement& placement);

}  // namespace tarry::distributed
