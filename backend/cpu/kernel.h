// A CPU kernel is a short list of steps. Whatever can fail, such as finding memory for
// temporaries, happens while the list is built, so running it cannot.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "backend/cpu/thread_pool.h"
#include "backend/device.h"

namespace tarry::backend::cpu {

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

// How to find an operand, a result or a temporary once the kernel runs.
struct Place {
  ScalarType dtype = kFloat32;
  ir::Operand operand = {};
  int64_t workspace_offset = -1;  // Of a temporary, which has no operand.

  bool is_temporary() const { return workspace_offset >= 0; }
  bool is_scalar() const { return !is_temporary() && operand.is_scalar(); }
};

// Workspace of which every thread has a piece to itself.
struct Scratch {
  int64_t offset = 0;
  int64_t bytes_per_thread = 0;
};

using Bytes = std::span<const std::byte>;

// The array that a kernel would most like to find in cache. It has no bytes if there is none.
struct Wish {
  Place place;
  size_t bytes = 0;
};

// What a step sees of one run of its kernel.
struct Launch {
  const Frame& frame;
  BadIndex* bad_index;
  std::byte* workspace;
  ThreadPool& pool;
  Bytes upcoming;  // Memory that a later kernel will need, for this one to fetch if it has time.

  template <typename T = std::byte>
  T* data(const Place& place) const {
    return reinterpret_cast<T*>(place.is_temporary() ? workspace + place.workspace_offset
                                                     : frame.address(place.operand, place.dtype));
  }
  template <typename T = std::byte>
  T* data(const Scratch& scratch, int thread) const {
    return reinterpret_cast<T*>(workspace + scratch.offset + thread * scratch.bytes_per_thread);
  }
  const Scalar& scalar(const Place& place) const { return frame.scalars[place.operand.scalar]; }

  // Calls body(begin, end, thread) on ranges that cover [0, count). `cost` is the work in one item,
  // counted in additions. A range is never so small that waking a thread would take longer.
  template <typename Body>
  void parallel_for(int64_t count, int64_t cost, const Body& body) const {
    constexpr int64_t kMinCostPerTask = 1 << 18;
    constexpr int64_t kTasksPerThread = 4;
    if (count == 0) return;
    if (pool.size() == 1 || count * cost < 2 * kMinCostPerTask) return body(0, count, 0);
    const int64_t grain =
        std::max(ceil_div(kMinCostPerTask, cost), ceil_div(count, kTasksPerThread * pool.size()));
    const auto run_task = [&](int64_t task, int thread) {
      body(task * grain, std::min(count, (task + 1) * grain), thread);
    };
    pool.run(ceil_div(count, grain), std::cref(run_task));
  }

  // The same, but calls body(item, thread) for each item.
  template <typename Body>
  void parallel_each(int64_t count, int64_t cost, const Body& body) const {
    parallel_for(count, cost, [&](int64_t begin, int64_t end, int thread) {
      for (int64_t item = begin; item < end; ++item) body(item, thread);
    });
  }
};

using Step = std::function<void(const Launch&)>;

// The threads and the workspace that all kernels of a device share.
class Processor {
 public:
  explicit Processor(int threads) : pool_(threads) {}

  int threads() const { return pool_.size(); }

  // At least `bytes` of workspace. It is freed with the last kernel that holds it.
  std::shared_ptr<std::byte> workspace(int64_t bytes);

  void run(const std::vector<Step>& steps, const Frame& frame, BadIndex* bad_index,
           std::byte* workspace, Bytes upcoming);

 private:
  std::mutex running_;  // Kernels launched on different streams take turns.
  ThreadPool pool_;

  std::mutex reserving_;
  std::weak_ptr<std::byte> largest_workspace_;
  int64_t largest_bytes_ = 0;
};

class CpuKernel final : public Kernel {
 public:
  CpuKernel(Processor& processor, std::vector<Step> steps, int64_t workspace_bytes, Wish wish)
      : processor_(processor),
        steps_(std::move(steps)),
        workspace_(processor.workspace(workspace_bytes)),
        wish_(wish) {}

  void run(const Frame& frame, BadIndex* bad_index, Bytes upcoming = {}) const {
    processor_.run(steps_, frame, bad_index, workspace_.get(), upcoming);
  }

  bool has_wish() const { return wish_.bytes > 0; }
  Bytes wish(const Frame& frame) const {
    return {frame.address(wish_.place.operand, wish_.place.dtype), wish_.bytes};
  }

 private:
  Processor& processor_;
  std::vector<Step> steps_;
  std::shared_ptr<std::byte> workspace_;
  Wish wish_;
};

}  // namespace tarry::backend::cpu
