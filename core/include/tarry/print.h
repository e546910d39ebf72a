// Printing to a stream. Printing a tensor reads it, so it blocks until the value is ready.
//
//   std::cout << x.sizes() << " " << x.scalar_type() << "\n" << x << "\n";
#pragma once

#include <iosfwd>

#include <tarry/tensor.h>

namespace tarry {

std::ostream& operator<<(std::ostream& out, const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, IntArrayRef list);
std::ostream& operator<<(std::ostream& out, const Scalar& number);
std::ostream& operator<<(std::ostream& out, ScalarType dtype);
std::ostream& operator<<(std::ostream& out, Device device);

// LibTorch's name for a dtype, such as "Float".
const char* toString(ScalarType dtype);

}  // namespace tarry
