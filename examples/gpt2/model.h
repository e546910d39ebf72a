// GPT-2, without dropout. The defaults are those of its smallest model, of 124M parameters.
//
//   gpt2::Model model(gpt2::Config{});
//   tarry::Tensor loss = gpt::loss(model(tokens), next_tokens);
#pragma once

#include <tarry/tarry.h>

#include <cmath>
#include <cstdint>
#include <string>

#include "../gpt.h"

namespace gpt2 {

namespace nn = tarry::nn;
using tarry::Tensor;

struct Config {
  int64_t vocabulary = 50257;
  int64_t context = 1024;  // The most tokens in one sequence.
  int64_t width = 768;
  int64_t heads = 12;
  int64_t blocks = 12;
  double epsilon = 1e-5;  // Of the layer norms.
};

class ModelImpl : public nn::Module {
 public:
  explicit ModelImpl(const Config& config) {
    tokens_ = register_module("tokens", nn::Embedding(config.vocabulary, config.width));
    positions_ = register_module("positions", nn::Embedding(config.context, config.width));
    register_module("blocks", blocks_);
    const gpt::BlockOptions options = {.epsilon = config.epsilon, .gelu = "tanh"};
    for (int64_t i = 0; i < config.blocks; ++i) {
      blocks_->push_back(gpt::Block(config.width, config.heads, options));
    }
    norm_ = register_module(
        "norm", nn::LayerNorm(nn::LayerNormOptions({config.width}).eps(config.epsilon)));
    initialize(config.blocks);
  }

  // Tokens [batch, length] to logits [batch, length, vocabulary].
  Tensor forward(const Tensor& tokens) { return head(features(tokens)); }

  // The logits [batch, vocabulary] of what follows the last token. The head is the largest layer,
  // and generating text needs it at no other position.
  Tensor next_logits(const Tensor& tokens) { return head(features(tokens).select(1, -1)); }

 private:
  Tensor features(const Tensor& tokens) {
    return norm_(blocks_(tokens_(tokens) + positions_->weight.narrow(0, 0, tokens.size(1))));
  }

  Tensor head(const Tensor& x) { return nn::functional::linear(x, tokens_->weight); }

  // Each block adds two results to the residual stream. Their layers start smaller, so that the
  // variance of the sum does not grow with the depth.
  void initialize(int64_t blocks) {
    constexpr double kDeviation = 0.02;
    for (const auto& item : named_parameters()) {
      const std::string& name = item.key();
      if (name.ends_with("bias")) {
        nn::init::zeros_(*item);
      } else if (name.ends_with("projection.weight") || name.ends_with("down.weight")) {
        nn::init::normal_(*item, 0, kDeviation / std::sqrt(2.0 * blocks));
      } else if (item->dim() == 2) {
        nn::init::normal_(*item, 0, kDeviation);
      }
    }
  }

  nn::Embedding tokens_{nullptr}, positions_{nullptr};
  nn::Sequential blocks_;
  nn::LayerNorm norm_{nullptr};
};
TARRY_MODULE(Model);

}  // namespace gpt2
