// Phrases that the errors of a job share.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <string>
#include <vector>

namespace tarry::backend {

// "rank 1", "ranks 1 and 2", "ranks 1, 2 and 5".
inline std::string name_ranks(const std::vector<int>& ranks) {
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (size_t i = 0; i < ranks.size(); ++i) {
    if (i > 0) text += i + 1 < ranks.size() ? ", " : " and ";
    text += std::to_string(ranks[i]);
  }
  return text;
}

// "rank 0 timed out after 60 s (TARRY_TIMEOUT) waiting for rank 1".
inline std::string timed_out(int rank, std::chrono::milliseconds timeout,
                             const std::vector<int>& absent) {
  return fmt::format("rank {} timed out after {} s (TARRY_TIMEOUT) waiting for {}", rank,
                     std::chrono::duration<double>(timeout).count(), name_ranks(absent));
}

// "rank 0 sends f32[3] to rank 1, which expects f32[2]".
inline std::string mismatched(int from, std::string_view sent, int to, std::string_view expected) {
  return fmt::format("rank {} sends {} to rank {}, which expects {}", from, sent, to, expected);
}

inline std::string mismatched(int from, int64_t sent, int to, int64_t expected) {
  return mismatched(from, fmt::format("{} elements", sent), to, std::to_string(expected));
}

}  // namespace tarry::backend
