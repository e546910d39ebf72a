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

}  // namespace tarry::backend
