#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "tests/stand_ins/controls.h"
#include "tests/stand_ins/cudart/call.h"
#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/streams.h"

namespace tarry::stand_in {
namespace {

std::atomic<bool> unloading = false;
thread_local cudaError_t last_error = cudaSuccess;

struct Wording {
  cudaError_t status;
  const char* name;
  const char* text;
};

#define WORDING(status, text) \
  { status, #status, text }
constexpr Wording kWordings[] = {
    WORDING(cudaSuccess, "no error"),
    WORDING(cudaErrorInvalidValue, "invalid argument"),
    WORDING(cudaErrorMemoryAllocation, "out of memory"),
    WORDING(cudaErrorInitializationError, "initialization error"),
    WORDING(cudaErrorCudartUnloading, "driver shutting down"),
    WORDING(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    WORDING(cudaErrorInsufficientDriver,
            "CUDA driver version is insufficient for CUDA runtime version"),
    WORDING(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"),
    WORDING(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    WORDING(cudaErrorInvalidDevice, "invalid device ordinal"),
    WORDING(cudaErrorInvalidKernelImage, "device kernel image is invalid"),
    WORDING(cudaErrorNoKernelImageForDevice,
            "no kernel image is available for execution on the device"),
    WORDING(cudaErrorECCUncorrectable, "uncorrectable ECC error encountered"),
    WORDING(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    WORDING(cudaErrorSymbolNotFound, "named symbol not found"),
    WORDING(cudaErrorNotReady, "device not ready"),
    WORDING(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    WORDING(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    WORDING(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
    WORDING(cudaErrorAssert, "device-side assert triggered"),
    WORDING(cudaErrorMisalignedAddress, "misaligned address"),
    WORDING(cudaErrorLaunchFailure, "unspecified launch failure"),
    WORDING(cudaErrorNotSupported, "operation not supported"),
    WORDING(cudaErrorUnknown, "unknown error"),
};
#undef WORDING

Wording wording(cudaError_t status) {
  const Wording* found = std::ranges::find(kWordings, status, &Wording::status);
  if (found != std::end(kWordings)) return *found;
  return {status, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

std::optional<cudaError_t> refusal(const char* function) {
  // So the runtime is gone before any static object that is older than its first use.
  [[maybe_unused]] static const int kRegistered = std::atexit([] { unloading = true; });

  const int injected = enter(function);
  if (injected == kSilently) return cudaSuccess;
  if (injected != 0) return static_cast<cudaError_t>(injected);
  if (unloading) return cudaErrorCudartUnloading;
  if (machine().gpus < 0) return cudaErrorInsufficientDriver;
  if (machine().gpus == 0) return cudaErrorNoDevice;
  if (crash_status() != 0) return static_cast<cudaError_t>(crash_status());
  return std::nullopt;
}

cudaError_t conclude(cudaError_t status) {
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
  return status;
}

}  // namespace tarry::stand_in

using namespace tarry::stand_in;

cudaError_t cudaGetLastError() {
  const std::optional<cudaError_t> lasting = refusal(__func__);
  return lasting.value_or(std::exchange(last_error, cudaSuccess));
}

const char* cudaGetErrorName(cudaError_t error) { return wording(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return wording(error).text; }
