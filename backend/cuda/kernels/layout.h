// The host's side of device/layout.cuh.
#pragma once

#include "backend/cuda/kernels/program.h"

namespace tarry::backend::cuda {

// Arrays of one shape, with as few dimensions as all their strides allow.
class Layout {
 public:
  Layout(IntArrayRef sizes, const std::vector<DimVector>& strides);

  // It depends on the sizes only so far as to choose 32-bit arithmetic, and for more than four
  // dimensions.
  const std::string& type() const { return type_; }
  const Words& words() const { return words_; }

  int64_t row_length() const { return dimensions_[0].size; }
  int64_t step(size_t array) const { return dimensions_[0].strides[array]; }

 private:
  struct Dimension {
    int64_t size;
    DimVector strides;  // By array.
  };

  void add_outer(Dimension outer);

  std::vector<Dimension> dimensions_;  // Innermost first.
  std::string type_;
  Words words_;
};

}  // namespace tarry::backend::cuda
