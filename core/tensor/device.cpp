#include <tarry/device.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <string_view>

#include "core/record/record.h"
#include "core/tensor/default_device.h"
#include "ir/fail.h"

namespace tarry {
namespace {

constexpr std::array kTypes = {kCPU, kCUDA, kMPS};

std::string_view name_of(DeviceType type) {
  if (type == kMPS) return "mps";
  return type == kCUDA ? "cuda" : "cpu";
}

std::atomic<Device>& default_device() {
  static std::atomic<Device> device(kCPU);
  return device;
}

}  // namespace

Device::Device(const std::string& name) {
  const size_t colon = name.find(':');
  const std::string_view kind = std::string_view(name).substr(0, colon);
  const auto* type = std::ranges::find(kTypes, kind, name_of);
  bool valid = type != kTypes.end();
  type_ = valid ? *type : kCPU;
  if (valid && colon != std::string::npos) {
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + colon + 1, last, index_);
    valid = error == std::errc() && end == last && index_ >= 0;
  }
  if (!valid) fail("Device", "'{}' is not a device: expected 'cpu', 'cuda' or 'cuda:N'", name);
}

std::string Device::str() const {
  const std::string kind(name_of(type_));
  return has_index() ? kind + ":" + std::to_string(index_) : kind;
}

void set_default_device(Device device) { default_device() = device; }

Device get_default_device() {
  TARRY_CALL("get_default_device");
  return core::full_name(core::open_device(default_device()));
}

TensorOptions core::with_default_device(TensorOptions options) {
  const bool applies = !options.has_device() && current_call.name == nullptr;
  return applies ? options.device(default_device().load()) : options;
}

}  // namespace tarry
