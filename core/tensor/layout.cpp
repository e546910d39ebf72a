#include "core/tensor/layout.h"

#include <numeric>

#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry::core {

int64_t wrap_dim(int64_t dim, int64_t count) {
  const int64_t limit = std::max<int64_t>(count, 1);
  if (dim < -limit || dim >= limit) {
    fail_index(call_name(), "dim {} is out of range: it must be in [{}, {}]", dim, -limit,
               limit - 1);
  }
  return dim < 0 ? dim + limit : dim;
}

DimVector wrap_dims(IntArrayRef dims, int64_t count) {
  DimVector wrapped;
  for (const int64_t given : dims) {
    const int64_t dim = wrap_dim(given, count);
    if (std::find(wrapped.begin(), wrapped.end(), dim) != wrapped.end()) {
      fail(call_name(), "dim {} appears twice in {}", dim, ir::to_string(dims));
    }
    wrapped.push_back(dim);
  }
  return wrapped;
}

DimVector all_dims(size_t count) {
  DimVector dims(count);
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

DimVector spliced(IntArrayRef sizes, int64_t first, int64_t last, IntArrayRef replacement) {
  DimVector result(sizes.slice(0, first));
  result.append(replacement);
  result.append(sizes.slice(last + 1));
  return result;
}

DimVector broadcast_sizes(IntArrayRef a, IntArrayRef b) {
  const IntArrayRef shorter = a.size() < b.size() ? a : b;
  DimVector sizes(a.size() < b.size() ? b : a);
  int64_t* size = sizes.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*size == 1) *size = other;
    if (other != *size && other != 1) {
      fail(call_name(), "sizes {} and {} do not broadcast: from the end, sizes must match or be 1",
           ir::to_string(a), ir::to_string(b));
    }
    ++size;
  }
  return sizes;
}

DimVector infer_sizes(IntArrayRef shape, int64_t numel) {
  DimVector sizes(shape);
  int64_t* unknown = std::find(sizes.begin(), sizes.end(), -1);
  if (unknown != sizes.end()) *unknown = 1;
  int64_t known = 1;
  bool valid = true;
  for (const int64_t size : sizes) {
    valid = valid && size >= 0 && !__builtin_mul_overflow(known, size, &known);
  }
  if (valid && unknown != sizes.end()) {
    if (known == 0 && numel == 0) {
      fail(call_name(), "the -1 in shape {} could stand for any size", ir::to_string(shape));
    }
    if (known > 0) known *= * unknown = numel / known;
  }
  if (!valid || known != numel) {
    fail(call_name(), "shape {} is invalid for {} elements", ir::to_string(shape), numel);
  }
  if (numel == 0) ir::check_shape(call_name(), sizes);
  return sizes;
}

std::optional<DimVector> strides_for_view(const Array& array, IntArrayRef shape) {
  if (array.is_contiguous()) return ir::dense_strides(shape);

  // From the innermost outwards, each new dimension is cut from a run of `left` evenly spaced
  // elements. The run grows by whole old dimensions, which must continue its spacing.
  DimVector strides(shape.size());
  size_t old = array.sizes.size();
  int64_t left = 1;
  int64_t spacing = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    while (left % shape[dim] != 0) {
      if (array.sizes[--old] == 1) continue;
      if (left == 1) spacing = array.strides[old];
      if (array.strides[old] != spacing * left) return std::nullopt;
      left *= array.sizes[old];
    }
    strides[dim] = spacing;
    spacing *= shape[dim];
    left /= shape[dim];
  }
  return strides;
}

bool broadcasts(const Array& array) {
  for (size_t dim = 0; dim < array.sizes.size(); ++dim) {
    if (array.strides[dim] == 0 && array.sizes[dim] > 1) return true;
  }
  return false;
}

DimVector memory_order(const Array& array) {
  if (std::ranges::is_sorted(array.strides, std::greater()))
    return {};  // Most are, and it is quick.
  DimVector places;
  for (size_t dim = 0; dim < array.sizes.size(); ++dim) {
    if (array.sizes[dim] > 1 && array.strides[dim] > 0) places.push_back(dim);
  }
  const auto outside = [&](int64_t a, int64_t b) { return array.strides[a] > array.strides[b]; };
  if (std::is_sorted(places.begin(), places.end(), outside)) return {};

  DimVector sorted = places;
  std::stable_sort(sorted.begin(), sorted.end(), outside);
  DimVector order = all_dims(array.sizes.size());
  for (size_t i = 0; i < places.size(); ++i) order[places[i]] = sorted[i];
  return order;
}

DimVector order_in(MemoryFormat format, size_t count) {
  if (format == MemoryFormat::Preserve) fail(call_name(), "has no memory format to preserve");
  DimVector order = all_dims(count);
  if (format == MemoryFormat::Contiguous) return order;
  const size_t needed = format == MemoryFormat::ChannelsLast ? 4 : 5;
  if (count != needed) {
    fail(call_name(), "this memory format is for {} dimensions, but there are {}", needed, count);
  }
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Array permuted(const Array& array, IntArrayRef order) {
  Array result = array;
  for (size_t dim = 0; dim < order.size(); ++dim) {
    result.sizes[dim] = array.sizes[order[dim]];
    result.strides[dim] = array.strides[order[dim]];
  }
  return result;
}

DimVector inverse(IntArrayRef order) {
  DimVector back(order.size());
  for (size_t dim = 0; dim < order.size(); ++dim) back[order[dim]] = dim;
  return back;
}

Array narrowed(Array array, int64_t dim, int64_t start, int64_t length) {
  array.offset += start * array.strides[dim];
  array.sizes[dim] = length;
  return array;
}

Array selected(Array array, int64_t dim, int64_t index) {
  array.offset += index * array.strides[dim];
  array.sizes.erase(array.sizes.begin() + dim);
  array.strides.erase(array.strides.begin() + dim);
  return array;
}

}  // namespace tarry::core
