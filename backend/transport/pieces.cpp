#include "backend/transport/pieces.h"

#include "ir/ops/ops.h"

namespace tarry::backend {
namespace {

template <typename Byte>
std::span<Byte> part_of(std::span<Byte> bytes, size_t start, size_t width) {
  const std::span<Byte> rest = bytes.subspan(std::min(start, bytes.size()));
  return rest.first(std::min(width, rest.size()));
}

int64_t count_between(const CollectiveCall& call, int from, int to) {
  const int hub = call.op == &ir::ops::gather ? to : from;
  return hub == call.root ? call.segments.front().count : 0;
}

}  // namespace

int64_t Cutter::next(std::vector<Piece>& pieces) {
  pieces.clear();
  int64_t used = 0;
  while (used < capacity_ && segment_ < call_.segments.size()) {
    const Segment& segment = call_.segments[segment_];
    const int64_t total = segment.count * static_cast<int64_t>(elementSize(call_.dtype));
    const int64_t bytes = std::min(total - done_, capacity_ - used);
    if (bytes > 0) {
      // A member that has no use for one of the pointers may leave it null.
      pieces.push_back({segment.input != nullptr ? segment.input + done_ : nullptr,
                        segment.output != nullptr ? segment.output + done_ : nullptr, bytes, total,
                        used});
    }
    used += bytes;
    done_ += bytes;
    if (done_ == total) {
      ++segment_;
      done_ = 0;
    }
  }
  return used;
}

Route Route::part(int64_t start, int64_t width) const {
  return {part_of(out, start, width), part_of(in, start, width)};
}

void find_routes(const CollectiveCall& call, int rank, int size, std::vector<Route>& routes) {
  const bool has_counts = call.op == &ir::ops::all_to_all;
  const size_t width = elementSize(call.dtype);
  const std::byte* input = call.segments.front().input;
  std::byte* output = call.segments.front().output;
  routes.clear();
  for (int peer = 0; peer < size; ++peer) {
    const size_t out = has_counts ? call.send_counts[peer] : count_between(call, rank, peer);
    const size_t in = has_counts ? call.receive_counts[peer] : count_between(call, peer, rank);
    routes.push_back({{input, out * width}, {output, in * width}});
    input += out * width;
    output += in * width;
  }
}

}  // namespace tarry::backend
