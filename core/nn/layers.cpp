#include <tarry/nn/layers.h>

#include <tarry/factories.h>
#include <tarry/gather.h>
#include <tarry/layers.h>
#include <tarry/nn/functional.h>
#include <tarry/nn/init.h>

#include <cmath>

#include "core/tensor/default_device.h"
#include "ir/fail.h"

namespace tarry::nn {

LinearImpl::LinearImpl(const LinearOptions& linear_options)
    : Cloneable("Linear"), options(linear_options) {
  const TensorOptions place = core::with_default_device();
  TARRY_CALL(kind());
  const int64_t outputs = options.out_features();
  weight = register_parameter("weight", empty({outputs, options.in_features()}, place));
  bias = register_parameter("bias", options.bias() ? empty({outputs}, place) : Tensor());
  reset_parameters();
}

void LinearImpl::reset_parameters() {
  TARRY_CALL(kind());
  const double bound = options.in_features() > 0 ? 1 / std::sqrt(options.in_features()) : 0;
  init::uniform_(weight, -bound, bound);
  if (bias.defined()) init::uniform_(bias, -bound, bound);
}

Tensor LinearImpl::forward(const Tensor& input) {
  TARRY_CALL(kind());
  return functional::linear(input, weight, bias);
}

EmbeddingImpl::EmbeddingImpl(const EmbeddingOptions& embedding_options)
    : Cloneable("Embedding"), options(embedding_options) {
  const TensorOptions place = core::with_default_device();
  TARRY_CALL(kind());
  const int64_t rows = options.num_embeddings();
  if (auto& padding = options.padding_idx()) {
    if (*padding < -rows || *padding >= rows) {
      fail(kind(), "padding_idx {} is out of range for {} embeddings", *padding, rows);
    }
    if (*padding < 0) *padding += rows;
  }
  weight = register_parameter("weight", empty({rows, options.embedding_dim()}, place));
  reset_parameters();
}

void EmbeddingImpl::reset_parameters() {
  TARRY_CALL(kind());
  init::normal_(weight);
  if (options.padding_idx()) init::zeros_(weight.detach()[*options.padding_idx()]);
}

Tensor EmbeddingImpl::forward(const Tensor& indices) {
  TARRY_CALL(kind());
  return embedding(weight, indices, options.padding_idx().value_or(-1));
}

LayerNormImpl::LayerNormImpl(LayerNormOptions norm_options)
    : Cloneable("LayerNorm"), options(std::move(norm_options)) {
  const TensorOptions place = core::with_default_device();
  TARRY_CALL(kind());
  const bool affine = options.elementwise_affine();
  const IntArrayRef shape = options.normalized_shape();
  weight = register_parameter("weight", affine ? empty(shape, place) : Tensor());
  bias = register_parameter("bias", affine ? empty(shape, place) : Tensor());
  reset_parameters();
}

void LayerNormImpl::reset_parameters() {
  TARRY_CALL(kind());
  if (!options.elementwise_affine()) return;
  init::ones_(weight);
  init::zeros_(bias);
}

Tensor LayerNormImpl::forward(const Tensor& input) {
  TARRY_CALL(kind());
  return layer_norm(input, options.normalized_shape(), weight, bias, options.eps());
}

Tensor GELUImpl::forward(const Tensor& input) {
  TARRY_CALL(kind());
  return functional::gelu(input, options);
}

Tensor ReLUImpl::forward(const Tensor& input) {
  TARRY_CALL(kind());
  return functional::relu(input, options);
}

Tensor TanhImpl::forward(const Tensor& input) {
  TARRY_CALL(kind());
  return input.tanh();
}

DropoutImpl::DropoutImpl(const DropoutOptions& dropout_options)
    : Cloneable("Dropout"), options(dropout_options) {
  const bool is_probability = options.p() >= 0 && options.p() <= 1;
  if (!is_probability) fail(kind(), "p is {}, but must be between 0 and 1", options.p());
}

Tensor DropoutImpl::forward(const Tensor& input) {
  TARRY_CALL(kind());
  return functional::dropout(input, functional::DropoutFuncOptions()
                                        .p(options.p())
                                        .training(is_training())
                                        .inplace(options.inplace()));
}

}  // namespace tarry::nn
