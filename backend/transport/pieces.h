// Cuts the buffers of a call into steps of bounded size.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "backend/communicator.h"

namespace tarry::backend {

// A run of one segment's bytes, and its place among the bytes that one step moves.
struct Piece {
  const std::byte* input;
  std::byte* output;
  int64_t bytes;
  int64_t stride;  // From one rank's part of the segment to the next rank's.
  int64_t offset;
};

// Packs a call's segments into steps of `capacity` bytes, of which only the last may be short.
class Cutter {
 public:
  Cutter(const CollectiveCall& call, int64_t capacity) : call_(call), capacity_(capacity) {}

  // Replaces `pieces` with those of the next step and gives its bytes, which are 0 at the end.
  int64_t next(std::vector<Piece>& pieces);

 private:
  const CollectiveCall& call_;
  int64_t capacity_;
  size_t segment_ = 0;
  int64_t done_ = 0;  // Of that segment.
};

// What this member sends to one other and receives from it.
struct Route {
  // The `width` bytes of each from `start`, or as many as there are.
  Route part(int64_t start, int64_t width) const;

  std::span<const std::byte> out;
  std::span<std::byte> in;
};

// Replaces `routes` with those of an all_to_all, a gather or a scatter, by member.
void find_routes(const CollectiveCall& call, int rank, int size, std::vector<Route>& routes);

inline void copy(std::byte* to, const std::byte* from, int64_t bytes) {
  if (bytes > 0 && to != from) std::memcpy(to, from, bytes);
}

}  // namespace tarry::backend
