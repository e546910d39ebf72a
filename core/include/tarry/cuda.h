// The GPUs of this machine. The first of these calls loads CUDA's libraries.
//
//   tarry::Device device = tarry::cuda::is_available() ? tarry::kCUDA : tarry::kCPU;
#pragma once

#include <cstddef>
#include <cstdint>

namespace tarry::cuda {

// Zero if the GPU back end, CUDA's libraries or the driver is missing. To learn which, ask for a
// tensor on kCUDA and read the error.
size_t device_count() noexcept;
bool is_available() noexcept;
// The GPU back end has convolutions of its own.
inline bool cudnn_is_available() noexcept { return false; }

// Gives the GPU a random stream of its own, until the next tarry::manual_seed().
void manual_seed(uint64_t seed);
void manual_seed_all(uint64_t seed);

// tarry::synchronize(), for a process that drives that GPU, or by default any. Otherwise it throws.
void synchronize(int64_t device_index = -1);

}  // namespace tarry::cuda
