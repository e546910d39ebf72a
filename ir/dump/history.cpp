#include "ir/dump/history.h"

#include <algorithm>
#include <map>
#include <span>

namespace tarry::ir::dump {
namespace {

constexpr size_t kLongestBody = 128;
constexpr size_t kKeptAtStart = 512;
constexpr size_t kKeptAtEnd = 1024;

int nesting_of(std::span<const Stretch> stretches) {
  int deepest = 0;
  for (const Stretch& stretch : stretches) {
    if (stretch.is_loop()) deepest = std::max(deepest, 1 + nesting_of(stretch.body));
  }
  return deepest;
}

// Folds the last `length` entries into the loop before them, or with their twins into a new one.
bool fold(History& history, size_t length) {
  const std::span<const Stretch> tail = std::span(history).last(length);
  const std::span<Stretch> rest = std::span(history).first(history.size() - length);
  if (!rest.back().is_unordered && std::ranges::equal(rest.back().body, tail)) {
    ++rest.back().count;
    history.resize(rest.size());
    return true;
  }
  if (rest.size() < length || !std::ranges::equal(rest.last(length), tail) ||
      nesting_of(tail) == kMaxNesting) {
    return false;
  }
  Stretch loop{.count = 2, .body = {tail.begin(), tail.end()}};
  history.resize(rest.size() - length);
  history.push_back(std::move(loop));
  return true;
}

void drop_order_of_middle(History& history) {
  const auto first = history.begin() + kKeptAtStart;
  const auto last = history.end() - kKeptAtEnd;
  std::map<int32_t, int64_t> counts;
  for_each_total({first, last}, [&](int32_t flush, int64_t count) { counts[flush] += count; });
  *first = {.is_unordered = true};
  for (const auto& [flush, count] : counts) first->body.push_back({flush, count});
  history.erase(first + 1, last);
}

}  // namespace

void append(History& history, int32_t flush) {
  if (!history.empty() && history.back().flush == flush) {
    ++history.back().count;
  } else {
    history.push_back({flush});
  }
  for (size_t length = 2; length <= kLongestBody && length < history.size();) {
    length = fold(history, length) ? 2 : length + 1;
  }
  if (history.size() >= 2 * kKeptAtStart + kKeptAtEnd) drop_order_of_middle(history);
}

}  // namespace tarry::ir::dump
