// Shows a test what a block of code became.
//
//   const tarry::Capture step = tarry::capture_plans([&] { train_step(); });
//   EXPECT_EQ(step.plans.size(), 1);
//   for (const tarry::CapturedLaunch& launch : step.launches()) EXPECT_GT(launch.overlap, 0);
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tarry {

// A call from the user's code.
struct CapturedCall {
  std::string name;  // "all_reduce_".
  std::string line;  // "train.cpp:42".
};

// One call to a communicator, as the ranks agreed on it.
struct CapturedLaunch {
  std::string op;  // "all_reduce", or "exchange" for a batch of sends and receives.
  int group = 0;
  std::vector<CapturedCall> collectives;
  int64_t bytes = 0;          // Of their results.
  size_t kernels_before = 0;  // In its plan, as is the next.
  size_t overlap = 0;         // The kernels between it and its wait.
  bool is_early = false;      // It started out of turn, as soon as its inputs were ready.
};

struct CapturedWait {
  std::vector<CapturedCall> collectives;
  size_t kernels_before = 0;
  bool is_pending = false;  // Nothing in its plan follows it, so a later plan or read honours it.
};

// Each list is in the order of running.
struct CapturedPlan {
  std::string cause;  // "a read".
  CapturedCall flushed_by;
  std::vector<CapturedCall> kernels;  // A fused kernel goes by the last call in it.
  std::vector<CapturedLaunch> launches;
  std::vector<CapturedWait> waits;
  std::string text;  // In the form of docs/ir.md, with the compiler's reasons.
};

struct Capture {
  std::vector<CapturedPlan> plans;

  // Those of all plans.
  std::vector<CapturedLaunch> launches() const;
  std::vector<CapturedWait> waits() const;
};

// Calls flush(), `block` and synchronize(), and gives the plans of all that `block` recorded on
// this thread.
Capture capture_plans(const std::function<void()>& block);

}  // namespace tarry
