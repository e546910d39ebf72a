#include "core/record/host_copy.h"

#include <cstring>

#include "ir/type.h"

namespace tarry::core {

void copy_elements(std::byte* target, IntArrayRef target_strides, const std::byte* source,
                   IntArrayRef source_strides, IntArrayRef sizes, size_t element_size) {
  if (ir::numel(sizes) == 0) return;
  // The inner dimensions that are dense on both sides go as one run.
  size_t outer = sizes.size();
  int64_t run = 1;
  while (outer > 0 && (sizes[outer - 1] == 1 ||
                       (target_strides[outer - 1] == run && source_strides[outer - 1] == run))) {
    run *= sizes[--outer];
  }

  DimVector index(outer);
  int64_t target_offset = 0;
  int64_t source_offset = 0;
  for (int64_t left = ir::numel(sizes.slice(0, outer)); left > 0; --left) {
    std::memcpy(target + target_offset * element_size, source + source_offset * element_size,
                run * element_size);
    for (size_t dim = outer; dim-- > 0;) {
      const int64_t step = ++index[dim] < sizes[dim] ? 1 : 1 - sizes[dim];
      target_offset += step * target_strides[dim];
      source_offset += step * source_strides[dim];
      if (index[dim] < sizes[dim]) break;
      index[dim] = 0;
    }
  }
}

}  // namespace tarry::core
