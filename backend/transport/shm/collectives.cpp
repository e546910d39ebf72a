#include "backend/transport/shm/collectives.h"

#include <cstring>

#include "backend/transport/combine.h"
#include "backend/transport/wording.h"
#include "ir/ops/ops.h"

namespace tarry::backend::shm {
namespace {

// As the root of a reduce or a gather, makes it an all_reduce or an all_gather.
constexpr int kEveryone = -1;

// Below this, a second meeting costs more than every member reducing everything.
constexpr int64_t kMinBytesToShare = 32 << 10;

constexpr int64_t kLine = kCacheLine;

void copy(std::byte* to, const std::byte* from, int64_t bytes) {
  if (bytes > 0 && to != from) std::memcpy(to, from, bytes);
}

// How much of `total` lies in the `width` bytes from `start`.
int64_t portion(int64_t total, int64_t start, int64_t width) {
  return std::clamp<int64_t>(total - start, 0, width);
}

}  // namespace

Collectives::Collectives(const Group& group)
    : group_(group),
      layout_(group.layout()),
      rank_(group.rank()),
      size_(group.size()),
      lane_bytes_(kSlotBytes / std::max(size_ - 1, 1) / kLine * kLine),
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

// Cuts and packs the call's segments into `pieces_`, `capacity` bytes for each call of `step`.
template <typename Step>
void Collectives::for_each_step(int64_t capacity, Step step) {
  pieces_.clear();
  int64_t used = 0;
  for (const Segment& segment : call_->segments) {
    const int64_t total = bytes_of(segment.count);
    for (int64_t done = 0; done < total;) {
      const int64_t bytes = portion(total, done, capacity - used);
      // A member that has no use for one of the pointers may leave it null.
      pieces_.push_back({segment.input != nullptr ? segment.input + done : nullptr,
                         segment.output != nullptr ? segment.output + done : nullptr, bytes, total,
                         used});
      done += bytes;
      used += bytes;
      if (used == capacity) {
        step();
        pieces_.clear();
        used = 0;
      }
    }
  }
  if (used > 0) step();
}

template <typename Write, typename Read>
void Collectives::stage(int64_t capacity, Write write, Read read) {
  for_each_step(capacity, [&] {
    for (const Piece& piece : pieces_) write(piece);
    meet();
    for (const Piece& piece : pieces_) read(piece);
  });
}

// Slots change hands, so that a member fills one that it has read. Writing to lines that another
// core read last is up to five times slower when the two share no cache.
std::byte* Collectives::slot(int member, int64_t step) const {
  return layout_.member(static_cast<int>((member + step / 2) % size_)).slots[step % 2];
}

void Collectives::meet() {
  layout_.member(rank_).steps_published = ++steps_;
  const auto is_absent = [this](int member) {
    return layout_.member(member).steps_published < steps_;
  };
  const auto all_here = [&] {
    for (int member = 0; member < size_; ++member) {
      if (is_absent(member)) return false;
    }
    return true;
  };
  // Only the last to come rings, so that a sleeper wakes once a step.
  if (all_here()) return group_.ring(layout_.step_bell());
  group_.wait(call_->op->name, layout_.step_bell(), all_here, is_absent);
}

// Combines what lies at `offset_of(member)` in each other slot with `own`, which needs no staging.
template <typename Offset>
void Collectives::combine_at(Offset offset_of, const std::byte* own, std::byte* output,
                             int64_t bytes) {
  for (int member = 0; member < size_; ++member) {
    sources_[member] = member == rank_ ? own : inbox(member) + offset_of(member);
  }
  combine(call_->dtype, call_->reduction, sources_, output, bytes / bytes_of(1));
}

void Collectives::broadcast() {
  const int root = call_->root;
  stage(
      kSlotBytes,
      [&](const Piece& piece) {
        if (rank_ == root) copy(outbox() + piece.offset, piece.input, piece.bytes);
      },
      [&](const Piece& piece) {
        if (rank_ != root) copy(piece.output, inbox(root) + piece.offset, piece.bytes);
      });
}

void Collectives::reduce(int root) {
  stage(
      kSlotBytes,
      [&](const Piece& piece) {
        if (rank_ != root) copy(outbox() + piece.offset, piece.input, piece.bytes);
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
  for_each_step(kSlotBytes, [&] {
    for (const Piece& piece : pieces_) all_reduce_in_shares(piece);
  });
}

// Each member reduces one share and publishes it, so its work does not grow with the group.
void Collectives::all_reduce_in_shares(const Piece& piece) {
  const int64_t share = (piece.bytes + size_ * kLine - 1) / (size_ * kLine) * kLine;
  const auto start = [&](int member) { return std::min(member * share, piece.bytes); };
  const auto bytes = [&](int member) { return start(member + 1) - start(member); };

  copy(outbox(), piece.input, start(rank_));
  const int64_t rest = start(rank_ + 1);
  copy(outbox() + rest, piece.input + rest, piece.bytes - rest);
  meet();
  combine_at([&](int) { return start(rank_); }, piece.input + start(rank_), outbox(), bytes(rank_));
  meet();
  for (int member = 0; member < size_; ++member) {
    copy(piece.output + start(member), inbox(member), bytes(member));
  }
}

void Collectives::gather(int root) {
  stage(
      kSlotBytes,
      [&](const Piece& piece) {
        if (rank_ != root && size_ > 1) copy(outbox() + piece.offset, piece.input, piece.bytes);
      },
      [&](const Piece& piece) {
        if (rank_ != root && root != kEveryone) return;
        for (int member = 0; member < size_; ++member) {
          const std::byte* source = member == rank_ ? piece.input : inbox(member) + piece.offset;
          copy(piece.output + member * piece.stride, source, piece.bytes);
        }
      });
}

// Puts each other member's part of the piece into that member's lane.
void Collectives::fill_lanes(const Piece& piece) {
  for (int member = 0; member < size_; ++member) {
    if (member == rank_) continue;
    copy(outbox() + lane(rank_, member) + piece.offset, piece.input + member * piece.stride,
         piece.bytes);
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
        const std::byte* source = rank_ == root ? piece.input + rank_ * piece.stride
                                                : inbox(root) + lane(root, rank_) + piece.offset;
        copy(piece.output, source, piece.bytes);
      });
}

void Collectives::reduce_scatter() {
  stage(
      lane_bytes_, [&](const Piece& piece) { fill_lanes(piece); },
      [&](const Piece& piece) {
        combine_at([&](int member) { return lane(member, rank_) + piece.offset; },
                   piece.input + rank_ * piece.stride, piece.output, piece.bytes);
      });
}

void Collectives::all_to_all() {
  const Segment& segment = call_->segments.front();
  const int64_t longest = bytes_of(compare_counts());
  for (int64_t done = 0; done < longest; done += lane_bytes_) {
    const std::byte* input = segment.input;
    const std::byte* own = nullptr;
    for (int member = 0; member < size_; ++member) {
      const int64_t total = bytes_of(call_->send_counts[member]);
      const std::byte* rest = input + std::min(done, total);
      if (member == rank_) {
        own = rest;
      } else {
        copy(outbox() + lane(rank_, member), rest, portion(total, done, lane_bytes_));
      }
      input += total;
    }
    meet();
    std::byte* output = segment.output;
    for (int member = 0; member < size_; ++member) {
      const int64_t total = bytes_of(call_->receive_counts[member]);
      copy(output + std::min(done, total),
           member == rank_ ? own : inbox(member) + lane(member, rank_),
           portion(total, done, lane_bytes_));
      output += total;
    }
  }
}

// Every member checks every pair, so that all report the same mismatch. Gives the largest count.
int64_t Collectives::compare_counts() {
  auto* own = reinterpret_cast<int64_t*>(outbox());
  std::copy_n(call_->send_counts.begin(), size_, own);
  std::copy_n(call_->receive_counts.begin(), size_, own + size_);
  meet();
  const auto counts = [this](int member) {
    return reinterpret_cast<const int64_t*>(inbox(member));
  };
  int64_t largest = 0;
  for (int from = 0; from < size_; ++from) {
    for (int to = 0; to < size_; ++to) {
      const int64_t sent = counts(from)[to];
      const int64_t expected = counts(to)[size_ + from];
      if (sent != expected) {
        fail("all_to_all", "{}",
             mismatched(group_.world_rank(from), sent, group_.world_rank(to), expected));
      }
      largest = std::max(largest, sent);
    }
  }
  return largest;
}

}  // namespace tarry::backend::shm
