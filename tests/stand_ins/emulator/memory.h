// Device memory and pinned host memory. Both come from one reserved stretch of addresses, which is
// used up before any address is used again, so that a stale pointer finds nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in {

inline constexpr size_t kPageBytes = 4096;
inline constexpr size_t kAddressSpaceBytes = size_t{256} << 30;

// Where the reserved stretch begins.
char* address_space();

// Zeroed host memory that costs nothing until it is touched.
char* reserve_lazily(size_t bytes);

struct Allocation {
  char* data;
  size_t bytes;
  int device;
  bool pinned;
};

// On the current device, aligned to 256 bytes and no more, with every bit set: NaN, or -1. Null if
// there is no room.
void* allocate(size_t bytes, bool pinned);
void release(const Allocation& allocation);

size_t bytes_in_use(int device);

// The live allocation that holds all of the range.
std::optional<Allocation> find_allocation(const void* data, size_t bytes = 1);

// The same, but a breach unless work on `device` may make this access.
Allocation check_bounds(const std::string& work, const Access& access, int device);

// Such as "writes 4 bytes at offset 1024 of a device allocation of 1024 bytes".
std::string describe(const Access& access);

// Lets the calling thread address device memory. Any other faults, if the CPU has protection keys.
void open_device_memory();

}  // namespace tarry::stand_in
