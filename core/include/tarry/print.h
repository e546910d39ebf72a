// Printing to a stream. Printing a tensor reads it, so it blocks until the value is ready.
//
//   std::cout << x.sizes() << " " << x.scalar_type() << "\n" << x << "\n";
#pragma once

#include <ostream>

#include <tarry/tensor.h>

namespace tarry {

std::ostream& operator<<(std::ostream& out, const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Scalar& number);
std::ostream& operator<<(std::ostream& out, ScalarType dtype);
std::ostream& operator<<(std::ostream& out, TypeMeta dtype);
std::ostream& operator<<(std::ostream& out, Device device);
std::ostream& operator<<(std::ostream& out, DeviceType type);
std::ostream& operator<<(std::ostream& out, Layout layout);
std::ostream& operator<<(std::ostream& out, MemoryFormat format);
std::ostream& operator<<(std::ostream& out, const TensorOptions& options);

template <typename T>
std::ostream& operator<<(std::ostream& out, ArrayRef<T> list) {
  out << '[';
  for (size_t i = 0; i < list.size(); ++i) out << (i > 0 ? ", " : "") << list[i];
  return out << ']';
}

// LibTorch's name for a dtype, such as "Float".
const char* toString(ScalarType dtype);

}  // namespace tarry
