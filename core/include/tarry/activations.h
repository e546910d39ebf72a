// Activations, with the signatures of namespace at. relu, sigmoid, tanh, silu and gelu are in
// tarry/pointwise.h.
//
//   tarry::Tensor y = tarry::leaky_relu(x, 0.2);
//   tarry::hardtanh_(y, 0, 1);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

// Declares `name`, and `name_`, which works in place.
#define TARRY_ACTIVATION(name, ...) \
  Tensor name(__VA_ARGS__);         \
  Tensor& name##_(__VA_ARGS__)

TARRY_ACTIVATION(relu6, const Tensor& self);
TARRY_ACTIVATION(leaky_relu, const Tensor& self, const Scalar& negative_slope = 0.01);
// While training, each element draws its negative slope. Otherwise all have the mean.
TARRY_ACTIVATION(rrelu, const Tensor& self, const Scalar& lower = 1.0 / 8,
                 const Scalar& upper = 1.0 / 3, bool training = false);
// scale * x above zero, and scale * alpha * (exp(input_scale * x) - 1) below.
TARRY_ACTIVATION(elu, const Tensor& self, const Scalar& alpha = 1, const Scalar& scale = 1,
                 const Scalar& input_scale = 1);
TARRY_ACTIVATION(selu, const Tensor& self);
TARRY_ACTIVATION(celu, const Tensor& self, const Scalar& alpha = 1.0);
TARRY_ACTIVATION(mish, const Tensor& self);
TARRY_ACTIVATION(hardtanh, const Tensor& self, const Scalar& min_val = -1,
                 const Scalar& max_val = 1);
TARRY_ACTIVATION(hardsigmoid, const Tensor& self);
TARRY_ACTIVATION(hardswish, const Tensor& self);
// `value` wherever the element is at most `limit`.
TARRY_ACTIVATION(threshold, const Tensor& self, const Scalar& limit, const Scalar& value);

#undef TARRY_ACTIVATION

Tensor& gelu_(const Tensor& self, std::string_view approximate = "none");
// `weight` holds one negative slope, or one for each channel of [N, C, ...].
Tensor prelu(const Tensor& self, const Tensor& weight);
// The first half of `dim` times the sigmoid of the second.
Tensor glu(const Tensor& self, int64_t dim = -1);
Tensor log_sigmoid(const Tensor& self);
// log(1 + exp(beta * x)) / beta, or just x where beta * x is above `limit`.
Tensor softplus(const Tensor& self, const Scalar& beta = 1, const Scalar& limit = 20);
// Both give zero in [-lambda, lambda]. softshrink also moves the rest that far toward zero.
Tensor hardshrink(const Tensor& self, const Scalar& lambda = 0.5);
Tensor softshrink(const Tensor& self, const Scalar& lambda = 0.5);

}  // namespace tarry
