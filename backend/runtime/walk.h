// Walks one plan and queues its steps on the streams. It blocks only for agreement rounds, unless
// it is given the caller's stream, on which each step runs there and then.
#pragma once

#include "backend/runtime/launcher.h"

namespace tarry::backend {

struct Counters {
  std::atomic<int64_t> plans_compiled = 0;
  std::atomic<int64_t> kernels = 0;
  std::atomic<int64_t> launches = 0;
  std::atomic<int64_t> early_launches = 0;
  std::atomic<int64_t> waits = 0;
  std::atomic<int64_t> rounds = 0;
  std::atomic<int64_t> bytes_sent = 0;
  std::atomic<int64_t> bytes_received = 0;
};

struct WalkContext {
  Launcher& launcher;
  Progress& progress;
  Counters& counters;
};

// Trouble on the way becomes a fault on the values concerned.
void walk(Submission submission, Stream& compute, const WalkContext& context);

}  // namespace tarry::backend
