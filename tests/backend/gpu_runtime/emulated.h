// Shorthand for tests that drive the public API over the stand-ins.
#pragma once

#include <cuda_runtime_api.h>

#include <thread>

#include "tests/stand_ins/controls.h"
#include "tests/support/tensors.h"

namespace tarry {

using stand_in::calls;
using stand_in::fail_next;

inline Tensor on_gpu(const Values& list) { return of(list).cuda(); }

inline auto throws_regex(const std::string& pattern) {
  return testing::ThrowsMessage<Error>(testing::ContainsRegex(pattern));
}

// For what other threads of this process are about to do. The job's time limit ends a hang.
inline void await_calls(const std::string& function, int64_t count) {
  while (calls(function) < count) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace tarry
