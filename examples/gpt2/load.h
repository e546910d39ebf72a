// Loads GPT-2 from a folder as Hugging Face Transformers saves it.
//
//   const gpt2::Config config = gpt2::read_config(folder);
//   const gpt2::Model model = gpt2::load_model(folder, config);
#pragma once

#include <string>

#include "model.h"

namespace gpt2 {

// Reads config.json, and refuses any setting under which Model would compute something else.
Config read_config(const std::string& folder);

// Reads model.safetensors, of any floating-point dtype, into a model on the default device.
Model load_model(const std::string& folder, const Config& config);

}  // namespace gpt2
