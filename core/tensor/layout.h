// Arithmetic on dimensions and strides. Errors carry the name of the current call.
#pragma once

#include <optional>

#include <tarry/tensor_options.h>

#include "core/record/array.h"

namespace tarry::core {

// Checks `dim` against `count` dimensions, and counts a negative one from the end. As in LibTorch,
// a 0-dim tensor accepts 0 and -1.
int64_t wrap_dim(int64_t dim, int64_t count);
// The same for a list, in which no dimension may appear twice.
DimVector wrap_dims(IntArrayRef dims, int64_t count);

// 0, 1, ..., count - 1.
DimVector all_dims(size_t count);

// `sizes`, with dimensions `first` to `last` replaced.
DimVector spliced(IntArrayRef sizes, int64_t first, int64_t last, IntArrayRef replacement);

DimVector broadcast_sizes(IntArrayRef a, IntArrayRef b);

// Works out the one size that may be given as -1, so that `shape` has `numel` elements.
DimVector infer_sizes(IntArrayRef shape, int64_t numel);

// Strides with which `shape` visits the elements of `array` in the same order, if there are any.
std::optional<DimVector> strides_for_view(const Array& array, IntArrayRef shape);

// Whether several positions share one element.
bool broadcasts(const Array& array);

// The dimensions from the largest stride to the smallest; empty if that is their own order.
// Dimensions that broadcast or have one element keep their places.
DimVector memory_order(const Array& array);

// The same order for a format, but never left empty. Throws if it is not for `count` dimensions.
DimVector order_in(MemoryFormat format, size_t count);

Array permuted(const Array& array, IntArrayRef order);
DimVector inverse(IntArrayRef order);

// A copy that keeps the memory order of `array`, from a function that makes contiguous ones.
template <typename Copy>
Array copy_in_memory_order(const Array& array, Copy contiguous_copy) {
  const DimVector order = memory_order(array);
  return permuted(contiguous_copy(permuted(array, order)), inverse(order));
}

// A dimension, restricted to `length` elements from `start` on.
Array narrowed(Array array, int64_t dim, int64_t start, int64_t length);
// A dimension, fixed at `index` and removed.
Array selected(Array array, int64_t dim, int64_t index);

}  // namespace tarry::core
