// Gives the last dimensions a mean of zero and a variance of one, then scales and shifts them.
//
//   nn::LayerNorm norm(nn::LayerNormOptions({width}).eps(1e-6));
#pragma once

#include <tarry/nn/layer.h>

namespace tarry::nn {

struct LayerNormOptions {
  LayerNormOptions(std::vector<int64_t> normalized_shape)
      : normalized_shape_(std::move(normalized_shape)) {}

  // The sizes of the input's last dimensions.
  TARRY_ARG(std::vector<int64_t>, normalized_shape);
  TARRY_ARG(double, eps) = 1e-5;
  TARRY_ARG(bool, elementwise_affine) = true;
};

namespace detail {

struct ElementwiseAffine : BuiltInLayer {
  using BuiltInLayer::BuiltInLayer;

  void reset_parameters();

  Tensor weight;  // Both are undefined without elementwise_affine.
  Tensor bias;
};

}  // namespace detail

TARRY_LAYER_ON(detail::ElementwiseAffine, LayerNorm, const Tensor& input);

namespace functional {

struct LayerNormFuncOptions {
  LayerNormFuncOptions(std::vector<int64_t> normalized_shape)
      : normalized_shape_(std::move(normalized_shape)) {}

  TARRY_ARG(std::vector<int64_t>, normalized_shape);
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(Tensor, bias);
  TARRY_ARG(double, eps) = 1e-5;
};

Tensor layer_norm(const Tensor& input, const LayerNormFuncOptions& options);

}  // namespace functional
}  // namespace tarry::nn
