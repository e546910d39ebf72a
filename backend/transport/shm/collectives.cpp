#include "backend/transport/shm/collectives.h"

#include "backend/transport/combine.h"
#include "backend/transport/matching.h"
#include "ir/ops/ops.h"

namespace tarry::backend::shm {
namespace {

// As the root of a reduce or a gather, makes it an all_reduce or an all_gather.
constexpr int kEveryone = -1;

// Below this, a second meeting costs more than every member reducing everything.
constexpr int64_t kMinBytesToShare = 32 << 10;

// A reduction reads its input twice, so a chunk must stay in the L2 cache beside its copies.
constexpr int64_t kReducedChunkBytes = 256 << 10;

constexpr int64_t kLine = kCacheLine;

}  // namespace

Collectives::Collectives(const Group& group)
    : roster_(group.roster()),
      slots_(group),
      rank_(roster_.rank()),
      size_(roster_.size()),
      lane_bytes_(Slots::lane_bytes(size_)),
      sources_(size_) {}

void Collectives::run(const CollectiveCall& call) {
  namespace ops = ir::ops;
  call_ = &call;
  if (size_ == 1 && call.op->has(ir::kInPlace)) return;
  if (call.op == &ops::all_reduce) return all_reduce();
  if (call.op == &ops::all_gather) return gather(kEveryone);
  if (call.op == &ops::reduce_scatter) return reduce_scatter();
  if (call.op == &ops::broadcast) return broadcast();
  if (call.op == &ops::reduce) return reduce(call.root);
  if (call.op == &ops::gather) return gather(call.root);
  if (call.op == &ops::scatter) return scatter();
  if (call.op == &ops::all_to_all) return all_to_all();
  if (call.op == &ops::barrier) return meet();
  fail(call.op->name, "is not a collective");
}

template <typename Write, typename Read>
void Collectives::stage(int64_t capacity, Write write, Read read) {
  for (Cutter cutter(*call_, capacity); cutter.next(pieces_) > 0;) {
    for (const Piece& piece : pieces_) write(piece);
    meet();
    for (const Piece& piece : pieces_) read(piece);
  }
}

// Combines what lies at `offset_of(member)` in each other slot with `own`, which needs no staging.
template <typename Offset>
void Collectives::combine_at(Offset offset_of, const std::byte* own, std::byte* output,
                             int64_t bytes) {
  for (int member = 0; member < size_; ++member) {
    sources_[member] = member == rank_ ? own : slots_.inbox(member) + offset_of(member);
  }
  combine(call_->dtype, call_->reduction, sources_, output, bytes / bytes_of(1));
}

void Collectives::broadcast() {
  const int root = call_->root;
  stage(
      kSlotBytes,
      [&](const Piece& piece) {
        if (rank_ == root) copy(slots_.outbox() + piece.offset, piece.input, piece.bytes);
      },
      [&](const Piece& piece) {
        if (rank_ != root) copy(piece.output, slots_.inbox(root) + piece.offset, piece.bytes);
      });
}

void Collectives::reduce(int root) {
  stage(
      kReducedChunkBytes,
      [&](const Piece& piece) {
        if (rank_ != root) copy(slots_.outbox() + piece.offset, piece.input, piece.bytes);
      },
      [&](const Piece& piece) {
        if (rank_ != root && root != kEveryone) return;
        combine_at([&](int) { return piece.offset; }, piece.input, piece.output, piece.bytes);
      });
}

// Two members pass over memory least if each reduces everything. Both ways combine each element in
// rank order, so the choice never shows in a result.
void Collectives::all_reduce() {
  if (size_ == 2 || bytes_of(call_->segments.front().count) < kMinBytesToShare) {
    return reduce(kEveryone);
  }
  for (Cutter cutter(*call_, kSlotBytes); cutter.next(pieces_) > 0;) {
    for (const Piece& piece : pieces_) all_reduce_in_shares(piece);
  }
}

// Each member reduces one share and publishes it, so its work does not grow with the group.
void Collectives::all_reduce_in_shares(const Piece& piece) {
  const int64_t share = (piece.bytes + size_ * kLine - 1) / (size_ * kLine) * kLine;
  const auto start = [&](int member) { return std::min(member * share, piece.bytes); };
  const auto bytes = [&](int member) { return start(member + 1) - start(member); };

  copy(slots_.outbox(), piece.input, start(rank_));
  const int64_t rest = start(rank_ + 1);
  copy(slots_.outbox() + rest, piece.input + rest, piece.bytes - rest);
  meet();
  combine_at([&](int) { return start(rank_); }, piece.input + start(rank_), slots_.outbox(),
             bytes(rank_));
  meet();
  for (int member = 0; member < size_; ++member) {
    copy(piece.output + start(member), slots_.inbox(member), bytes(member));
  }
}

void Collectives::gather(int root) {
  stage(
      kSlotBytes,
      [&](const Piece& piece) {
        if (rank_ != root && size_ > 1)
          copy(slots_.outbox() + piece.offset, piece.input, piece.bytes);
      },
      [&](const Piece& piece) {
        if (rank_ != root && root != kEveryone) return;
        for (int member = 0; member < size_; ++member) {
          const std::byte* source =
              member == rank_ ? piece.input : slots_.inbox(member) + piece.offset;
          copy(piece.output + member * piece.stride, source, piece.bytes);
        }
      });
}

// Puts each other member's part of the piece into that member's lane.
void Collectives::fill_lanes(const Piece& piece) {
  for (int member = 0; member < size_; ++member) {
    if (member == rank_) continue;
    copy(slots_.outbox() + slots_.lane(rank_, member) + piece.offset,
         piece.input + member * piece.stride, piece.bytes);
  }
}

void Collectives::scatter() {
  const int root = call_->root;
  stage(
      lane_bytes_,
      [&](const Piece& piece) {
        if (rank_ == root) fill_lanes(piece);
      },
      [&](const Piece& piece) {
        const std::byte* source =
            rank_ == root ? piece.input + rank_ * piece.stride
                          : slots_.inbox(root) + slots_.lane(root, rank_) + piece.offset;
        copy(piece.output, source, piece.bytes);
      });
}

void Collectives::reduce_scatter() {
  stage(
      lane_bytes_, [&](const Piece& piece) { fill_lanes(piece); },
      [&](const Piece& piece) {
        combine_at([&](int member) { return slots_.lane(member, rank_) + piece.offset; },
                   piece.input + rank_ * piece.stride, piece.output, piece.bytes);
      });
}

void Collectives::all_to_all() {
  write_counts(*call_, reinterpret_cast<int64_t*>(slots_.outbox()));
  meet();
  const int64_t longest = bytes_of(match_counts(roster_, [this](int member) {
    return reinterpret_cast<const int64_t*>(slots_.inbox(member));
  }));
  find_routes(*call_, rank_, size_, routes_);
  for (int64_t done = 0; done < longest; done += lane_bytes_) {
    slots_.trade(call_->op->name, routes_, done, lane_bytes_);
  }
}

}  // namespace tarry::backend::shm
