// What the targets for LibTorch's files share.
#pragma once

#include "core/serialize/formats/torch_file.h"
#include "tests/fuzz/entry.h"

namespace tarry::core::formats {

// Does with a file what loading does, short of making tensors.
inline void read_storages(const TorchFile& file) {
  for_each_tensor(file.value(), [&](const TensorInfo& tensor) {
    const std::string elements = file.read(tensor.storage);
    require(elements.size() == tensor.storage.bytes());
    if (checked_numel(tensor.sizes) == 0) return;
    int64_t last = tensor.offset;  // UBSan watches for overflow.
    for (size_t dim = 0; dim < tensor.sizes.size(); ++dim) {
      require(tensor.strides.at(dim) >= 0);
      last += (tensor.sizes[dim] - 1) * tensor.strides[dim];
    }
    require(tensor.offset >= 0 &&
            (last + 1) * elementSize(tensor.storage.dtype) <= elements.size());
  });
}

}  // namespace tarry::core::formats
