// While training, these drop each element or channel with probability p, and rescale the rest.
//
//   nn::Dropout dropout(0.1);
//   x = F::dropout(x, F::DropoutFuncOptions().p(0.1).training(is_training()));
#pragma once

#include <tarry/nn/layer.h>

namespace tarry::nn {

struct DropoutOptions {
  DropoutOptions(double p = 0.5) : p_(p) {}

  TARRY_ARG(double, p);
  TARRY_ARG(bool, inplace) = false;
};
using Dropout2dOptions = DropoutOptions;
using Dropout3dOptions = DropoutOptions;
using AlphaDropoutOptions = DropoutOptions;
using FeatureAlphaDropoutOptions = DropoutOptions;

TARRY_LAYER(Dropout, const Tensor& input);
TARRY_LAYER(Dropout2d, const Tensor& input);
TARRY_LAYER(Dropout3d, const Tensor& input);
// As in LibTorch, these two modules never work in place.
TARRY_LAYER(AlphaDropout, const Tensor& input);
TARRY_LAYER(FeatureAlphaDropout, const Tensor& input);

namespace functional {

template <bool kTrainsByDefault>
struct DropoutFuncOptionsOf {
  TARRY_ARG(double, p) = 0.5;
  TARRY_ARG(bool, training) = kTrainsByDefault;
  TARRY_ARG(bool, inplace) = false;
};
using DropoutFuncOptions = DropoutFuncOptionsOf<true>;
using Dropout2dFuncOptions = DropoutFuncOptions;
using Dropout3dFuncOptions = DropoutFuncOptions;
using AlphaDropoutFuncOptions = DropoutFuncOptionsOf<false>;
using FeatureAlphaDropoutFuncOptions = AlphaDropoutFuncOptions;

Tensor dropout(const Tensor& input, const DropoutFuncOptions& options = {});
// Of [N, C, H, W] and [N, C, D, H, W]. Any other input starts with its channels.
Tensor dropout2d(const Tensor& input, const Dropout2dFuncOptions& options = {});
Tensor dropout3d(const Tensor& input, const Dropout3dFuncOptions& options = {});
Tensor alpha_dropout(const Tensor& input, const AlphaDropoutFuncOptions& options = {});
Tensor feature_alpha_dropout(const Tensor& input,
                             const FeatureAlphaDropoutFuncOptions& options = {});

}  // namespace functional
}  // namespace tarry::nn
