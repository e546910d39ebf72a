// The built-in modules. Their parameters start as LibTorch's do.
//
//   nn::Linear qkv(nn::LinearOptions(width, 3 * width).bias(false));
//   nn::LayerNorm norm(nn::LayerNormOptions({width}));
//   tarry::Tensor y = qkv(norm(x));
#pragma once

#include <tarry/nn/module.h>
#include <tarry/nn/options.h>

namespace tarry::nn {

// A module whose forward() is one call into Tarry, and runs none of the user's code.
class Layer : public Module {
 public:
  // What errors call it.
  const char* kind() const { return kind_; }

 protected:
  explicit Layer(const char* kind) : kind_(kind) {}

 private:
  const char* kind_;
};

// y = x weight^T + bias, over the last dimension.
class LinearImpl : public Layer {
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
class EmbeddingImpl : public Layer {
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

class LayerNormImpl : public Layer {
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

class GELUImpl : public Layer {
 public:
  explicit GELUImpl(GELUOptions gelu_options = {})
      : Layer("GELU"), options(std::move(gelu_options)) {}

  Tensor forward(const Tensor& input);

  GELUOptions options;
};
TARRY_MODULE(GELU);

class ReLUImpl : public Layer {
 public:
  explicit ReLUImpl(const ReLUOptions& relu_options = {}) : Layer("ReLU"), options(relu_options) {}

  Tensor forward(const Tensor& input);

  ReLUOptions options;
};
TARRY_MODULE(ReLU);

class TanhImpl : public Layer {
 public:
  TanhImpl() : Layer("Tanh") {}

  Tensor forward(const Tensor& input);
};
TARRY_MODULE(Tanh);

// While training, zeroes each element with probability p and scales the rest by 1 / (1 - p).
class DropoutImpl : public Layer {
 public:
  explicit DropoutImpl(const DropoutOptions& dropout_options = {});

  Tensor forward(const Tensor& input);

  DropoutOptions options;
};
TARRY_MODULE(Dropout);

}  // namespace tarry::nn
