// Rectangular parts of a tensor.
#pragma once

#include <functional>

#include "core/record/array.h"

namespace tarry::core {

struct Box {
  DimVector offsets;
  DimVector sizes;

  static Box whole(IntArrayRef sizes) { return {DimVector(sizes.size()), DimVector(sizes)}; }
  int64_t numel() const { return ir::numel(sizes); }
  bool operator==(const Box&) const = default;
};

// It has no elements if they do not meet.
Box intersection(const Box& a, const Box& b);

// The view of `part` in an array that holds `held`.
Array cut(Array array, const Box& held, const Box& part);

// Throws unless the boxes lie within `sizes` and cover each element once. `name_of(i)` says whose
// box i is.
void check_cover(IntArrayRef sizes, ArrayRef<Box> boxes,
                 const std::function<std::string(size_t)>& name_of);

}  // namespace tarry::core
