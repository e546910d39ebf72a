#include "ir/type.h"

#include "ir/fail.h"

namespace tarry::ir {

void check_shape(std::string_view where, IntArrayRef shape) {
  constexpr int64_t kMaxElements = int64_t{1} << 48;
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) fail(where, "shape {} has a negative size", to_string(shape));
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) || count > kMaxElements) {
      fail(where, "shape {} has too many elements", to_string(shape));
    }
  }
}

int64_t extent(IntArrayRef sizes, IntArrayRef strides) {
  int64_t last = 0;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] == 0) return 0;
    last += (sizes[dim] - 1) * strides[dim];
  }
  return last + 1;
}

std::string_view name_of(ScalarType dtype) {
  switch (dtype) {
    case kBool: return "bool";
    case kUInt8: return "u8";
    case kInt8: return "i8";
    case kInt16: return "i16";
    case kInt32: return "i32";
    case kInt64: return "i64";
    case kFloat16: return "f16";
    case kBFloat16: return "bf16";
    case kFloat32: return "f32";
    case kFloat64: return "f64";
  }
  return "unknown";
}

std::optional<ScalarType> parse_dtype(std::string_view name) {
  for (const ScalarType dtype : kAllScalarTypes) {
    if (name_of(dtype) == name) return dtype;
  }
  return std::nullopt;
}

std::string to_string(IntArrayRef list) {
  std::string text = "[";
  for (size_t i = 0; i < list.size(); ++i) text += (i > 0 ? ", " : "") + std::to_string(list[i]);
  return text + "]";
}

std::string to_string(const Type& type) {
  return std::string(name_of(type.dtype)) + to_string(type.shape);
}

}  // namespace tarry::ir
