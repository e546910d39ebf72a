// Fills a parameter in place, outside autograd, and returns it.
//
//   nn::init::normal_(layer->weight, 0.0, 0.02);
//   nn::init::zeros_(layer->bias);
#pragma once

#include <tarry/scalar.h>
#include <tarry/tensor.h>

namespace tarry::nn::init {

Tensor constant_(const Tensor& tensor, Scalar value);
Tensor zeros_(const Tensor& tensor);
Tensor ones_(const Tensor& tensor);
Tensor uniform_(const Tensor& tensor, double low = 0, double high = 1);
Tensor normal_(const Tensor& tensor, double mean = 0, double std = 1);

// These scale by the sizes of a weight [outputs, inputs, kernel sizes...].

// Variance 2 / ((1 + a^2) fan_in), which suits a ReLU whose negative slope is `a`.
Tensor kaiming_uniform_(const Tensor& tensor, double a = 0);
Tensor kaiming_normal_(const Tensor& tensor, double a = 0);
// Variance 2 gain^2 / (fan_in + fan_out).
Tensor xavier_uniform_(const Tensor& tensor, double gain = 1);
Tensor xavier_normal_(const Tensor& tensor, double gain = 1);

}  // namespace tarry::nn::init
