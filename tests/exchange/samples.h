// Sample checkpoints, in LibTorch's API, so that one source writes and checks them with either
// library. exchange.py has the same tensors and model. A file's name is a prefix and then its kind.
#pragma once

#include <torch/torch.h>

namespace samples {

using Tensors = torch::OrderedDict<std::string, torch::Tensor>;

// Every dtype and layout. "base" and "view" share a storage.
Tensors tensors();
// Nested, with buffers, a tied weight and children without tensors. Its values follow from `scale`.
std::shared_ptr<torch::nn::Module> model(double scale);

// These throw at the first difference.
void check_equal(const torch::Tensor& actual, const torch::Tensor& expected);
void check_model(const torch::nn::Module& actual);
void check_tensors(const Tensors& actual);

void write(const std::string& prefix);
void check(const std::string& prefix);

std::vector<char> bytes_in(const std::string& filename);

}  // namespace samples
