// Random tensors. Their values are settled at the call, whenever they come to be computed. The
// stream is Philox, so a seed gives other numbers than it does in LibTorch.
//
//   tarry::manual_seed(0);
//   tarry::Tensor noise = tarry::randn({2, 3});
#pragma once

#include <tarry/tensor.h>

namespace tarry {

// Restarts the default generator, which serves all devices.
void manual_seed(uint64_t seed);

Tensor rand(IntArrayRef size, TensorOptions options = {});
Tensor rand(IntArrayRef size, const OptionalGenerator& generator, TensorOptions options = {});
Tensor randn(IntArrayRef size, TensorOptions options = {});
Tensor randn(IntArrayRef size, const OptionalGenerator& generator, TensorOptions options = {});

// In [low, high), and i64 by default.
Tensor randint(int64_t high, IntArrayRef size, TensorOptions options = {});
Tensor randint(int64_t high, IntArrayRef size, const OptionalGenerator& generator,
               TensorOptions options = {});
Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options = {});
Tensor randint(int64_t low, int64_t high, IntArrayRef size, const OptionalGenerator& generator,
               TensorOptions options = {});

// 0 to n - 1 in a random order, and i64 by default.
Tensor randperm(int64_t n, TensorOptions options = {});
Tensor randperm(int64_t n, const OptionalGenerator& generator, TensorOptions options = {});

// They take after `self` as empty_like() does.
Tensor rand_like(const Tensor& self, TensorOptions options = {},
                 std::optional<MemoryFormat> format = {});
Tensor rand_like(const Tensor& self, const OptionalGenerator& generator, TensorOptions options = {},
                 std::optional<MemoryFormat> format = {});
Tensor randn_like(const Tensor& self, TensorOptions options = {},
                  std::optional<MemoryFormat> format = {});
Tensor randn_like(const Tensor& self, const OptionalGenerator& generator,
                  TensorOptions options = {}, std::optional<MemoryFormat> format = {});
Tensor randint_like(const Tensor& self, int64_t high, TensorOptions options = {},
                    std::optional<MemoryFormat> format = {});
Tensor randint_like(const Tensor& self, int64_t low, int64_t high, TensorOptions options = {},
                    std::optional<MemoryFormat> format = {});

// In this function and the next, the gradient of a tensor is zero, and its values are not checked.
Tensor normal(double mean, double std, IntArrayRef size, const OptionalGenerator& generator = {},
              TensorOptions options = {});
Tensor normal(const Tensor& mean, double std = 1, const OptionalGenerator& generator = {});
Tensor normal(double mean, const Tensor& std, const OptionalGenerator& generator = {});
Tensor normal(const Tensor& mean, const Tensor& std, const OptionalGenerator& generator = {});

// One with the probability that each element gives, or else that `p` does, and otherwise zero.
Tensor bernoulli(const Tensor& self, const OptionalGenerator& generator = {});
Tensor bernoulli(const Tensor& self, double p, const OptionalGenerator& generator = {});

// Draws indices by the weights in each row. It blocks, to check that they are valid.
Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement = false,
                   const OptionalGenerator& generator = {});

}  // namespace tarry
