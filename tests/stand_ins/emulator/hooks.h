// Follows a kernel's loads and stores. Device code is compiled with -fsanitize=thread, which calls
// a hook before each, and the emulator defines the hooks in place of the sanitizer's library.
#pragma once

#include <span>
#include <vector>

#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/emulator/shared_memory.h"

namespace tarry::stand_in {

// What a kernel may address besides allocations.
struct KernelMemory {
  std::span<const char> local;
  std::span<const char> constants;
  SharedMemory* shared;
};

void watch_accesses(const KernelMemory& memory);

// Exactly the bytes of allocations that were read or written since.
std::vector<Access> take_accesses();

}  // namespace tarry::stand_in
