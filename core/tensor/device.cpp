#include <tarry/device.h>

#include <charconv>
#include <string_view>

#include "ir/fail.h"

namespace tarry {

Device::Device(const std::string& name) {
  const size_t colon = name.find(':');
  const std::string_view kind = std::string_view(name).substr(0, colon);
  type_ = kind == "cuda" ? kCUDA : kCPU;
  bool valid = kind == "cpu" || kind == "cuda";
  if (valid && colon != std::string::npos) {
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + colon + 1, last, index_);
    valid = error == std::errc() && end == last && index_ >= 0;
  }
  if (!valid) fail("Device", "'{}' is not a device: expected 'cpu', 'cuda' or 'cuda:N'", name);
}

std::string Device::str() const {
  const std::string kind = is_cuda() ? "cuda" : "cpu";
  return has_index() ? kind + ":" + std::to_string(index_) : kind;
}

}  // namespace tarry
