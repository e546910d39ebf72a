// What each fuzz target defines. It may throw Error; anything else is a find.
#pragma once

#include <cstdlib>
#include <string_view>

#include <tarry/error.h>

namespace tarry {

void exercise(std::string_view bytes);

inline void require(bool promise) {
  if (!promise) std::abort();
}

}  // namespace tarry
