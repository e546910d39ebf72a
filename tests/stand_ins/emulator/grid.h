// Runs the threads of a kernel, one at a time, on the emulator's thread.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tests/stand_ins/emulator/kernel_abi.h"

namespace tarry::stand_in {

struct Launch {
  std::string name;
  void (*kernel)(const void* parameters);
  std::span<const char> constants;  // The rest of the kernel's program.
  std::span<char> shared_memory;
  StandInIndex grid_size;
  StandInIndex block_size;
  std::vector<char> parameters;
  uint64_t seed;
};

// For Work::advance. The kernel's accesses count as that work's.
void run_grid(const Launch& launch);

bool is_in_kernel();

// A breach that names the running kernel and thread, and goes on with `deed`.
[[noreturn]] void kernel_breach(const std::string& deed);

}  // namespace tarry::stand_in
