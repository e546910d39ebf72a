// How a test looks into the stand-ins and makes them misbehave. Link tarry_emulator.
//
// The environment sets up the emulated machine:
//   TARRY_STAND_IN_SEED        the order in which streams run (default 1)
//   TARRY_STAND_IN_GPUS        how many there are (default 8); -1 is a machine with no driver
//   TARRY_STAND_IN_MEMORY_MIB  the memory of each (default 4096)
//   TARRY_STAND_IN_ARCH        their compute capability, 80 or 90 (default 90)
//   TARRY_STAND_IN_NVRTC       the real libnvrtc.so.13 (default: the one that CMake found)
//   CXX                        the GCC that compiles device code for the host (default c++)
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tarry::stand_in {

// Calls so far to an API function, such as "cudaMalloc".
int64_t calls(const std::string& function);

// Makes one call to `function` do nothing and return `status`, after `skip` that go as usual.
// With a status of kSilently it does nothing and reports success; cudaStreamWaitEvent honours that.
void fail_next(const std::string& function, int status, int64_t skip = 0);
inline constexpr int kSilently = -1;

// While the device is held, streams take work and run none.
void hold_device(bool held);

// Like a kernel that faults: from now on runtime calls return `status`, and no more work runs.
void crash_device(int status);

// Of the live streams, oldest first. 0 is the least and -5 the greatest.
std::vector<int> stream_priorities();

}  // namespace tarry::stand_in
