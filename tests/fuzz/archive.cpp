// A whole file of torch::save or torch.save. Checksums keep most changes from reaching its pickle.
#include "tests/fuzz/storages.h"

namespace tarry {

using namespace core::formats;

void exercise(std::string_view bytes) { read_storages(TorchFile(input_from(bytes))); }

}  // namespace tarry
