// The type of a value, and the arithmetic on shapes that all layers share.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include <tarry/scalar_type.h>
#include <tarry/small_vector.h>

namespace tarry::ir {

inline int64_t numel(IntArrayRef shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

// Values are dense and row-major.
struct Type {
  ScalarType dtype = kFloat32;
  DimVector shape;

  int64_t numel() const { return ir::numel(shape); }
  int64_t bytes() const { return numel() * static_cast<int64_t>(elementSize(dtype)); }
  bool operator==(const Type&) const = default;
};

// Throws unless every size is at least zero and the bytes can be counted without overflow.
void check_shape(std::string_view where, IntArrayRef shape);

inline DimVector dense_strides(IntArrayRef shape) {
  DimVector strides(shape.size());
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    strides[dim] = stride;
    stride *= std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

// Whether these strides walk memory as dense_strides(sizes) would.
inline bool is_dense(IntArrayRef sizes, IntArrayRef strides) {
  int64_t expected = 1;
  bool dense = true;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    dense = dense && (sizes[dim] == 1 || strides[dim] == expected);
    expected *= sizes[dim];
  }
  return dense || expected == 0;
}

// Elements from the first one viewed to just past the last; 0 for an empty view.
int64_t extent(IntArrayRef sizes, IntArrayRef strides);

std::string_view name_of(ScalarType dtype);  // "f32"
std::optional<ScalarType> parse_dtype(std::string_view name);
std::string to_string(IntArrayRef list);  // "[2, 3]"
std::string to_string(const Type& type);  // "f32[2, 3]"

}  // namespace tarry::ir
