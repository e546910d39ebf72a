// What the emulated machine has, and which of its GPUs a thread is using.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tarry::stand_in {

struct Machine {
  uint64_t seed;
  int gpus;  // Negative if there is no driver.
  size_t memory_bytes;
  int architecture;
};

// As the environment describes it on first use.
const Machine& machine();

// The calling thread's own.
int& current_device();

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kMaxBlockThreads = 1024;
inline constexpr unsigned kMaxBlockDepth = 64;
inline constexpr unsigned kMaxGridWidth = 0x7fffffff;
inline constexpr unsigned kMaxGridHeight = 65535;  // And depth.
inline constexpr size_t kMaxParameterBytes = 32764;

}  // namespace tarry::stand_in
