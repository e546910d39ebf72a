// Affine maps, and the modules that only reshape.
//
//   nn::Linear qkv(nn::LinearOptions(width, 3 * width).bias(false));
//   nn::Sequential classifier(nn::Flatten(), nn::Linear(28 * 28, 10));
#pragma once

#include <tarry/nn/layer.h>

namespace tarry::nn {

struct LinearOptions {
  LinearOptions(int64_t in_features, int64_t out_features)
      : in_features_(in_features), out_features_(out_features) {}

  TARRY_ARG(int64_t, in_features);
  TARRY_ARG(int64_t, out_features);
  TARRY_ARG(bool, bias) = true;
};

struct BilinearOptions {
  BilinearOptions(int64_t in1_features, int64_t in2_features, int64_t out_features)
      : in1_features_(in1_features), in2_features_(in2_features), out_features_(out_features) {}

  TARRY_ARG(int64_t, in1_features);
  TARRY_ARG(int64_t, in2_features);
  TARRY_ARG(int64_t, out_features);
  TARRY_ARG(bool, bias) = true;
};

struct FlattenOptions {
  TARRY_ARG(int64_t, start_dim) = 1;
  TARRY_ARG(int64_t, end_dim) = -1;
};

struct UnflattenOptions {
  UnflattenOptions(int64_t dim, std::vector<int64_t> sizes) : dim_(dim), sizes_(std::move(sizes)) {}

  TARRY_ARG(int64_t, dim);
  TARRY_ARG(std::vector<int64_t>, sizes);
};

namespace detail {

struct AffineMap : BuiltInLayer {
  using BuiltInLayer::BuiltInLayer;

  // Uniform within the inverse root of the number of (first) inputs.
  void reset_parameters();

  Tensor weight;  // [out_features, in_features], or [out_features, in1_features, in2_features].
  Tensor bias;    // [out_features], or undefined.
};

}  // namespace detail

// Both work on the last dimension.
TARRY_LAYER_ON(detail::AffineMap, Linear, const Tensor& input);
TARRY_LAYER_ON(detail::AffineMap, Bilinear, const Tensor& input1, const Tensor& input2);

TARRY_PLAIN_LAYER(Identity);
TARRY_LAYER(Flatten, const Tensor& input);
TARRY_LAYER(Unflatten, const Tensor& input);

namespace functional {

Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias = {});
Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                const Tensor& bias = {});

}  // namespace functional
}  // namespace tarry::nn
