// Two streams and some memory on the emulated GPU, and a way to expect a breach.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "tests/stand_ins/controls.h"
#include "tests/stand_ins/emulator.h"

// The statements, and the work that they leave queued, must end the process with this text.
#define EXPECT_BREACH(text, ...)                                                          \
  EXPECT_EXIT(([&] { __VA_ARGS__; }(), finish()), testing::ExitedWithCode(kBreachStatus), \
              "stand-in: .*" text)

namespace tarry::stand_in {

inline void ok(cudaError_t status) { ASSERT_EQ(status, cudaSuccess) << cudaGetErrorName(status); }

class StandInTest : public testing::Test {
 protected:
  static constexpr int kCount = 1024;
  static constexpr size_t kBytes = kCount * sizeof(int);

  StandInTest() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    ok(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    ok(cudaStreamCreateWithPriority(&second, cudaStreamNonBlocking, -1));
    ok(cudaMalloc(reinterpret_cast<void**>(&device), kBytes));
    ok(cudaHostAlloc(reinterpret_cast<void**>(&pinned), kBytes, cudaHostAllocMapped));
  }

  ~StandInTest() override {
    ok(cudaFree(device));
    ok(cudaFreeHost(pinned));
    ok(cudaStreamDestroy(first));
    ok(cudaStreamDestroy(second));
  }

  static cudaEvent_t new_event() {
    cudaEvent_t event = nullptr;
    ok(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
  }

  static cudaEvent_t record(cudaStream_t stream) {
    cudaEvent_t event = new_event();
    ok(cudaEventRecord(event, stream));
    return event;
  }

  static void wait(cudaStream_t stream) {
    cudaEvent_t event = record(stream);
    while (cudaEventQuery(event) == cudaErrorNotReady) std::this_thread::yield();
  }

  void finish() {
    hold_device(false);
    wait(first);
    wait(second);
  }

  // Queues work that stays unfinished, like a collective whose peers are late, until `arrived`.
  void start_collective() {
    enqueue(second, {"a collective", {}, [this] { return arrived.load(); }, true});
  }

  void download(cudaStream_t stream) {
    ok(cudaMemcpyAsync(pinned, device, kBytes, cudaMemcpyDeviceToHost, stream));
  }

  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  int* device = nullptr;
  int* pinned = nullptr;
  std::atomic<bool> arrived = false;
};

}  // namespace tarry::stand_in
