// The built-in modules. Their parameters start as LibTorch's do.
//
//   nn::Linear qkv(nn::LinearOptions(width, 3 * width).bias(false));
//   nn::LayerNorm norm(nn::LayerNormOptions({width}));
//   tarry::Tensor y = qkv(norm(x));
#pragma once

#include <tarry/nn/layer.h>
#include <tarry/nn/options.h>

namespace tarry::nn {

// y = x weight^T + bias, over the last dimension.
class LinearImpl : public Cloneable<LinearImpl, Layer> {
 public:
  LinearImpl(int64_t in_features, int64_t out_features)
      : LinearImpl(LinearOptions(in_features, out_features)) {}
  explicit LinearImpl(const LinearOptions& linear_options);

  void reset_parameters();
  Tensor forward(const Tensor& input);

  LinearOptions options;
  Tensor weight;  // [out_features, in_features]
  Tensor bias;    // [out_features], or undefined.
};
TARRY_MODULE(Linear);

// Looks up one row of `weight` for each index.
class EmbeddingImpl : public Cloneable<EmbeddingImpl, Layer> {
 public:
  EmbeddingImpl(int64_t num_embeddings, int64_t embedding_dim)
      : EmbeddingImpl(EmbeddingOptions(num_embeddings, embedding_dim)) {}
  explicit EmbeddingImpl(const EmbeddingOptions& embedding_options);

  void reset_parameters();
  Tensor forward(const Tensor& indices);

  EmbeddingOptions options;
  Tensor weight;  // [num_embeddings, embedding_dim]
};
TARRY_MODULE(Embedding);

class LayerNormImpl : public Cloneable<LayerNormImpl, Layer> {
 public:
  explicit LayerNormImpl(std::vector<int64_t> normalized_shape)
      : LayerNormImpl(LayerNormOptions(std::move(normalized_shape))) {}
  explicit LayerNormImpl(LayerNormOptions norm_options);

  void reset_parameters();
  Tensor forward(const Tensor& input);

  LayerNormOptions options;
  Tensor weight;  // Both are undefined without elementwise_affine.
  Tensor bias;
};
TARRY_MODULE(LayerNorm);

class GELUImpl : public Cloneable<GELUImpl, Layer> {
 public:
  explicit GELUImpl(GELUOptions gelu_options = {})
      : Cloneable("GELU"), options(std::move(gelu_options)) {}

  Tensor forward(const Tensor& input);

  GELUOptions options;
};
TARRY_MODULE(GELU);

class ReLUImpl : public Cloneable<ReLUImpl, Layer> {
 public:
  explicit ReLUImpl(const ReLUOptions& relu_options = {})
      : Cloneable("ReLU"), options(relu_options) {}

  Tensor forward(const Tensor& input);

  ReLUOptions options;
};
TARRY_MODULE(ReLU);

class TanhImpl : public Cloneable<TanhImpl, Layer> {
 public:
  TanhImpl() : Cloneable("Tanh") {}

  Tensor forward(const Tensor& input);
};
TARRY_MODULE(Tanh);

// While training, zeroes each element with probability p and scales the rest by 1 / (1 - p).
class DropoutImpl : public Cloneable<DropoutImpl, Layer> {
 public:
  explicit DropoutImpl(const DropoutOptions& dropout_options = {});

  Tensor forward(const Tensor& input);

  DropoutOptions options;
};
TARRY_MODULE(Dropout);

}  // namespace tarry::nn
