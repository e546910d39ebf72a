#include <tarry/nn/functional.h>

#include <tarry/layers.h>
#include <tarry/pointwise.h>
#include <tarry/products.h>

#include "core/record/call.h"

namespace tarry::nn::functional {

Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  TARRY_CALL("linear");
  return tarry::linear(input, weight, bias);
}

Tensor layer_norm(const Tensor& input, const LayerNormFuncOptions& options) {
  TARRY_CALL("layer_norm");
  return tarry::layer_norm(input, options.normalized_shape(), options.weight(), options.bias(),
                           options.eps());
}

Tensor dropout(const Tensor& input, const DropoutFuncOptions& options) {
  TARRY_CALL("dropout");
  Tensor result = tarry::dropout(input, options.p(), options.training());
  if (options.inplace() && !result.is_same(input)) return input.copy_(result);
  return result;
}

Tensor gelu(const Tensor& input, const GELUFuncOptions& options) {
  TARRY_CALL("gelu");
  return tarry::gelu(input, options.approximate());
}

Tensor relu(const Tensor& input, const ReLUFuncOptions& options) {
  TARRY_CALL("relu");
  if (options.inplace()) return input.relu_();
  return input.relu();
}

Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options) {
  TARRY_CALL("softmax");
  return input.softmax(options.dim(), options.dtype());
}

Tensor mse_loss(const Tensor& input, const Tensor& target, const MSELossFuncOptions& options) {
  TARRY_CALL("mse_loss");
  return tarry::mse_loss(input, target, static_cast<int64_t>(options.reduction().index()));
}

Tensor cross_entropy(const Tensor& input, const Tensor& target,
                     const CrossEntropyFuncOptions& options) {
  TARRY_CALL("cross_entropy");
  return cross_entropy_loss(input, target, options.weight(),
                            static_cast<int64_t>(options.reduction().index()),
                            options.ignore_index(), options.label_smoothing());
}

}  // namespace tarry::nn::functional
