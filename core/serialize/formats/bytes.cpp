#include "core/serialize/formats/bytes.h"

namespace tarry::core::formats {

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string shown = "'";
  for (const unsigned char letter : text.substr(0, kLongest)) {
    shown += letter >= ' ' && letter <= '~' ? std::string(1, static_cast<char>(letter))
                                            : fmt::format("\\x{:02x}", letter);
  }
  return shown + (text.size() > kLongest ? "...'" : "'");
}

Input input_from(std::string_view bytes) {
  return {bytes.size(), [bytes](uint64_t offset, char* destination, size_t count) {
            bytes.copy(destination, count, offset);
          }};
}

Output output_to(std::string& bytes) {
  return [&bytes](uint64_t offset, std::string_view more) {
    bytes.replace(offset, more.size(), more);
  };
}

}  // namespace tarry::core::formats
