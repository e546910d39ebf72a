// Whether the buffers of one piece of work get in each other's way.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in {

// True if a range that is written overlaps any other.
inline bool overwrites_itself(std::vector<Access> accesses) {
  std::ranges::sort(accesses, {}, &Access::data);
  uintptr_t end_of_any = 0;
  uintptr_t end_of_writes = 0;
  for (const Access& access : accesses) {
    if (access.bytes == 0) continue;
    const auto begin = reinterpret_cast<uintptr_t>(access.data);
    if (begin < (access.writes ? end_of_any : end_of_writes)) return true;
    end_of_any = std::max(end_of_any, begin + access.bytes);
    if (access.writes) end_of_writes = begin + access.bytes;
  }
  return false;
}

}  // namespace tarry::stand_in
