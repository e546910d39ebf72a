#include "backend/cuda/kernels/templates.h"

#include <fmt/core.h>

namespace tarry::backend::cuda {

const Function& instantiate(KernelBuilder& builder, const Instance& instance) {
  const std::string entry = fmt::format("{}_kernel", instance.name);
  const std::string call = fmt::format("{}<{}>(p)", instance.name, instance.arguments);
  return Program{entry, include(instance.header), std::string(instance.parameters),
                 call,  instance.block,           instance.resident_blocks}
      .request(builder);
}

std::optional<int64_t> merged_stride(IntArrayRef sizes, IntArrayRef strides) {
  int64_t stride = 0;
  int64_t count = 1;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    if (sizes[dim] == 1) continue;
    if (count == 1) stride = strides[dim];
    if (strides[dim] != stride * count) return std::nullopt;
    count *= sizes[dim];
  }
  return stride;
}

}  // namespace tarry::backend::cuda
