#include "core/sharding/view.h"

#include "core/sharding/local.h"
#include "core/sharding/reshard.h"
#include "ir/graph.h"

namespace tarry::core {
namespace {

// A distance in a dense tensor of `sizes`, as one in a piece with these strides.
int64_t in_piece(int64_t distance, IntArrayRef sizes, IntArrayRef strides) {
  int64_t result = 0;
  for (size_t dim = sizes.size(); dim-- > 0; distance /= sizes[dim]) {
    result += distance % sizes[dim] * strides[dim];
  }
  return result;
}

}  // namespace

// Where a view lies along one dimension of its storage. Positions are counted within one period,
// which is a run through all of that dimension: whole periods do not change an element's owner.
struct ShardedView::Footprint {
  Footprint(const Array& view, IntArrayRef stored, int64_t dim)
      : slice(ir::numel(stored.slice(dim + 1))),
        period(stored[dim] * slice),
        first(view.offset % period) {
    for (int64_t each = 0; each < std::ssize(view.sizes); ++each) {
      const int64_t own = view.sizes[each] > 1 ? view.strides[each] % period : 0;
      span += (view.sizes[each] - 1) * own;
      if (own > step) std::tie(along, step) = std::pair(each, own);
    }
  }

  int64_t slice;  // The length of one index.
  int64_t period;
  int64_t first;
  int64_t span = 0;           // From the first element to the last.
  int64_t along = ir::kNone;  // The view's dimension with the longest step.
  int64_t step = 0;
};

ShardedView::ShardedView(const Array& view) : view_(view), sharding_(*source().sharding) {
  if (is_base(view)) return;
  const Sharding& stored = needed_.emplace(sharding_);
  sharding_.sizes = view.sizes;
  std::ranges::replace_if(sharding_.splits, &Split::is_shard, Split());
  if (view.numel() == 0) return;
  for (int64_t dim = 0; dim < std::ssize(stored.sizes); ++dim) {
    if (!stored.is_sharded(dim) || follow(dim)) continue;
    std::ranges::replace_if(
        needed_->splits, [&](const Split& split) { return split.shards(dim); }, Split());
  }
}

// Gives the view the cuts in the storage's `dim`, if it can take them.
bool ShardedView::follow(int64_t dim) {
  const Footprint footprint(view_, needed_->sizes, dim);
  const int64_t last = footprint.first + footprint.span;
  if (last >= footprint.period) return false;
  if (footprint.first / footprint.slice != last / footprint.slice) {
    return follow_across_slices(dim, footprint);
  }
  follow_within_slice(dim, footprint);
  return true;
}

// One rank has it all, and a dimension of size 1 says which.
void ShardedView::follow_within_slice(int64_t dim, const Footprint& footprint) {
  const auto is_that_slice = [&](int64_t each) {
    return view_.sizes[each] == 1 && view_.strides[each] == footprint.slice &&
           !sharding_.is_sharded(each);
  };
  int64_t along = 0;
  while (along < std::ssize(view_.sizes) && !is_that_slice(along)) ++along;
  if (along == std::ssize(view_.sizes)) {
    along = std::ssize(sharding_.sizes);
    sharding_.sizes.push_back(1);
  }
  map_cuts(dim, along, [&](int64_t at) { return at * footprint.slice > footprint.first ? 1 : 0; });
}

bool ShardedView::follow_across_slices(int64_t dim, const Footprint& footprint) {
  if (sharding_.is_sharded(footprint.along)) return false;
  const int64_t step = footprint.step;
  const int64_t count = view_.sizes[footprint.along];
  const int64_t thickness = footprint.span - (count - 1) * step;
  const auto distance = [&](int64_t at) { return at * footprint.slice - footprint.first; };
  const auto position = [&](int64_t at) {
    return std::clamp<int64_t>((distance(at) + step - 1) / step, 0, count);
  };
  const auto cuts_through = [&](int64_t at) {
    return position(at) > 0 && (position(at) - 1) * step + thickness >= distance(at);
  };
  const DimVector cuts = needed_->cuts_before(needed_->splits.size(), dim);
  if (std::ranges::any_of(cuts, cuts_through)) return false;
  map_cuts(dim, footprint.along, position);
  return true;
}

void ShardedView::map_cuts(int64_t dim, int64_t along,
                           const std::function<int64_t(int64_t)>& position) {
  for (size_t i = 0; i < sharding_.splits.size(); ++i) {
    if (!needed_->splits[i].shards(dim)) continue;
    sharding_.splits[i] = Split::shard(along, needed_->splits[i].cuts);
    for (int64_t& at : sharding_.splits[i].cuts) at = position(at);
  }
}

Sharding ShardedView::public_sharding() const {
  Sharding visible = sharding_;
  visible.sizes = view_.sizes;
  const auto is_extra = [&](const Split& split) {
    return split.is_shard() && split.dim >= std::ssize(view_.sizes);
  };
  std::ranges::replace_if(visible.splits, is_extra, Split());
  return visible;
}

// `local` is this rank's dense piece under `needed_`.
Array ShardedView::piece_in(const Array& local) const {
  const Box box = sharding_.box();
  Array piece{local.storage, box.sizes, ir::dense_strides(box.sizes)};
  if (box.numel() == 0) return piece;
  const IntArrayRef stored = needed_->sizes;
  int64_t first = view_.offset;
  for (size_t dim = 0; dim < view_.sizes.size(); ++dim) {
    first += box.offsets[dim] * view_.strides[dim];
    if (box.sizes[dim] > 1)
      piece.strides[dim] = in_piece(view_.strides[dim], stored, local.strides);
  }
  piece.offset = in_piece(first, stored, local.strides);
  const Box held = needed_->box();
  for (size_t dim = 0; dim < stored.size(); ++dim) {
    piece.offset -= held.offsets[dim] * local.strides[dim];
  }
  return piece;
}

Array ShardedView::read() const {
  const Distributed& stored = source();
  if (!needed_) return stored.local;
  if (!must_gather()) return piece_in(stored.local);
  return piece_in(snapshot(reshard(stored.local, *stored.sharding, *needed_, ir::Why::kView)));
}

void ShardedView::write(const Array& piece) const {
  const Distributed& stored = source();
  if (!needed_) return assign(stored.local, piece);
  if (!must_gather()) return assign(piece_in(stored.local), piece);
  const Array more = snapshot(reshard(stored.local, *stored.sharding, *needed_, ir::Why::kView));
  assign(piece_in(more), piece);
  assign(stored.local, reshard(more, *needed_, *stored.sharding, ir::Why::kView));
}

ShardingPtr sharding_of(const Array& array) {
  if (!is_distributed(array)) return nullptr;
  if (is_base(array)) return array.storage->distributed->sharding;
  return std::make_shared<Sharding>(ShardedView(array).public_sharding());
}

OperandSource::OperandSource(const Array& array, const Mesh& mesh, ir::Why why)
    : sizes_(array.sizes), distinct_(compacted(array)), sharding_(mesh, distinct_.sizes) {
  if (!is_distributed(array)) return;
  if (mesh.contains(*array.storage->distributed->sharding->mesh)) {
    sharding_ = view_.emplace(distinct_).sharding().lifted_to(mesh);
  } else {
    distinct_ = gathered(distinct_, why);
  }
}

Array OperandSource::fetch(const Sharding& wanted, ir::Why why) const {
  Sharding target = wanted;
  target.sizes = sharding_.sizes;
  const auto is_idle = [&](const Split& split) {
    return split.is_shard() && broadcasts(split.dim);
  };
  std::ranges::replace_if(target.splits, is_idle, Split());
  Array piece = reshard(view_ ? view_->read() : distinct_, sharding_, target, why);
  return expanded(truncated(std::move(piece), sizes_.size()), wanted.box().sizes);
}

Array piece_of(const Array& array, const Sharding& wanted, ir::Why why) {
  return OperandSource(array, *wanted.mesh, why).fetch(wanted, why);
}

Array gathered(const Array& array, ir::Why why) {
  return piece_of(array, Sharding(*array.storage->distributed->sharding->mesh, array.sizes), why);
}

}  // namespace tarry::core
