// Environment variables, for the settings. An empty one counts as unset.
#pragma once

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "ir/fail.h"

namespace tarry::backend {

inline std::optional<std::string_view> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

template <typename Number>
std::optional<Number> number(const char* name, Number least, Number most) {
  const auto text = variable(name);
  if (!text) return std::nullopt;
  Number value{};
  const auto [stop, error] = std::from_chars(text->begin(), text->end(), value);
  if (error != std::errc() || stop != text->end() || !(value >= least && value <= most)) {
    fail("settings", "{} is \"{}\", but must be a number from {} to {}", name, *text, least, most);
  }
  return value;
}

}  // namespace tarry::backend
