#include "core/sharding/sharding.h"

#include <ostream>

#include "core/record/call.h"
#include "core/record/record.h"
#include "ir/fail.h"

namespace tarry {

using distributed::Placement;

namespace core {
namespace {

std::string text_of(const Placement& placement) {
  if (placement.is_replicate()) return "Replicate()";
  if (placement.is_partial()) {
    constexpr std::string_view kNames[] = {"", "AVG", "PRODUCT", "MIN", "MAX", "PREMUL_SUM"};
    return fmt::format("Partial({})",
                       placement.op < std::size(kNames) ? kNames[placement.op] : "?");
  }
  if (placement.lengths.empty()) return fmt::format("Shard({})", placement.dim);
  return fmt::format("Shard({}, {})", placement.dim, ir::to_string(placement.lengths));
}

Split shard_of(const Sharding& sharding, size_t mesh_dim, const Placement& placement) {
  const auto count = static_cast<int64_t>(sharding.sizes.size());
  if (placement.dim < -count || placement.dim >= count) {
    fail(call_name(), "{} is out of range for sizes {}", text_of(placement),
         ir::to_string(sharding.sizes));
  }
  const int64_t dim = (placement.dim + count) % count;
  if (placement.lengths.empty()) return Split::shard(dim, sharding.even_cuts(mesh_dim, dim));
  DimVector cuts{0};
  for (const int64_t length : placement.lengths) {
    if (length >= 0 && length <= sharding.sizes[dim]) cuts.push_back(cuts.back() + length);
  }
  if (cuts.size() <= placement.lengths.size() || !sharding.can_cut(mesh_dim, dim, cuts)) {
    fail(call_name(), "the lengths of {} do not share out sizes {} along dimension {} of {}",
         text_of(placement), ir::to_string(sharding.sizes), mesh_dim, to_string(*sharding.mesh));
  }
  return Split::shard(dim, std::move(cuts));
}

Split partial_of(const Sharding& sharding, ScalarType dtype, const Placement& placement) {
  const Split split = Split::partial(placement.op);
  if (placement.op >= PartialOp::PREMUL_SUM) {
    fail(call_name(), "{} is not a placement", text_of(placement));
  }
  if (placement.op == PartialOp::AVG && !isFloatingType(dtype)) {
    fail(call_name(), "Partial(AVG) needs a real tensor, but this is {}", ir::name_of(dtype));
  }
  for (const Split& other : sharding.splits) {
    if (!other.is_partial() || other == split || (other.is_linear() && split.is_linear())) continue;
    fail(call_name(), "{} cannot go with another kind of Partial, as their order would matter",
         text_of(placement));
  }
  return split;
}

}  // namespace

Sharding::Sharding(const Mesh& on, const ir::Type& type, const distributed::Placements& placements)
    : Sharding(on, type.shape) {
  if (placements.size() != on.ndim()) {
    fail(call_name(), "got {} placements, but needs one for each dimension of {}",
         placements.size(), to_string(on));
  }
  for (size_t i = 0; i < splits.size(); ++i) {
    if (placements[i].is_shard()) splits[i] = shard_of(*this, i, placements[i]);
    if (placements[i].is_partial()) splits[i] = partial_of(*this, type.dtype, placements[i]);
  }
}

bool Sharding::has_nonlinear_partial() const {
  return std::ranges::any_of(
      splits, [](const Split& split) { return split.is_partial() && !split.is_linear(); });
}

bool Sharding::is_sharded(int64_t dim) const {
  return std::ranges::any_of(splits, [&](const Split& split) { return split.shards(dim); });
}

Box Sharding::box(IntArrayRef coordinate) const {
  Box box = Box::whole(sizes);
  DimVector pieces(sizes.size());
  for (size_t i = 0; i < splits.size(); ++i) {
    const Split& split = splits[i];
    if (!split.is_shard()) continue;
    const int64_t piece = pieces[split.dim] = pieces[split.dim] * mesh->shape[i] + coordinate[i];
    box.offsets[split.dim] = split.cuts[piece];
    box.sizes[split.dim] = split.cuts[piece + 1] - split.cuts[piece];
  }
  return box;
}

DimVector Sharding::cuts_before(size_t mesh_dim, int64_t dim) const {
  while (mesh_dim-- > 0) {
    if (splits[mesh_dim].shards(dim)) return splits[mesh_dim].cuts;
  }
  return {0, sizes[dim]};
}

DimVector Sharding::even_cuts(size_t mesh_dim, int64_t dim) const {
  const DimVector outer = cuts_before(mesh_dim, dim);
  const int64_t count = mesh->shape[mesh_dim];
  DimVector cuts{0};
  for (size_t i = 1; i < outer.size(); ++i) {
    const int64_t length = (outer[i] - outer[i - 1] + count - 1) / count;
    for (int64_t j = 0; j < count; ++j) cuts.push_back(std::min(cuts.back() + length, outer[i]));
  }
  return cuts;
}

bool Sharding::can_cut(size_t mesh_dim, int64_t dim, IntArrayRef cuts) const {
  const DimVector outer = cuts_before(mesh_dim, dim);
  const auto count = static_cast<size_t>(mesh->shape[mesh_dim]);
  if (cuts.size() - 1 != (outer.size() - 1) * count) return false;
  for (size_t i = 0; i < outer.size(); ++i) {
    if (cuts[i * count] != outer[i]) return false;
  }
  return true;
}

Sharding Sharding::without_partials() const {
  Sharding settled = *this;
  std::ranges::replace_if(settled.splits, &Split::is_partial, Split());
  return settled;
}

Sharding Sharding::lifted_to(const Mesh& larger) const {
  Sharding lifted(larger, sizes);
  for (size_t i = 0; i < splits.size(); ++i) {
    if (!splits[i].is_replicate()) lifted.splits[larger.dim_of(*mesh, i)] = splits[i];
  }
  return lifted;
}

Sharding Sharding::lowered_to(const Mesh& part) const {
  Sharding lowered(part, sizes);
  for (size_t i = 0; i < part.ndim(); ++i) lowered.splits[i] = splits[mesh->dim_of(part, i)];
  return lowered;
}

distributed::Placements Sharding::placements() const {
  distributed::Placements all;
  for (size_t i = 0; i < splits.size(); ++i) {
    const Split& split = splits[i];
    Placement& placement = all.emplace_back(Placement{split.kind, split.dim, {}, split.op});
    if (!split.is_shard() || split.cuts == even_cuts(i, split.dim)) continue;
    for (size_t j = 1; j < split.cuts.size(); ++j) {
      placement.lengths.push_back(split.cuts[j] - split.cuts[j - 1]);
    }
  }
  return all;
}

std::string to_string(const Sharding& sharding) {
  std::string text;
  for (const Placement& placement : sharding.placements()) {
    text += (text.empty() ? "[" : ", ") + text_of(placement);
  }
  return text + "]";
}

Array distributed_array(ShardingPtr sharding, Array local) {
  // One allocation for both, since every op on distributed tensors comes here.
  struct Both {
    Both(ShardingPtr&& sharding, Array&& local)
        : distributed{std::move(sharding), std::move(local)} {
      storage.dtype = distributed.local.dtype();
      storage.device = distributed.local.device();
      storage.numel = ir::numel(distributed.sharding->sizes);
      storage.distributed = &distributed;
    }

    Storage storage;
    Distributed distributed;
  };
  auto both = std::make_shared<Both>(std::move(sharding), std::move(local));
  Storage* const storage = &both->storage;
  const DimVector& sizes = both->distributed.sharding->sizes;
  return {{std::move(both), storage}, sizes, ir::dense_strides(sizes)};
}

Array distributed_copy(Sharding sharding, const Array& local) {
  return distributed_array(std::make_shared<Sharding>(std::move(sharding)), snapshot(local));
}

}  // namespace core

std::ostream& distributed::operator<<(std::ostream& out, const Placement& placement) {
  return out << core::text_of(placement);
}

}  // namespace tarry
