// For the kernels that write through a view.
#pragma once

#include <tarry/array_ref.h>

namespace tarry::backend {

// Whether two positions of a view might be the same element.
inline bool may_overlap(IntArrayRef sizes, IntArrayRef strides) {
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    int64_t reach = 0;  // Of the dimensions whose steps are no longer than this one's.
    for (size_t other = 0; other < sizes.size(); ++other) {
      if (other != dim && strides[other] <= strides[dim]) {
        reach += (sizes[other] - 1) * strides[other];
      }
    }
    if (sizes[dim] > 1 && strides[dim] <= reach) return true;
  }
  return false;
}

}  // namespace tarry::backend
