// What lies in a group's shared memory. It starts as zeros, and a pipe costs nothing until it is
// used.
#pragma once

#include "backend/transport/doorbell.h"
#include "backend/transport/matching.h"
#include "backend/transport/noticeboard.h"

namespace tarry::backend::shm {

inline constexpr int64_t kSlotBytes = 1 << 20;
inline constexpr int64_t kPipeBytes = 1 << 20;

static_assert(std::atomic<int64_t>::is_always_lock_free, "a lock would be private to a process");

struct Member {
  Doorbell exchange_bell;
  Doorbell network_bell;  // For its other collectives, while they wait for another host.
  alignas(kCacheLine) std::atomic<int64_t> steps_published;
  alignas(kCacheLine) std::byte slots[2][kSlotBytes];  // The members take turns at these.
};

// From one member to another, on the noticeboard.
struct alignas(kCacheLine) Note {
  std::atomic<int64_t> round;  // The latest in which either of the two has been here.
  size_t size;
  char bytes[Noticeboard::kMaxBytes];
};

// Written by one side of a pipe. The counters run for the life of the group.
struct alignas(kCacheLine) PipeEnd {
  std::atomic<int64_t> transfers_begun;
  std::atomic<int64_t> bytes_moved;
  TypeRecord types[2];  // Of the last two transfers begun.
};

// Carries sends from one member to another.
struct Pipe {
  PipeEnd sender;
  PipeEnd receiver;
  std::byte ring[kPipeBytes];
};

// One Doorbell for the steps of collectives, then each Member, then for each ordered pair two
// Notes, and last for each a Pipe.
class Layout {
 public:
  static size_t notes_offset(size_t size) { return sizeof(Doorbell) + size * sizeof(Member); }
  static size_t pipes_offset(size_t size) {
    return notes_offset(size) + size * size * 2 * sizeof(Note);
  }
  static size_t bytes(size_t size) { return pipes_offset(size) + size * size * sizeof(Pipe); }

  Layout(std::byte* base, size_t size) : base_(base), size_(size) {}

  Doorbell& step_bell() const { return *reinterpret_cast<Doorbell*>(base_); }
  Member& member(int rank) const {
    return reinterpret_cast<Member*>(base_ + sizeof(Doorbell))[rank];
  }
  Note* notes(int from, int to) const {
    return reinterpret_cast<Note*>(base_ + notes_offset(size_)) + 2 * (from * size_ + to);
  }
  Pipe& pipe(int from, int to) const {
    return reinterpret_cast<Pipe*>(base_ + pipes_offset(size_))[from * size_ + to];
  }

 private:
  std::byte* base_;
  size_t size_;
};

}  // namespace tarry::backend::shm
