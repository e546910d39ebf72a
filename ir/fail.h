// How every layer throws: "[op] what was received, and the rule that it breaks".
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace tarry {

[[noreturn]] void throw_error(std::string_view where, fmt::string_view format,
                              fmt::format_args arguments);

[[noreturn]] void throw_index_error(std::string_view where, fmt::string_view format,
                                    fmt::format_args arguments);

template <typename... Args>
[[noreturn]] void fail(std::string_view where, fmt::format_string<Args...> format,
                       Args&&... arguments) {
  throw_error(where, format, fmt::make_format_args(arguments...));
}

// The same, with an IndexError.
template <typename... Args>
[[noreturn]] void fail_index(std::string_view where, fmt::format_string<Args...> format,
                             Args&&... arguments) {
  throw_index_error(where, format, fmt::make_format_args(arguments...));
}

}  // namespace tarry
