#include "core/sharding/reshard.h"

#include "backend/runtime/log.h"
#include "core/record/call.h"
#include "core/sharding/moves.h"
#include "ir/fail.h"

namespace tarry::core {
namespace {

// Where several dimensions of a mesh shard one of the tensor, the later cut the pieces of the
// earlier. So they are undone from the last and done from the first.
class Resharder {
 public:
  Resharder(Array piece, Sharding from, const Sharding& to, ir::Why why)
      : piece_(std::move(piece)), now_(std::move(from)), to_(to), why_(why) {}

  // The moves that shrink the piece come first, so that the others have less to send.
  Array run() && {
    while (try_each(&Resharder::take_piece) || try_each(&Resharder::reduce_scatter) ||
           try_each(&Resharder::exchange) || try_each(&Resharder::reduce) ||
           try_each(&Resharder::gather) || try_each(&Resharder::take_share)) {
    }
    return std::move(piece_);
  }

 private:
  bool try_each(bool (Resharder::*move)(size_t)) {
    for (size_t i = 0; i < now_.splits.size(); ++i) {
      if (!is_done(i) && (this->*move)(i)) return true;
    }
    return false;
  }

  bool is_done(size_t i) const {
    const Split& split = now_.splits[i];
    return split == to_.splits[i] && (!split.is_shard() || is_done_before(i, split.dim));
  }

  bool is_done_before(size_t i, int64_t dim) const {
    while (i-- > 0) {
      const bool cuts_it = now_.splits[i].shards(dim) || to_.splits[i].shards(dim);
      if (cuts_it && now_.splits[i] != to_.splits[i]) return false;
    }
    return true;
  }

  bool is_last_to_cut(size_t i, int64_t dim) const {
    return std::none_of(now_.splits.begin() + i + 1, now_.splits.end(),
                        [&](const Split& later) { return later.shards(dim); });
  }

  bool can_shard(size_t i) const {
    const Split& to = to_.splits[i];
    return to.is_shard() && is_done_before(i, to.dim) && is_last_to_cut(i, to.dim);
  }

  bool can_unshard(size_t i) const {
    return now_.splits[i].is_shard() && is_last_to_cut(i, now_.splits[i].dim);
  }

  // A split as this rank's line sees it.
  static Split in_line(const Sharding& sharding, size_t i) {
    const Split& split = sharding.splits[i];
    const Mesh& mesh = *sharding.mesh;
    int64_t outer = 0;
    for (size_t k = 0; k < i; ++k) {
      if (sharding.splits[k].shards(split.dim)) outer = outer * mesh.shape[k] + mesh.coordinate[k];
    }
    DimVector cuts(IntArrayRef(split.cuts).slice(outer * mesh.shape[i], mesh.shape[i] + 1));
    const int64_t origin = cuts[0];
    for (int64_t& at : cuts) at -= origin;
    return Split::shard(split.dim, std::move(cuts));
  }

  Line line(size_t i) const { return {now_.mesh->lines[i], why_}; }

  bool become(size_t i, Split split, Array piece) {
    now_.splits[i] = std::move(split);
    piece_ = std::move(piece);
    return true;
  }

  bool take_piece(size_t i) {
    return now_.splits[i].is_replicate() && can_shard(i) &&
           become(i, to_.splits[i], line(i).take_piece(piece_, in_line(to_, i)));
  }

  bool reduce_scatter(size_t i) {
    const Split& from = now_.splits[i];
    return from.is_partial() && can_shard(i) &&
           become(i, to_.splits[i], line(i).reduce_scatter(piece_, from.op, in_line(to_, i)));
  }

  bool exchange(size_t i) {
    return can_unshard(i) && can_shard(i) &&
           become(i, to_.splits[i], line(i).exchange(piece_, in_line(now_, i), in_line(to_, i)));
  }

  bool reduce(size_t i) {
    const Split& from = now_.splits[i];
    return from.is_partial() && become(i, {}, line(i).reduce(piece_, from.op));
  }

  bool gather(size_t i) {
    return can_unshard(i) && become(i, {}, line(i).gather(piece_, in_line(now_, i)));
  }

  bool take_share(size_t i) {
    const Split& to = to_.splits[i];
    return to.is_partial() && become(i, to, line(i).take_share(piece_, to.op));
  }

  Array piece_;
  Sharding now_;
  const Sharding& to_;
  ir::Why why_;
};

void log_replication(const Sharding& from, ir::Why why) {
  backend::log(backend::LogLevel::kInfo, [&] {
    return fmt::format("{} at {} replicates {} {} first: {}", call_name(),
                       backend::source_line(current_call.site), ir::to_string(from.sizes),
                       to_string(from),
                       why == ir::Why::kView ? "its view cannot keep the shards"
                                             : "there is no cheaper way to run on shards");
  });
}

}  // namespace

Array reshard(Array piece, const Sharding& from, const Sharding& to, ir::Why why) {
  if (from.splits == to.splits) return piece;
  const bool is_unasked = why == ir::Why::kView || why == ir::Why::kReplicate;
  if (is_unasked && gathers(from, to)) log_replication(from, why);
  return Resharder(std::move(piece), from, to, why).run();
}

bool gathers(const Sharding& from, const Sharding& to) {
  for (size_t i = 0; i < from.splits.size(); ++i) {
    if (from.splits[i].is_shard() && !to.splits[i].is_shard() && from.mesh->shape[i] > 1)
      return true;
  }
  return false;
}

double traffic_of(const Split& from, const Split& to, int64_t ranks) {
  if (from == to || from.is_replicate()) return 0;
  const double others = 1 - 1.0 / static_cast<double>(ranks);
  if (from.is_partial()) return to.is_shard() ? others : 2 * others;
  return to.is_shard() ? others / static_cast<double>(ranks) : others;
}

}  // namespace tarry::core
