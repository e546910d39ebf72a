// What the runtime keeps for each device. A plan runs on one lane, and lanes share no memory.
#pragma once

#include "backend/runtime/executable.h"
#include "backend/runtime/memory_pool.h"
#include "ir/compile.h"
#include "ir/plan_cache.h"

namespace tarry::backend {

struct Lane {
  Lane(std::shared_ptr<Device> on, const ir::CompileOptions& compile_options)
      : device(std::move(on)), options(compile_options) {}

  const std::shared_ptr<Device> device;
  const std::shared_ptr<MemoryPool> pool = std::make_shared<MemoryPool>(device);
  ir::CompileOptions options;
  ir::PlanCache<Executable> cache;

  // The submitter's.
  const std::unique_ptr<Stream> compute = device->create_stream(StreamRole::kCompute);
  uint64_t walks = 0;
};

}  // namespace tarry::backend
