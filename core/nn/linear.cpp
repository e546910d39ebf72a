#include <tarry/nn/linear.h>

#include <tarry/layers.h>
#include <tarry/nn/init.h>
#include <tarry/products.h>

#include <fmt/ranges.h>

#include <cmath>

#include "core/nn/define_layer.h"

namespace tarry::nn {
namespace {

void add_parameters(detail::AffineMap& map, IntArrayRef weight_sizes, bool has_bias) {
  map.weight = map.add_parameter("weight", weight_sizes);
  map.bias = map.add_parameter("bias", {weight_sizes[0]}, has_bias);
  map.reset_parameters();
}

void prepare(LinearImpl& layer) {
  const LinearOptions& options = layer.options;
  add_parameters(layer, {options.out_features(), options.in_features()}, options.bias());
}

void prepare(BilinearImpl& layer) {
  const BilinearOptions& options = layer.options;
  add_parameters(layer, {options.out_features(), options.in1_features(), options.in2_features()},
                 options.bias());
}

}  // namespace

void detail::AffineMap::reset_parameters() {
  LAYER_CALL();
  const double bound = weight.size(1) > 0 ? 1 / std::sqrt(weight.size(1)) : 0;
  init::uniform_(weight, -bound, bound);
  if (bias.defined()) init::uniform_(bias, -bound, bound);
}

// clang-format off
FUNCTIONAL(linear, (const Tensor& input, const Tensor& weight, const Tensor& bias),
           tarry::linear(input, weight, bias))
FUNCTIONAL(bilinear,
           (const Tensor& input1, const Tensor& input2, const Tensor& weight, const Tensor& bias),
           tarry::bilinear(input1, input2, weight, bias))

LAYER(Linear, parenthesized({FIELD(in_features), FIELD(out_features), FIELD(bias)}),
      (const Tensor& input), linear(input, weight, bias))
LAYER(Bilinear,
      parenthesized({FIELD(in1_features), FIELD(in2_features), FIELD(out_features), FIELD(bias)}),
      (const Tensor& input1, const Tensor& input2), bilinear(input1, input2, weight, bias))

PLAIN_LAYER(Identity, input)
LAYER(Flatten, parenthesized({FIELD(start_dim), FIELD(end_dim)}),
      (const Tensor& input), input.flatten(options.start_dim(), options.end_dim()))
LAYER(Unflatten,
      fmt::format("({}, unflattened_size={{{}}})", FIELD(dim), fmt::join(options.sizes(), ", ")),
      (const Tensor& input), input.unflatten(options.dim(), options.sizes()))
// clang-format on

}  // namespace tarry::nn
