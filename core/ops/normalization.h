// The norms that keep running statistics, for the modules that hold those.
#pragma once

#include <tarry/tensor.h>

namespace tarry::core {

// Any of the tensors may be undefined.
struct ChannelNorm {
  Tensor weight = {};
  Tensor bias = {};
  Tensor running_mean = {};
  Tensor running_var = {};
  bool uses_input = true;  // Its statistics, and not the running ones.
  double eps = 0;

  // `momentum` is 0-dim, so that it may depend on a count of batches that has not been read.
  Tensor over_batch(const Tensor& input, const Tensor& momentum) const;
  Tensor over_instances(const Tensor& input, const Tensor& momentum) const;
};

// A number as such a momentum.
Tensor momentum_for(const Tensor& input, double momentum);

}  // namespace tarry::core
