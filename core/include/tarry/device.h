// Where a tensor lives. A process drives one GPU: the first whose index it names, or for plain
// "cuda" the one for its LOCAL_RANK.
//
//   tarry::Device device("cuda");
//   tarry::Tensor x = tarry::ones({2}, device);
#pragma once

#include <cstdint>
#include <string>

namespace tarry {

// MPS can be named, as portable programs do, but is never available.
enum class DeviceType : int8_t { CPU = 0, CUDA = 1, MPS = 13 };
using DeviceIndex = int8_t;

inline constexpr DeviceType kCPU = DeviceType::CPU;
inline constexpr DeviceType kCUDA = DeviceType::CUDA;
inline constexpr DeviceType kMPS = DeviceType::MPS;

class Device {
 public:
  Device(DeviceType type, DeviceIndex index = -1) : type_(type), index_(index) {}
  // "cpu", "cuda" or "cuda:1".
  Device(const std::string& name);
  Device(const char* name) : Device(std::string(name)) {}

  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ >= 0; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_mps() const { return type_ == kMPS; }
  std::string str() const;

  friend bool operator==(Device a, Device b) { return a.type_ == b.type_ && a.index_ == b.index_; }
  friend bool operator!=(Device a, Device b) { return !(a == b); }

 private:
  DeviceType type_;
  DeviceIndex index_ = -1;
};

// Where factories and the constructors of nn modules put their tensors when they are given no
// device. It holds for all threads, and starts as the CPU. Ops, the *_like and new_* factories and
// from_blob take no notice of it. A missing GPU is an error only once something needs it.
void set_default_device(Device device);
// As Tensor::device() would give it, so with a GPU's index.
Device get_default_device();

}  // namespace tarry

template <>
struct std::hash<tarry::Device> {
  size_t operator()(tarry::Device device) const noexcept {
    return static_cast<size_t>(device.type()) << 8U | static_cast<uint8_t>(device.index());
  }
};
