// The devices, and their streams and events.
#include <algorithm>
#include <string>

#include "tests/stand_ins/cudart/call.h"
#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/streams.h"

using namespace tarry::stand_in;

namespace {

constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

// So few that even small tensors go round a grid-stride loop.
constexpr int kMultiprocessors = 4;

bool exists(int device) { return device >= 0 && device < machine().gpus; }

int attribute(cudaDeviceAttr which) {
  const bool is_hopper = machine().architecture >= 90;
  switch (which) {
    case cudaDevAttrComputeCapabilityMajor: return machine().architecture / 10;
    case cudaDevAttrComputeCapabilityMinor: return machine().architecture % 10;
    case cudaDevAttrMultiProcessorCount: return kMultiprocessors;
    case cudaDevAttrWarpSize: return kWarpSize;
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY: return kMaxBlockThreads;
    case cudaDevAttrMaxBlockDimZ: return kMaxBlockDepth;
    case cudaDevAttrMaxGridDimX: return kMaxGridWidth;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: return kMaxGridHeight;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return 2048;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return 32;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: return 64 << 10;
    case cudaDevAttrMaxSharedMemoryPerBlock: return 48 << 10;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return (is_hopper ? 227 : 163) << 10;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return (is_hopper ? 228 : 164) << 10;
    case cudaDevAttrL2CacheSize: return (is_hopper ? 50 : 40) << 20;
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrUnifiedAddressing: return 1;
    default: breach("device attribute " + std::to_string(which) + " is not emulated");
  }
}

cudaError_t make_stream(cudaStream_t* stream, unsigned flags, int priority) {
  if (flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
  *stream = create_stream(flags == cudaStreamNonBlocking,
                          std::clamp(priority, kGreatestPriority, kLeastPriority));
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  *runtimeVersion = CUDART_VERSION;
  return static_cast<cudaError_t>(enter(__func__));
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = machine().gpus < 0 ? 0 : CUDART_VERSION;
  return static_cast<cudaError_t>(enter(__func__));
}

cudaError_t cudaGetDeviceCount(int* count) {
  return call(__func__, [&] { *count = machine().gpus; });
}

cudaError_t cudaSetDevice(int device) {
  return call(__func__, [&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    current_device() = device;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call(__func__, [&] { *device = current_device(); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return call(__func__, [&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    *value = attribute(attr);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* leastPriority, int* greatestPriority) {
  return call(__func__, [&] {
    if (leastPriority != nullptr) *leastPriority = kLeastPriority;
    if (greatestPriority != nullptr) *greatestPriority = kGreatestPriority;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return call(__func__, [&] { return make_stream(pStream, flags, kLeastPriority); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* pStream, unsigned flags, int priority) {
  return call(__func__, [&] { return make_stream(pStream, flags, priority); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(__func__, [&] { destroy_stream(stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call(__func__, [&] { wait_for_event(stream, event); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return call(__func__, [&] { *event = create_event(); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, [&] { record_event(event, stream); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call(__func__, [&] { return query_event(event) ? cudaSuccess : cudaErrorNotReady; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__, [&] { destroy_event(event); });
}
