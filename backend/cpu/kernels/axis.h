// A dense array seen as [outer, length, inner], for the kernels that work along `length`.
#pragma once

#include "ir/type.h"

namespace tarry::backend::cpu {

struct Axis {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;

  // The axis that dimensions [first, last) make up.
  static Axis of(IntArrayRef sizes, size_t first, size_t last) {
    return {ir::numel(sizes.slice(0, first)), ir::numel(sizes.slice(first, last - first)),
            ir::numel(sizes.slice(last))};
  }
  static Axis last_of(IntArrayRef sizes) { return of(sizes, sizes.size() - 1, sizes.size()); }
};

}  // namespace tarry::backend::cpu
