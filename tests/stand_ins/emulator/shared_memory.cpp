#include "tests/stand_ins/emulator/shared_memory.h"

#include <algorithm>
#include <string>

#include "tests/stand_ins/emulator/grid.h"

namespace tarry::stand_in {

void SharedMemory::start_block() {
  std::ranges::fill(bytes_, '\xff');
  sync_block();
}

void SharedMemory::access(const char* data, size_t bytes, bool writes) {
  const size_t begin = data - bytes_.data();
  // A word's first byte stands for all four.
  for (size_t offset = begin; offset < begin + bytes; offset += 4) {
    Cell& cell = cells_[offset];
    if (writes) {
      // Two writes are let pass, since many threads may set one flag.
      check(cell.read, "writes", "read");
      check(cell.other_read, "writes", "read");
      cell.write = {now_, thread_};
    } else {
      check(cell.write, "reads", "wrote");
      // A reader in another warp takes the most to order, so it is the one to remember.
      const bool in_other_warp = cell.read.thread / kWarpSize != thread_ / kWarpSize;
      if (!is_ordered(cell.read) && (in_other_warp || is_ordered(cell.other_read))) {
        cell.other_read = cell.read;
      }
      cell.read = {now_, thread_};
    }
  }
}

bool SharedMemory::is_ordered(Touch touch) const {
  if (touch.time < block_synced_ || touch.thread == thread_) return true;
  const unsigned warp = thread_ / kWarpSize;
  return touch.thread / kWarpSize == warp && touch.time < warp_synced_[warp];
}

void SharedMemory::check(Touch earlier, const char* deed, const char* earlier_deed) const {
  if (is_ordered(earlier)) return;
  kernel_breach(std::string(deed) + " shared memory that thread " + std::to_string(earlier.thread) +
                " " + earlier_deed + ", with no barrier between them");
}

}  // namespace tarry::stand_in
