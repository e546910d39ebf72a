// Where the formats of this folder get and put their bytes. They know nothing of Tensor or of
// files, so that tests/fuzz can build them alone.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <tarry/error.h>

namespace tarry::core::formats {

static_assert(std::endian::native == std::endian::little, "elements are copied as they lie");

// Throws the bare cause. The caller knows the op and the file, and adds them.
template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... arguments) {
  throw Error(fmt::format(format, std::forward<Args>(arguments)...));
}

// Text from a file, made short and printable for an error.
std::string quote(std::string_view text);

struct Input {
  uint64_t size = 0;
  // Reads all `count` bytes, which lie within `size`, or throws.
  std::function<void(uint64_t offset, char* destination, size_t count)> read;
};

// It borrows `bytes`.
Input input_from(std::string_view bytes);

// It may go back over what it has written, but leaves no gaps.
using Output = std::function<void(uint64_t offset, std::string_view bytes)>;

Output output_to(std::string& bytes);

template <typename Number>
void append_number(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace tarry::core::formats
