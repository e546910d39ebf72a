// What every call to the runtime does before and after its own work.
//
// The calls that block on a stream, an event or the device, and cudaMemcpy and cudaMemset, are left
// out on purpose: a module that uses one fails to load.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <type_traits>

namespace tarry::stand_in {

// The status that the call must return without doing anything, if there is one.
std::optional<cudaError_t> refusal(const char* function);

// Keeps an error for cudaGetLastError.
cudaError_t conclude(cudaError_t status);

// `body` returns the status, or nothing if it cannot fail.
template <class Body>
cudaError_t call(const char* function, Body body) {
  if (const std::optional<cudaError_t> status = refusal(function)) return conclude(*status);
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return cudaSuccess;
  } else {
    return conclude(body());
  }
}

}  // namespace tarry::stand_in
