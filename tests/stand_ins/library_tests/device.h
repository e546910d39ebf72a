// Streams and arrays on the emulated GPU, and a check for breaches.
#pragma once

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

#include "tests/stand_ins/controls.h"
#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in {

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  return stream;
}

inline bool finishes(cudaStream_t stream,
                     std::chrono::milliseconds within = std::chrono::seconds(60)) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaEventRecord(event, stream);
  const auto deadline = std::chrono::steady_clock::now() + within;
  while (cudaEventQuery(event) != cudaSuccess) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

inline void copy(void* to, const void* from, const Access& access, cudaStream_t stream) {
  enqueue(stream, {"a copy", {access}, [=] { return std::memcpy(to, from, access.bytes) == to; }});
  EXPECT_TRUE(finishes(stream));
}

// The memory lasts as long as the process.
template <typename T>
T* upload(const std::vector<T>& values, cudaStream_t stream) {
  void* data = nullptr;
  const size_t bytes = values.size() * sizeof(T);
  EXPECT_EQ(cudaMalloc(&data, bytes), cudaSuccess);
  copy(data, values.data(), {data, bytes, true}, stream);
  return static_cast<T*>(data);
}

template <typename T>
std::vector<T> download(const T* data, size_t count, cudaStream_t stream) {
  std::vector<T> values(count);
  copy(values.data(), data, {data, count * sizeof(T)}, stream);
  return values;
}

// Runs `body` in a fresh process.
inline void expect_breach(const std::string& text, const std::function<void()>& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(body(), testing::ExitedWithCode(kBreachStatus), testing::HasSubstr(text));
}

}  // namespace tarry::stand_in
