// Printing to a stream. Printing a tensor reads it, so it blocks until the value is ready.
//
//   std::cout << x.sizes() << " " << x.scalar_type() << "\n" << x << "\n";
#pragma once

#include <ostream>

#include <tarry/small_vector.h>
#include <tarry/tensor.h>

namespace tarry {

void print(const Tensor& tensor);  // To standard output.

std::ostream& operator<<(std::ostream& out, const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Scalar& number);
std::ostream& operator<<(std::ostream& out, ScalarType dtype);
std::ostream& operator<<(std::ostream& out, TypeMeta dtype);
std::ostream& operator<<(std::ostream& out, Device device);
std::ostream& operator<<(std::ostream& out, DeviceType type);
std::ostream& operator<<(std::ostream& out, Layout layout);
std::ostream& operator<<(std::ostream& out, MemoryFormat format);
std::ostream& operator<<(std::ostream& out, const TensorOptions& options);
inline std::ostream& operator<<(std::ostream& out, Half x) { return out << static_cast<float>(x); }
inline std::ostream& operator<<(std::ostream& out, BFloat16 x) {
  return out << static_cast<float>(x);
}

template <typename T>
std::ostream& operator<<(std::ostream& out, ArrayRef<T> list) {
  out << '[';
  for (size_t i = 0; i < list.size(); ++i) out << (i > 0 ? ", " : "") << list[i];
  return out << ']';
}

template <typename T, size_t N>
std::ostream& operator<<(std::ostream& out, const SmallVector<T, N>& list) {
  return out << ArrayRef<T>(list);
}

// LibTorch's name for a dtype, such as "Float".
const char* toString(ScalarType dtype);

}  // namespace tarry
