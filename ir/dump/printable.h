// Names from a file may hold anything, and must not steer a terminal.
#pragma once

#include <string>
#include <string_view>

namespace tarry::ir::dump {

inline constexpr size_t kMaxNameBytes = 4096;

// One line of UTF-8. Control characters, those that reorder text, and bytes that are no UTF-8
// become \xNN. What lies beyond kMaxNameBytes becomes "...".
std::string printable(std::string_view text);

}  // namespace tarry::ir::dump
