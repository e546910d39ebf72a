// How a factory should make its tensor. A dtype or a device alone converts to options.
//
//   tarry::zeros({2, 3}, tarry::kFloat64);
//   tarry::ones({4}, tarry::dtype(tarry::kBFloat16).requires_grad(true));
#pragma once

#include <optional>

#include <tarry/device.h>
#include <tarry/dtypes.h>

namespace tarry {

// Every tensor is strided.
enum class Layout : int8_t { Strided };
inline constexpr Layout kStrided = Layout::Strided;

// The order of a tensor's dimensions in memory. Preserve is that of the tensor it is made from.
enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(ScalarType dtype) : dtype_(dtype) {}
  TensorOptions(TypeMeta dtype) : dtype_(dtype) {}
  TensorOptions(Layout /*strided*/) : has_layout_(true) {}
  TensorOptions(MemoryFormat format) : memory_format_(format) {}
  TensorOptions(Device device) : device_(device) {}
  TensorOptions(DeviceType device, DeviceIndex index = -1) : device_(Device(device, index)) {}
  template <typename Name, std::enable_if_t<std::is_convertible_v<Name, std::string>, int> = 0>
  TensorOptions(const Name& device) : device_(Device(device)) {}

  // Each returns a changed copy.
  [[nodiscard]] TensorOptions dtype(std::optional<ScalarType> dtype) const {
    return with(&TensorOptions::dtype_, dtype);
  }
  template <typename T>
  [[nodiscard]] TensorOptions dtype() const {
    return dtype(CppTypeToScalarType<T>::value);
  }
  [[nodiscard]] TensorOptions device(std::optional<Device> device) const {
    return with(&TensorOptions::device_, device);
  }
  [[nodiscard]] TensorOptions device(DeviceType type, DeviceIndex index = -1) const {
    return device(Device(type, index));
  }
  [[nodiscard]] TensorOptions requires_grad(bool requires_grad) const {
    return with(&TensorOptions::requires_grad_, requires_grad);
  }
  [[nodiscard]] TensorOptions memory_format(std::optional<MemoryFormat> format) const {
    return with(&TensorOptions::memory_format_, format);
  }
  [[nodiscard]] TensorOptions layout(Layout /*strided*/) const {
    return with(&TensorOptions::has_layout_, true);
  }
  // No effect: copies to a GPU go through pinned memory of the library's own.
  [[nodiscard]] TensorOptions pinned_memory(bool /*pinned*/) const { return *this; }

  TypeMeta dtype() const { return dtype_ ? TypeMeta(*dtype_) : get_default_dtype(); }
  bool has_dtype() const { return dtype_.has_value(); }
  std::optional<ScalarType> dtype_opt() const { return dtype_; }
  Device device() const { return device_.value_or(kCPU); }
  bool has_device() const { return device_.has_value(); }
  std::optional<Device> device_opt() const { return device_; }
  bool requires_grad() const { return requires_grad_; }
  std::optional<MemoryFormat> memory_format_opt() const { return memory_format_; }
  Layout layout() const { return kStrided; }
  bool has_layout() const { return has_layout_; }

 private:
  template <typename Field>
  TensorOptions with(Field TensorOptions::*field, const Field& value) const {
    TensorOptions copy = *this;
    copy.*field = value;
    return copy;
  }

  std::optional<ScalarType> dtype_;
  std::optional<Device> device_;
  std::optional<MemoryFormat> memory_format_;
  bool requires_grad_ = false;
  bool has_layout_ = false;
};

inline TensorOptions dtype(ScalarType dtype) { return dtype; }
template <typename T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
inline TensorOptions layout(Layout layout) { return layout; }
inline TensorOptions memory_format(MemoryFormat format) { return format; }
inline TensorOptions requires_grad(bool requires_grad = true) {
  return TensorOptions().requires_grad(requires_grad);
}

}  // namespace tarry
