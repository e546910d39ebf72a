// Copies between strided views of host memory.
#pragma once

#include <cstddef>

#include <tarry/array_ref.h>

namespace tarry::core {

// Strides are in elements. The two views must not overlap.
void copy_elements(std::byte* target, IntArrayRef target_strides, const std::byte* source,
                   IntArrayRef source_strides, IntArrayRef sizes, size_t element_size);

}  // namespace tarry::core
