// What the built-in modules compute, as functions that hold no parameters.
//
//   namespace F = tarry::nn::functional;
//   tarry::Tensor loss = F::cross_entropy(F::linear(F::gelu(x), weight), targets);
#pragma once

#include <tarry/nn/options.h>
#include <tarry/tensor.h>

namespace tarry::nn::functional {

Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias = {});
Tensor layer_norm(const Tensor& input, const LayerNormFuncOptions& options);
Tensor dropout(const Tensor& input, const DropoutFuncOptions& options = {});

Tensor gelu(const Tensor& input, const GELUFuncOptions& options = {});
Tensor relu(const Tensor& input, const ReLUFuncOptions& options = {});
Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options);

Tensor mse_loss(const Tensor& input, const Tensor& target, const MSELossFuncOptions& options = {});
// `input` holds logits, with the classes along dimension 1 (or 0, if that is the only one).
Tensor cross_entropy(const Tensor& input, const Tensor& target,
                     const CrossEntropyFuncOptions& options = {});

}  // namespace tarry::nn::functional
