#include "ir/limits.h"

#include "ir/fail.h"

namespace tarry::ir {

void check_dims(IntArrayRef shape) {
  if (std::ssize(shape) > kMaxDims) {
    fail("shape", "{} dimensions are more than the limit of {}", shape.size(), kMaxDims);
  }
  check_shape("shape", shape);
}

void TypeLimits::admit(const Type& type) {
  check_dims(type.shape);
  bytes_ += type.bytes();
  if (bytes_ > kMaxBytes) fail("shape", "the graph's values are over the limit of 2^56 bytes");
}

}  // namespace tarry::ir
