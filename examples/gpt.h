// A pre-norm transformer that predicts each token from those before it.
//
//   gpt::Model model(gpt::Config{});
//   tarry::Tensor loss = gpt::loss(model(tokens), next_tokens);
#pragma once

#include <tarry/tarry.h>

#include <cstdint>
#include <string>

namespace gpt {

namespace nn = tarry::nn;
using tarry::Tensor;

struct Config {
  int64_t vocabulary = 256;
  int64_t context = 64;  // The most tokens in one sequence.
  int64_t width = 128;
  int64_t heads = 4;
  int64_t blocks = 4;
};

struct BlockOptions {
  double epsilon = 1e-5;      // Of the layer norms.
  const char* gelu = "none";  // Or "tanh", for that approximation.
};

class BlockImpl : public nn::Module {
 public:
  BlockImpl(int64_t width, int64_t heads, const BlockOptions& options = {})
      : heads_(heads), gelu_(options.gelu) {
    const auto norm = nn::LayerNormOptions({width}).eps(options.epsilon);
    attention_norm_ = register_module("attention_norm", nn::LayerNorm(norm));
    qkv_ = register_module("qkv", nn::Linear(width, 3 * width));
    projection_ = register_module("projection", nn::Linear(width, width));
    mlp_norm_ = register_module("mlp_norm", nn::LayerNorm(norm));
    up_ = register_module("up", nn::Linear(width, 4 * width));
    down_ = register_module("down", nn::Linear(4 * width, width));
  }

  // [batch, length, width] to the same.
  Tensor forward(Tensor x) {
    x = x + attend(attention_norm_(x));
    return x + down_(tarry::gelu(up_(mlp_norm_(x)), gelu_));
  }

 private:
  Tensor attend(const Tensor& x) {
    // Queries, keys and values, each [batch, heads, length, width / heads]. A head's three lie
    // together, so a rank that has some of qkv's outputs has whole heads.
    const auto qkv =
        qkv_(x).view({x.size(0), x.size(1), heads_, 3, -1}).permute({3, 0, 2, 1, 4}).unbind();
    const Tensor mixed = tarry::scaled_dot_product_attention(
        qkv[0], qkv[1], qkv[2], /*attn_mask=*/{}, /*dropout_p=*/0.0, /*is_causal=*/true);
    return projection_(mixed.transpose(1, 2).flatten(2));
  }

  int64_t heads_;
  std::string gelu_;
  nn::LayerNorm attention_norm_{nullptr}, mlp_norm_{nullptr};
  nn::Linear qkv_{nullptr}, projection_{nullptr}, up_{nullptr}, down_{nullptr};
};
TARRY_MODULE(Block);

class ModelImpl : public nn::Module {
 public:
  explicit ModelImpl(const Config& config) {
    tokens_ = register_module("tokens", nn::Embedding(config.vocabulary, config.width));
    positions_ = register_module("positions", nn::Embedding(config.context, config.width));
    register_module("blocks", blocks_);
    for (int64_t i = 0; i < config.blocks; ++i) {
      blocks_->push_back(Block(config.width, config.heads));
    }
    norm_ = register_module("norm", nn::LayerNorm(nn::LayerNormOptions({config.width})));
    head_ = register_module("head", nn::Linear(config.width, config.vocabulary));
  }

  // Tokens [batch, length] to logits [batch, length, vocabulary].
  Tensor forward(const Tensor& tokens) {
    const Tensor x = tokens_(tokens) + positions_->weight.narrow(0, 0, tokens.size(1));
    return head_(norm_(blocks_(x)));
  }

 private:
  nn::Embedding tokens_{nullptr}, positions_{nullptr};
  nn::Sequential blocks_;
  nn::LayerNorm norm_{nullptr};
  nn::Linear head_{nullptr};
};
TARRY_MODULE(Model);

inline Tensor loss(const Tensor& logits, const Tensor& targets) {
  return nn::functional::cross_entropy(logits.flatten(0, 1), targets.flatten());
}

}  // namespace gpt
