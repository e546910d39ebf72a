#include "backend/cuda/context.h"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <thread>

#include <tarry/error.h>

#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

using namespace std::chrono_literals;

constexpr int kOldestArchitecture = 75;

std::string describe(cudaError_t status, std::string_view action) {
  return fmt::format("cannot {}: {} ({})", action, cudaGetErrorString(status),
                     cudaGetErrorName(status));
}

int attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index), "ask about the device");
  return value;
}

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status != cudaSuccess) fail("cuda", "{}", describe(status, action));
}

void Poller::pause() const {
  const std::chrono::nanoseconds waited = elapsed();
  if (waited < 100us) return std::this_thread::yield();
  std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 64, 1ms));
}

Context::Context(int index, Settings settings) : index_(index), settings_(std::move(settings)) {
  check(cudaSetDevice(index), fmt::format("use cuda:{}", index));
  architecture_ = 10 * attribute(cudaDevAttrComputeCapabilityMajor, index) +
                  attribute(cudaDevAttrComputeCapabilityMinor, index);
  multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, index);
  if (architecture_ < kOldestArchitecture) {
    tarry::fail("cuda", "cuda:{} is an sm_{} device, but CUDA 13 needs sm_{} or later", index,
                architecture_, kOldestArchitecture);
  }
}

Context::~Context() {
  for (cudaEvent_t event : spare_events_) cudaEventDestroy(event);
}

bool Context::expect(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return true;
  fail(fmt::format("[cuda] cuda:{} has failed, and only a new process can use it again: {}", index_,
                   describe(status, action)));
  return false;
}

void Context::fail(std::string reason) {
  const std::lock_guard lock(mutex_);
  if (has_failed_) return;
  failure_ = std::move(reason);
  has_failed_ = true;
}

std::optional<std::string> Context::failure() const {
  if (!has_failed_) return std::nullopt;
  return failure_;
}

void Context::throw_if_failed() const {
  if (has_failed_) throw Error(failure_);
}

Marker Context::mark(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  if (const std::lock_guard lock(mutex_); !spare_events_.empty()) {
    event = spare_events_.back();
    spare_events_.pop_back();
  }
  bind();
  if (event == nullptr &&
      !expect(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event")) {
    return nullptr;
  }
  expect(cudaEventRecord(event, stream), "record an event");
  // A stream that waits for an event binds to its latest record, so recording it again is safe.
  return {event, [this](cudaEvent_t done) {
            const std::lock_guard lock(mutex_);
            spare_events_.push_back(done);
          }};
}

bool Context::has_reached(const Marker& marker) {
  if (has_failed_) return true;
  bind();
  const cudaError_t status = cudaEventQuery(marker.get());
  if (status == cudaErrorNotReady) return false;
  expect(status, "finish its work");
  return true;
}

// A blocking wait could not be called off, as it must be if a stuck collective cannot be aborted.
void Context::await(const Marker& marker) {
  for (const Poller poller; !has_reached(marker);) poller.pause();
}

bool Context::is_idle() {
  const std::lock_guard lock(flight_mutex_);
  return in_flight_ == 0;
}

void Context::collective_launched() {
  const std::lock_guard lock(flight_mutex_);
  ++in_flight_;
}

void Context::collective_landed() {
  const std::lock_guard lock(flight_mutex_);
  if (--in_flight_ == 0) landed_.notify_all();
}

std::shared_ptr<std::byte> Context::allocate_pinned(size_t bytes) {
  void* memory = nullptr;
  check(when_idle([&] { return cudaHostAlloc(&memory, bytes, cudaHostAllocMapped); }),
        fmt::format("pin {} bytes of host memory", bytes));
  return {static_cast<std::byte*>(memory), cudaFreeHost};
}

std::byte* Context::allocate(size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = when_idle([&] { return cudaMalloc(&memory, bytes); });
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Or else another library would take it for its own.
    size_t free = 0;
    size_t total = 0;
    cudaMemGetInfo(&free, &total);
    tarry::fail("cuda", "out of memory: cuda:{} has {} of {} MiB free, and was asked for {} bytes",
                index_, free >> 20, total >> 20, bytes);
  }
  if (!expect(status, "allocate memory")) throw_if_failed();
  return static_cast<std::byte*>(memory);
}

void Context::deallocate(std::byte* memory) noexcept {
  try {
    const auto send_and_free = [&] {
      const std::lock_guard lock(senders_mutex_);
      for (const auto& [owner, send] : senders_) await(mark(send()));
      return cudaFree(memory);
    };
    expect(when_idle(send_and_free), "free memory");
  } catch (const std::exception&) {
    return;  // The device has failed, and its memory goes with the process.
  }
}

void Context::before_freeing(const void* owner, std::function<cudaStream_t()> send) {
  const std::lock_guard lock(senders_mutex_);
  senders_.erase(owner);
  if (send) senders_.emplace(owner, std::move(send));
}

ProfilerRange::ProfilerRange(const char* name) { nvtxRangePushA(name); }

ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

}  // namespace tarry::backend::cuda
