// The order of a rank's flushes, in bounded room.
//
// Repeats fold into loops as they come, so a million training steps, with an evaluation after each
// thousand, take a few entries. If there are too many all the same, the start and the end are kept,
// and what lies between is only counted.
#pragma once

#include <cstdint>
#include <vector>

namespace tarry::ir::dump {

// One kind of flush, or else a body, `count` times over.
struct Stretch {
  int32_t flush = -1;
  int64_t count = 1;
  std::vector<Stretch> body = {};
  bool is_unordered = false;  // The body has the right counts, but their order has been dropped.

  bool is_loop() const { return flush < 0; }
  bool operator==(const Stretch&) const = default;
};

using History = std::vector<Stretch>;

inline constexpr int kMaxNesting = 4;  // Of loops.

void append(History& history, int32_t flush);

// Calls `visit(flush, count)` for each innermost entry, with how often it came in all.
template <typename Visit>
void for_each_total(const History& history, const Visit& visit, int64_t times = 1) {
  for (const Stretch& stretch : history) {
    if (stretch.is_loop()) {
      for_each_total(stretch.body, visit, times * stretch.count);
    } else {
      visit(stretch.flush, times * stretch.count);
    }
  }
}

}  // namespace tarry::ir::dump
