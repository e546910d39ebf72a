// Allocations, copies and fills.
#include "tests/stand_ins/emulator/memory.h"

#include <cstring>
#include <string>

#include "tests/stand_ins/cudart/call.h"
#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/streams.h"

using namespace tarry::stand_in;

namespace {

// It may wait for the device but need not, so it does not.
cudaError_t allocate_for(const char* function, void** data, size_t bytes, bool pinned) {
  return call(function, [&] {
    check_may_wait(function);
    *data = bytes == 0 ? nullptr : allocate(bytes, pinned);
    return bytes == 0 || *data != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t free_for(const char* function, void* data, bool pinned) {
  return call(function, [&] {
    if (data == nullptr) return;
    const auto allocation = find_allocation(data);
    if (!allocation || allocation->data != data || allocation->pinned != pinned) {
      breach(std::string(function) + " is given memory that is freed or not its to free");
    }
    wait_and_release(function, *allocation);
  });
}

bool is_on_host(const Access& access) {
  const auto allocation = find_allocation(access.data);
  if (!allocation) {
    breach("cudaMemcpyAsync uses pageable or freed memory: it " + describe(access));
  }
  return allocation->pinned;
}

void check_copy(const Access& to, const Access& from, cudaMemcpyKind kind) {
  const bool to_host = is_on_host(to);
  const cudaMemcpyKind actual = is_on_host(from)
                                    ? (to_host ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice)
                                    : (to_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice);
  if (kind != cudaMemcpyDefault && kind != actual) {
    breach("cudaMemcpyAsync is given a direction that its pointers do not have");
  }
  const auto gap = static_cast<const char*>(to.data) - static_cast<const char*>(from.data);
  if (static_cast<size_t>(std::abs(gap)) < to.bytes) {
    breach("cudaMemcpyAsync copies between ranges that overlap");
  }
}

}  // namespace

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return allocate_for(__func__, devPtr, size, /*pinned=*/false);
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  return allocate_for(__func__, pHost, size, /*pinned=*/true);
}

cudaError_t cudaFree(void* devPtr) { return free_for(__func__, devPtr, /*pinned=*/false); }

cudaError_t cudaFreeHost(void* ptr) { return free_for(__func__, ptr, /*pinned=*/true); }

cudaError_t cudaHostGetDevicePointer(void** pDevice, void* pHost, unsigned flags) {
  return call(__func__, [&] {
    const auto allocation = find_allocation(pHost);
    if (flags != 0 || !allocation || !allocation->pinned) return cudaErrorInvalidValue;
    *pDevice = pHost;
    return cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call(__func__, [&] {
    *total = machine().memory_bytes;
    *free = *total - bytes_in_use(current_device());
  });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call(__func__, [&] {
    const Access to = {dst, count, true};
    const Access from = {src, count, false};
    if (count != 0) check_copy(to, from, kind);
    enqueue(stream, {"cudaMemcpyAsync", {from, to}, [=] {
                       if (count != 0) std::memcpy(dst, src, count);
                       return true;
                     }});
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return call(__func__, [&] {
    enqueue(stream, {"cudaMemsetAsync", {{devPtr, count, true}}, [=] {
                       if (count != 0) std::memset(devPtr, value, count);
                       return true;
                     }});
  });
}
