// Random tensors. Their values are settled at the call, whenever they come to be computed. The
// stream is Philox, so a seed gives other numbers than it does in LibTorch.
//
//   tarry::manual_seed(0);
//   tarry::Tensor noise = tarry::randn({2, 3});
#pragma once

#include <tarry/tensor.h>

namespace tarry {

// Restarts the process's one generator.
void manual_seed(uint64_t seed);

Tensor rand(IntArrayRef size, TensorOptions options = {});
Tensor randn(IntArrayRef size, TensorOptions options = {});
Tensor rand_like(const Tensor& self, TensorOptions options = {});
Tensor randn_like(const Tensor& self, TensorOptions options = {});
// In [low, high), and i64 by default.
Tensor randint(int64_t high, IntArrayRef size, TensorOptions options = {});
Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options = {});

// One with the probability that each element gives, and otherwise zero.
Tensor bernoulli(const Tensor& self);
// Draws indices by the weights in each row. It blocks, to check that they are valid.
Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement = false);

}  // namespace tarry
