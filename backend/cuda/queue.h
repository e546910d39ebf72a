// Puts kernels on one CUDA stream.
#pragma once

#include "backend/cuda/compiler.h"

namespace tarry::backend::cuda {

class Queue {
 public:
  Queue(Context& context, cudaStream_t stream) : context_(context), stream_(stream) {}

  // Every kernel takes one struct, by value. Nothing runs if the grid is empty.
  void run(const Function& function, dim3 grid, dim3 block, const void* parameters);

  // For any other work, which then follows all that has been queued here.
  cudaStream_t stream() { return stream_; }

 private:
  Context& context_;
  cudaStream_t stream_;
};

}  // namespace tarry::backend::cuda
