// Fills a parameter in place, outside autograd, and returns it.
//
//   nn::init::kaiming_normal_(layer->weight, 0, tarry::kFanOut, tarry::kReLU);
//   nn::init::zeros_(layer->bias);
#pragma once

#include <tarry/enum.h>
#include <tarry/scalar.h>
#include <tarry/tensor.h>

namespace tarry::nn::init {

using NonlinearityType =
    std::variant<enumtype::kLinear, enumtype::kConv1D, enumtype::kConv2D, enumtype::kConv3D,
                 enumtype::kConvTranspose1D, enumtype::kConvTranspose2D, enumtype::kConvTranspose3D,
                 enumtype::kSigmoid, enumtype::kTanh, enumtype::kReLU, enumtype::kLeakyReLU>;
using FanModeType = std::variant<enumtype::kFanIn, enumtype::kFanOut>;

Tensor constant_(const Tensor& tensor, Scalar value);
Tensor zeros_(const Tensor& tensor);
Tensor ones_(const Tensor& tensor);
Tensor uniform_(const Tensor& tensor, double low = 0, double high = 1);
Tensor normal_(const Tensor& tensor, double mean = 0, double std = 1);

// The identity, for a Linear and for a convolution.
Tensor eye_(const Tensor& matrix);
Tensor dirac_(const Tensor& tensor);
// Normal, but for zeros in that fraction of each column.
Tensor sparse_(const Tensor& matrix, double sparsity, double std = 0.01);
// As a matrix [size(0), the rest], its rows are orthogonal, or its columns if those are fewer.
Tensor orthogonal_(const Tensor& tensor, double gain = 1);

// The factor that makes up for what an activation takes from the deviation. `param` is the negative
// slope of kLeakyReLU.
double calculate_gain(NonlinearityType nonlinearity, double param = 0.01);

// These go by the sizes of a weight [outputs, inputs, kernel sizes...].

// How many inputs feed one output, and how many outputs one input feeds.
std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& tensor);
// Variance gain^2 / fan, with the gain of calculate_gain(nonlinearity, a).
Tensor kaiming_uniform_(const Tensor& tensor, double a = 0, FanModeType mode = kFanIn,
                        NonlinearityType nonlinearity = kLeakyReLU);
Tensor kaiming_normal_(const Tensor& tensor, double a = 0, FanModeType mode = kFanIn,
                       NonlinearityType nonlinearity = kLeakyReLU);
// Variance 2 gain^2 / (fan_in + fan_out).
Tensor xavier_uniform_(const Tensor& tensor, double gain = 1);
Tensor xavier_normal_(const Tensor& tensor, double gain = 1);

}  // namespace tarry::nn::init
