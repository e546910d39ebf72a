// The switches and guards with which programs set up LibTorch's back ends. Tarry needs none of
// them: it has no cuDNN, its kernels are always deterministic, and a process drives one GPU.
//
//   at::globalContext().setDeterministicAlgorithms(true, false);
#pragma once

#include <tarry/cuda.h>
#include <tarry/tensor.h>

namespace c10 {

class DeviceGuard {
 public:
  explicit DeviceGuard(tarry::Device /*device*/) {}
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
};

class OptionalDeviceGuard {
 public:
  explicit OptionalDeviceGuard(std::optional<tarry::Device> /*device*/ = {}) {}
  OptionalDeviceGuard(const OptionalDeviceGuard&) = delete;
  OptionalDeviceGuard& operator=(const OptionalDeviceGuard&) = delete;
};

}  // namespace c10

namespace at {

inline bool hasCUDA() { return tarry::cuda::is_available(); }
inline bool hasMPS() { return false; }
inline bool hasMKL() { return false; }
inline bool hasMKLDNN() { return false; }
inline bool hasOpenMP() { return false; }
inline void init_num_threads() {}

inline std::optional<tarry::Device> device_of(const tarry::Tensor& tensor) {
  return tensor.defined() ? std::optional(tensor.device()) : std::nullopt;
}

// It only remembers what it was told. TARRY_TF32 decides whether products use TF32.
class Context {
 public:
  static bool hasCUDA() { return at::hasCUDA(); }
  static bool hasCuDNN() { return false; }

  void setUserEnabledCuDNN(bool enabled) { cudnn_ = enabled; }
  void setBenchmarkCuDNN(bool enabled) { benchmark_ = enabled; }
  void setDeterministicCuDNN(bool enabled) { deterministic_cudnn_ = enabled; }
  void setDeterministicAlgorithms(bool enabled, bool /*warn_only*/) { deterministic_ = enabled; }
  void setAllowTF32CuDNN(bool allowed) { tf32_cudnn_ = allowed; }
  void setAllowTF32CuBLAS(bool allowed) { tf32_cublas_ = allowed; }

  bool userEnabledCuDNN() const { return cudnn_; }
  bool benchmarkCuDNN() const { return benchmark_; }
  bool deterministicCuDNN() const { return deterministic_cudnn_; }
  bool deterministicAlgorithms() const { return deterministic_; }
  bool allowTF32CuDNN() const { return tf32_cudnn_; }
  bool allowTF32CuBLAS() const { return tf32_cublas_; }

 private:
  bool cudnn_ = true;
  bool benchmark_ = false;
  bool deterministic_cudnn_ = false;
  bool deterministic_ = false;
  bool tf32_cudnn_ = true;
  bool tf32_cublas_ = false;
};

inline Context& globalContext() {
  static Context context;
  return context;
}

}  // namespace at

namespace torch::mps {
inline bool is_available() { return false; }
}  // namespace torch::mps
