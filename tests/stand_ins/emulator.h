// The emulated GPU that the stand-ins for the CUDA runtime, NVRTC, cuBLASLt and NCCL share.
// They are test doubles: never installed and never timed. controls.h is the side that tests use.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace tarry::stand_in {

// The first statement of every API function. Counts the call, and gives the status that a test has
// told it to fail with, or 0.
int enter(const char* function);

// A rule of the real libraries was broken. Prints "stand-in: " and the text, and ends the process
// with kBreachStatus: the code under test must not be able to catch it.
[[noreturn]] void breach(const std::string& text);
inline constexpr int kBreachStatus = 86;

// A range of device memory. It must lie within one allocation.
struct Access {
  const void* data = nullptr;
  size_t bytes = 0;
  bool writes = false;
};

struct Work {
  std::string name;
  // Checked against other streams' work for a path of events between the two.
  std::vector<Access> accesses = {};
  // Called on the emulator's thread, where device memory can be addressed, once the work heads its
  // stream, and again until it returns true. It must not block: other streams run in between.
  std::function<bool()> advance = {};
  // It spins until other ranks have launched, as a collective does.
  bool waits_for_peers = false;
};

// Queues work to run later. A breach unless `stream` is live and was made non-blocking.
void enqueue(cudaStream_t stream, Work work);

// For calls that may wait for the whole device. A breach while work that waits for peers is
// unfinished, since on hardware that can deadlock. Otherwise finishes all queued work, unless the
// device is held. Hardware does not promise the wait, so it orders nothing for the race detector.
void wait_for_device(const char* function);

}  // namespace tarry::stand_in
