// The settings of the built-in modules and of the functions behind them.
//
//   nn::Embedding words(nn::EmbeddingOptions(50000, 256).padding_idx(0));
//   F::cross_entropy(logits, targets, F::CrossEntropyFuncOptions().reduction(tarry::kSum));
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tarry/arg.h>
#include <tarry/enum.h>
#include <tarry/layers.h>
#include <tarry/tensor.h>

namespace tarry {

// What a loss does with its values for single elements.
using LossReduction = std::variant<enumtype::kNone, enumtype::kMean, enumtype::kSum>;

namespace nn {

struct LinearOptions {
  LinearOptions(int64_t in_features, int64_t out_features)
      : in_features_(in_features), out_features_(out_features) {}

  TARRY_ARG(int64_t, in_features);
  TARRY_ARG(int64_t, out_features);
  TARRY_ARG(bool, bias) = true;
};

struct EmbeddingOptions {
  EmbeddingOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}

  TARRY_ARG(int64_t, num_embeddings);
  TARRY_ARG(int64_t, embedding_dim);
  // A row that starts at zero and gets no gradient. A negative one counts from the end.
  TARRY_ARG(std::optional<int64_t>, padding_idx);
};

struct LayerNormOptions {
  LayerNormOptions(std::vector<int64_t> normalized_shape)
      : normalized_shape_(std::move(normalized_shape)) {}

  // The sizes of the input's last dimensions.
  TARRY_ARG(std::vector<int64_t>, normalized_shape);
  TARRY_ARG(double, eps) = 1e-5;
  TARRY_ARG(bool, elementwise_affine) = true;
};

struct GELUOptions {
  // "none" or "tanh".
  TARRY_ARG(std::string, approximate) = "none";
};

struct ReLUOptions {
  ReLUOptions(bool inplace = false) : inplace_(inplace) {}

  TARRY_ARG(bool, inplace);
};

struct DropoutOptions {
  DropoutOptions(double p = 0.5) : p_(p) {}

  TARRY_ARG(double, p);
  TARRY_ARG(bool, inplace) = false;
};

namespace functional {

using GELUFuncOptions = GELUOptions;
using ReLUFuncOptions = ReLUOptions;

struct SoftmaxFuncOptions {
  SoftmaxFuncOptions(int64_t dim) : dim_(dim) {}

  TARRY_ARG(int64_t, dim);
  // The input is converted to this first.
  TARRY_ARG(std::optional<ScalarType>, dtype);
};

struct LayerNormFuncOptions {
  LayerNormFuncOptions(std::vector<int64_t> normalized_shape)
      : normalized_shape_(std::move(normalized_shape)) {}

  TARRY_ARG(std::vector<int64_t>, normalized_shape);
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(Tensor, bias);
  TARRY_ARG(double, eps) = 1e-5;
};

struct DropoutFuncOptions {
  TARRY_ARG(double, p) = 0.5;
  TARRY_ARG(bool, training) = true;
  TARRY_ARG(bool, inplace) = false;
};

struct MSELossFuncOptions {
  MSELossFuncOptions(LossReduction reduction = kMean) : reduction_(reduction) {}
  MSELossFuncOptions(enumtype::kSum sum) : reduction_(sum) {}

  TARRY_ARG(LossReduction, reduction);
};

struct CrossEntropyFuncOptions {
  // One factor for each class.
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(int64_t, ignore_index) = -100;
  TARRY_ARG(LossReduction, reduction) = kMean;
  TARRY_ARG(double, label_smoothing) = 0.0;
};

}  // namespace functional
}  // namespace nn
}  // namespace tarry
