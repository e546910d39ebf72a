#include "backend/cpu/kernel.h"

#include "backend/cpu/memory.h"

namespace tarry::backend::cpu {

std::shared_ptr<std::byte> Processor::workspace(int64_t bytes) {
  constexpr int64_t kMinBytes = 1 << 20;
  if (bytes == 0) return nullptr;
  const std::lock_guard lock(reserving_);
  std::shared_ptr<std::byte> memory = largest_workspace_.lock();
  if (memory != nullptr && bytes <= largest_bytes_) return memory;

  // Earlier kernels keep their smaller blocks. Growing by half bounds the sum of those.
  const int64_t size = std::max({bytes, kMinBytes, memory ? largest_bytes_ * 3 / 2 : 0});
  memory.reset(allocate_memory(size), [size](std::byte* block) { free_memory(block, size); });
  largest_workspace_ = memory;
  largest_bytes_ = size;
  return memory;
}

void Processor::run(const std::vector<Step>& steps, const Frame& frame, BadIndex* bad_index,
                    std::byte* workspace, Bytes upcoming) {
  const std::lock_guard lock(running_);
  const Launch launch = {frame, bad_index, workspace, pool_, upcoming};
  for (const Step& step : steps) step(launch);
}

}  // namespace tarry::backend::cpu
