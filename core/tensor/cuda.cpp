#include <tarry/cuda.h>
#include <tarry/execution.h>

#include <utility>

#include "backend/gpu.h"
#include "core/record/call.h"
#include "core/record/record.h"
#include "ir/fail.h"

namespace tarry::cuda {

size_t device_count() noexcept {
  try {
    return backend::GpuModule::load().count();
  } catch (const std::exception&) {
    return 0;
  }
}

bool is_available() noexcept { return device_count() > 0; }

void synchronize(int64_t device_index) {
  TARRY_CALL("cuda::synchronize");
  if (device_index < -1 || !std::in_range<DeviceIndex>(device_index)) {
    fail(core::call_name(), "{} is not the index of a GPU", device_index);
  }
  core::open_device({kCUDA, static_cast<DeviceIndex>(device_index)});
  tarry::synchronize();
}

}  // namespace tarry::cuda
