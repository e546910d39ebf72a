// JSON from a file that may be hostile.
#pragma once

#include <nlohmann/json.hpp>

namespace tarry::core::formats {

using Json = nlohmann::json;

// Throws unless it is an object, with no key twice. The error calls the text `subject`.
Json parse_object(std::string_view text, std::string_view subject, size_t max_depth);

}  // namespace tarry::core::formats
