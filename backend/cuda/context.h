// What all parts of the GPU back end share: the device's properties, its health, and its idle
// points.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backend/settings.h"

namespace tarry::backend::cuda {

// Throws unless the call succeeded.
void check(cudaError_t status, std::string_view action);

// A CUDA event that has been recorded. It is reused once nothing holds it.
using Marker = std::shared_ptr<CUevent_st>;

// Paces a loop that polls: eagerly at first, for the sake of latency, and then with naps.
class Poller {
 public:
  void pause() const;
  std::chrono::nanoseconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Any thread may call it.
class Context {
 public:
  Context(int index, Settings settings);
  ~Context();

  int index() const { return index_; }
  const Settings& settings() const { return settings_; }
  int architecture() const { return architecture_; }  // 90 for sm_90.
  int multiprocessors() const { return multiprocessors_; }

  // CUDA keeps a current device for each thread.
  void bind() { expect(cudaSetDevice(index_), "select the device"); }

  // Fails the device unless the call succeeded. It is for calls whose loss would leave the streams
  // out of order, and which fail only once the device has.
  bool expect(cudaError_t status, std::string_view action);
  // The first reason stands.
  void fail(std::string reason);
  bool has_failed() const { return has_failed_; }
  std::optional<std::string> failure() const;
  void throw_if_failed() const;

  Marker mark(cudaStream_t stream);
  // Both count a marker as reached once the device has failed.
  bool has_reached(const Marker& marker);
  void await(const Marker& marker);

  // Allocating, freeing and loading code can wait for the whole device, where a collective may be
  // spinning for a peer. Such a call goes through here: it waits until no collective is in flight,
  // a wait that their deadlines bound, and none is launched until it returns.
  template <typename Call>
  auto when_idle(Call call) {
    std::unique_lock lock(flight_mutex_);
    landed_.wait(lock, [&] { return in_flight_ == 0; });
    throw_if_failed();
    bind();
    return call();
  }
  bool is_idle();
  void collective_launched();
  void collective_landed();

  // The host and kernels can both address it, and copies from it are asynchronous.
  std::shared_ptr<std::byte> allocate_pinned(size_t bytes);
  std::byte* allocate(size_t bytes);
  void deallocate(std::byte* memory) noexcept;
  // Freeing first waits for all queued work. For that, each queue leaves a way to send what it
  // holds back, which gives its stream. Null takes that away again.
  void before_freeing(const void* owner, std::function<cudaStream_t()> send);

 private:
  const int index_;
  const Settings settings_;
  int architecture_ = 0;
  int multiprocessors_ = 0;

  mutable std::mutex mutex_;
  std::atomic<bool> has_failed_ = false;
  std::string failure_;
  std::vector<cudaEvent_t> spare_events_;

  std::mutex senders_mutex_;
  std::map<const void*, std::function<cudaStream_t()>> senders_;

  std::mutex flight_mutex_;
  std::condition_variable landed_;
  int in_flight_ = 0;
};

// Names the calls within it in a profiler's timeline. It costs next to nothing without one.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ~ProfilerRange();
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};

}  // namespace tarry::backend::cuda
