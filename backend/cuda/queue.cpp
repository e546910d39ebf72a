#include "backend/cuda/queue.h"

namespace tarry::backend::cuda {

void Queue::run(const Function& function, dim3 grid, dim3 block, const void* parameters) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  void* arguments[] = {const_cast<void*>(parameters)};
  context_.expect(cudaLaunchKernel(function.handle, grid, block, arguments, 0, stream_),
                  "launch a kernel");
}

}  // namespace tarry::backend::cuda
