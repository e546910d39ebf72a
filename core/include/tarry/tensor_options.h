// How a factory should make its tensor. A dtype or a device alone converts to options.
//
//   tarry::zeros({2, 3}, tarry::kFloat64);
//   tarry::ones({4}, tarry::dtype(tarry::kBFloat16).requires_grad(true));
#pragma once

#include <optional>

#include <tarry/device.h>
#include <tarry/scalar_type.h>

namespace tarry {

class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(ScalarType dtype) : dtype_(dtype) {}
  TensorOptions(Device device) : device_(device) {}
  TensorOptions(DeviceType device) : device_(device) {}

  // Each returns a changed copy.
  [[nodiscard]] TensorOptions dtype(std::optional<ScalarType> dtype) const {
    return {dtype, device_, requires_grad_};
  }
  [[nodiscard]] TensorOptions device(std::optional<Device> device) const {
    return {dtype_, device, requires_grad_};
  }
  [[nodiscard]] TensorOptions device(DeviceType type, DeviceIndex index = -1) const {
    return device(Device(type, index));
  }
  [[nodiscard]] TensorOptions requires_grad(bool requires_grad) const {
    return {dtype_, device_, requires_grad};
  }

  ScalarType dtype() const { return dtype_.value_or(kFloat32); }
  bool has_dtype() const { return dtype_.has_value(); }
  std::optional<ScalarType> dtype_opt() const { return dtype_; }
  Device device() const { return device_.value_or(kCPU); }
  bool has_device() const { return device_.has_value(); }
  std::optional<Device> device_opt() const { return device_; }
  bool requires_grad() const { return requires_grad_; }

 private:
  TensorOptions(std::optional<ScalarType> dtype, std::optional<Device> device, bool requires_grad)
      : dtype_(dtype), device_(device), requires_grad_(requires_grad) {}

  std::optional<ScalarType> dtype_;
  std::optional<Device> device_;
  bool requires_grad_ = false;
};

inline TensorOptions dtype(ScalarType dtype) { return dtype; }
inline TensorOptions device(Device device) { return device; }
inline TensorOptions requires_grad(bool requires_grad = true) {
  return TensorOptions().requires_grad(requires_grad);
}

}  // namespace tarry
