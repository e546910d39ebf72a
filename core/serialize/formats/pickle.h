// Values to and from the pickles of PyTorch and LibTorch.
#pragma once

#include "core/serialize/formats/value.h"

namespace tarry::core::formats {

// Every tensor in the result has passed check_tensor(). The memory that it takes is in proportion
// to the pickle's size or, if that was compressed, to that of its file.
Value read_pickle(std::string_view pickle, uint64_t file_size = UINT64_MAX);

struct Pickled {
  std::string pickle;
  // If the value is an Object, the TorchScript classes without which LibTorch cannot load it.
  std::string classes;
};

// Within a pickle, tensors with the same storage key share that storage.
Pickled write_pickle(const Value& value);

}  // namespace tarry::core::formats
