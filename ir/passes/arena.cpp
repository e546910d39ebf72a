#include "ir/passes/arena.h"

namespace tarry::ir {

int64_t Arena::allocate(int64_t bytes) {
  if (bytes == 0) return 0;
  if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
    const auto [room, offset] = *fit;
    remove_gap(gaps_.find(offset));
    add_gap(offset + bytes, room - bytes);
    return offset;
  }
  int64_t offset = size_;
  if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
    offset = gaps_.rbegin()->first;
    remove_gap(std::prev(gaps_.end()));
  }
  size_ = offset + bytes;
  return offset;
}

void Arena::release(int64_t offset, int64_t bytes) {
  if (bytes == 0) return;
  if (const auto next = gaps_.find(offset + bytes); next != gaps_.end()) {
    bytes += next->second;
    remove_gap(next);
  }
  if (auto previous = gaps_.lower_bound(offset); previous != gaps_.begin()) {
    if (--previous; previous->first + previous->second == offset) {
      offset = previous->first;
      bytes += previous->second;
      remove_gap(previous);
    }
  }
  add_gap(offset, bytes);
}

void Arena::add_gap(int64_t offset, int64_t bytes) {
  if (bytes == 0) return;
  gaps_.emplace(offset, bytes);
  by_size_.emplace(bytes, offset);
}

void Arena::remove_gap(Gap gap) {
  by_size_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

}  // namespace tarry::ir
