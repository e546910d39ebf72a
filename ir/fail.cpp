#include "ir/fail.h"

#include <tarry/error.h>

namespace tarry {

void throw_error(std::string_view where, fmt::string_view format, fmt::format_args arguments) {
  throw Error(fmt::format("[{}] {}", where, fmt::vformat(format, arguments)));
}

void throw_index_error(std::string_view where, fmt::string_view format,
                       fmt::format_args arguments) {
  throw IndexError(fmt::format("[{}] {}", where, fmt::vformat(format, arguments)));
}

}  // namespace tarry
