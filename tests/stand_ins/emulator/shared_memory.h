// A block's __shared__ variables. They start poisoned, and it is a breach for one thread to read
// and another to write the same place with no barrier between them, whichever comes first.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "tests/stand_ins/emulator/machine.h"

namespace tarry::stand_in {

class SharedMemory {
 public:
  explicit SharedMemory(std::span<char> bytes) : bytes_(bytes), cells_(bytes.size()) {}

  std::span<const char> bytes() const { return bytes_; }

  void start_block();
  void set_thread(unsigned thread) { thread_ = thread; }
  void sync_block() { block_synced_ = ++now_; }
  void sync_warp() { warp_synced_[thread_ / kWarpSize] = ++now_; }

  void access(const char* data, size_t bytes, bool writes);

 private:
  struct Touch {
    uint32_t time = 0;
    unsigned thread = 0;
  };
  struct Cell {
    Touch write;
    Touch read;
    Touch other_read;  // Not ordered before `read`.
  };

  // Whether it comes before what the running thread does now.
  bool is_ordered(Touch touch) const;
  void check(Touch earlier, const char* deed, const char* earlier_deed) const;

  std::span<char> bytes_;
  std::vector<Cell> cells_;
  unsigned thread_ = 0;
  uint32_t now_ = 0;  // Counts barriers of both kinds.
  uint32_t block_synced_ = 0;
  std::array<uint32_t, kMaxBlockThreads / kWarpSize> warp_synced_ = {};
};

}  // namespace tarry::stand_in
