// Hands out offsets in a buffer that grows as needed, reusing the tightest gap first.
#pragma once

#include <cstdint>
#include <map>
#include <set>

namespace tarry::ir {

class Arena {
 public:
  int64_t allocate(int64_t bytes);
  void release(int64_t offset, int64_t bytes);
  int64_t size() const { return size_; }

 private:
  using Gap = std::map<int64_t, int64_t>::iterator;

  void add_gap(int64_t offset, int64_t bytes);
  void remove_gap(Gap gap);

  int64_t size_ = 0;
  std::map<int64_t, int64_t> gaps_;                // Bytes by offset. No two gaps touch.
  std::set<std::pair<int64_t, int64_t>> by_size_;  // Bytes, then offset.
};

}  // namespace tarry::ir
