// Whether two views share an element.
#pragma once

#include "core/record/array.h"

namespace tarry::core {

// Exact, so two columns of one matrix do not overlap. Where the views interleave, it takes time in
// proportion to their sizes.
bool overlap(const Array& a, const Array& b);

}  // namespace tarry::core
