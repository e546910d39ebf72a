// Throws a tarry::Error unless a condition holds. The message is built only on failure.
//
//   TARRY_CHECK(x.dim() == 2, "expected a matrix, but the sizes are ", x.sizes());
#pragma once

#include <sstream>

#include <tarry/error.h>
#include <tarry/print.h>

namespace tarry::detail {

// The macros add an empty last part, as C++17 wants an argument for their "...".
template <typename... Parts>
std::string message_of_check(const char* text, const Parts&... parts) {
  std::ostringstream message;
  if constexpr (sizeof...(parts) == 1) {
    message << "expected " << text << " to be true";
  } else {
    (message << ... << parts);
  }
  return message.str();
}

}  // namespace tarry::detail

#define TARRY_CHECK_WITH(Type, condition, ...)                              \
  if (!(condition)) {                                                       \
    throw Type(::tarry::detail::message_of_check(#condition, __VA_ARGS__)); \
  }
#define TARRY_CHECK(...)                              \
  do {                                                \
    TARRY_CHECK_WITH(::tarry::Error, __VA_ARGS__, "") \
  } while (false)
