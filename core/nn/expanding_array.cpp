#include <tarry/expanding_array.h>

#include "ir/fail.h"

namespace tarry {

void detail::check_expanding_size(size_t given, size_t expected) {
  if (given != expected) fail("ExpandingArray", "expected {} values, but got {}", expected, given);
}

}  // namespace tarry
