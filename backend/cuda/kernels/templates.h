// For the ops whose kernels are templates in device/, and take their sizes as parameters.
#pragma once

#include <algorithm>
#include <climits>
#include <optional>

#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/kernels/program.h"

namespace tarry::backend::cuda {

// `name<arguments>(const parameters&)`, in the file `header` of device/.
struct Instance {
  std::string_view header;
  std::string_view name;
  std::string arguments;
  std::string_view parameters;
  unsigned block;  // These two are as in a Program.
  unsigned resident_blocks = 0;
};

// An entry point that calls it.
const Function& instantiate(KernelBuilder& builder, const Instance& instance);

// The one stride that walks these dimensions in order, if there is one.
std::optional<int64_t> merged_stride(IntArrayRef sizes, IntArrayRef strides);

// A block for each item, unless they are too many. The kernel then strides over them.
inline dim3 grid_for(int64_t items) { return std::min<int64_t>(items, INT_MAX); }

}  // namespace tarry::backend::cuda
