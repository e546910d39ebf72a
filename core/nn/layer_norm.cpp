#include <tarry/nn/layer_norm.h>

#include <tarry/layers.h>
#include <tarry/nn/init.h>

#include "core/nn/define_layer.h"
#include "ir/type.h"

namespace tarry::nn {
namespace {

void prepare(LayerNormImpl& layer) {
  const IntArrayRef shape = layer.options.normalized_shape();
  layer.weight = layer.add_parameter("weight", shape, layer.options.elementwise_affine());
  layer.bias = layer.add_parameter("bias", shape, layer.options.elementwise_affine());
  layer.reset_parameters();
}

}  // namespace

void detail::ElementwiseAffine::reset_parameters() {
  LAYER_CALL();
  if (weight.defined()) init::ones_(weight);
  if (bias.defined()) init::zeros_(bias);
}

FUNCTIONAL(layer_norm, (const Tensor& input, const LayerNormFuncOptions& options),
           tarry::layer_norm(input, options.normalized_shape(), options.weight(), options.bias(),
                             options.eps()))

LAYER(LayerNorm,
      parenthesized({ir::to_string(IntArrayRef(options.normalized_shape())), FIELD(eps),
                     FIELD(elementwise_affine)}),
      (const Tensor& input),
      layer_norm(input, options.normalized_shape(), weight, bias, options.eps()))

}  // namespace tarry::nn
