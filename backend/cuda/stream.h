// A CUDA stream, and a host thread that follows it to run its callbacks.
//
// The follower is the CPU's kind of stream, and takes the same events. So callbacks keep the order
// of the work around them, and the GPU never waits for the host.
#pragma once

#include "backend/cuda/kernel.h"

namespace tarry::backend::cuda {

class CudaStream final : public Stream {
 public:
  CudaStream(Context& context, StreamRole role);
  ~CudaStream() override;

  void launch(const Kernel& kernel, const Frame& frame, BadIndex* bad_index) override;
  void then(std::function<void()> callback) override;
  EventPtr record() override;
  void wait(EventPtr event) override;
  void commit() override { follower_->commit(); }

  // For work that other libraries queue. Ask again after each then(), record() or watch().
  cudaStream_t handle();
  // Like then(), but `callback` itself must wait for the work queued since the last of those calls,
  // whose end it is given.
  void watch(std::function<void(const Marker&)> callback);

 private:
  class Reports;

  void mark();
  std::byte* scratch(int64_t bytes);

  Context& context_;
  const std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_;
  Queue queue_;
  const std::unique_ptr<Reports> reports_;
  std::byte* scratch_ = nullptr;
  int64_t scratch_bytes_ = 0;
  Marker latest_;  // Null if anything has been queued since.
  std::unique_ptr<Stream> follower_;
};

}  // namespace tarry::backend::cuda
