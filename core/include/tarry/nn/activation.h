// Activations, as modules and as functions. tarry/activations.h has their formulas.
//
//   nn::LeakyReLU activation(nn::LeakyReLUOptions().negative_slope(0.2));
//   tarry::Tensor y = nn::functional::softmax(activation(x), /*dim=*/1);
#pragma once

#include <tarry/nn/layer.h>

namespace tarry::nn {

struct ReLUOptions {
  ReLUOptions(bool inplace = false) : inplace_(inplace) {}

  TARRY_ARG(bool, inplace);
};
using ReLU6Options = ReLUOptions;
using SELUOptions = ReLUOptions;

struct LeakyReLUOptions {
  TARRY_ARG(double, negative_slope) = 0.01;
  TARRY_ARG(bool, inplace) = false;
};

struct RReLUOptions {
  TARRY_ARG(double, lower) = 1.0 / 8;
  TARRY_ARG(double, upper) = 1.0 / 3;
  TARRY_ARG(bool, inplace) = false;
};

struct PReLUOptions {
  // One, or the number of channels.
  TARRY_ARG(int64_t, num_parameters) = 1;
  TARRY_ARG(double, init) = 0.25;
};

struct ELUOptions {
  TARRY_ARG(double, alpha) = 1;
  TARRY_ARG(bool, inplace) = false;
};
using CELUOptions = ELUOptions;

struct GELUOptions {
  // "none" or "tanh".
  TARRY_ARG(std::string, approximate) = "none";
};

struct GLUOptions {
  GLUOptions(int64_t dim = -1) : dim_(dim) {}

  TARRY_ARG(int64_t, dim);
};

struct HardtanhOptions {
  TARRY_ARG(double, min_val) = -1;
  TARRY_ARG(double, max_val) = 1;
  TARRY_ARG(bool, inplace) = false;
};

struct HardshrinkOptions {
  HardshrinkOptions(double lambda = 0.5) : lambda_(lambda) {}

  TARRY_ARG(double, lambda);
};
using SoftshrinkOptions = HardshrinkOptions;

struct SoftplusOptions {
  TARRY_ARG(double, beta) = 1;
  TARRY_ARG(double, threshold) = 20;
};

struct ThresholdOptions {
  ThresholdOptions(double threshold, double value) : threshold_(threshold), value_(value) {}

  TARRY_ARG(double, threshold);
  TARRY_ARG(double, value);
  TARRY_ARG(bool, inplace) = false;
};

struct SoftmaxOptions {
  SoftmaxOptions(int64_t dim) : dim_(dim) {}

  TARRY_ARG(int64_t, dim);
};
using SoftminOptions = SoftmaxOptions;
using LogSoftmaxOptions = SoftmaxOptions;

TARRY_PLAIN_LAYER(Sigmoid);
TARRY_PLAIN_LAYER(LogSigmoid);
TARRY_PLAIN_LAYER(Tanh);
TARRY_PLAIN_LAYER(Tanhshrink);
TARRY_PLAIN_LAYER(Softsign);
TARRY_PLAIN_LAYER(SiLU);
TARRY_PLAIN_LAYER(Mish);
// Over the channels of [N, C, H, W] or [C, H, W].
TARRY_PLAIN_LAYER(Softmax2d);

TARRY_LAYER(ReLU, const Tensor& input);
TARRY_LAYER(ReLU6, const Tensor& input);
TARRY_LAYER(LeakyReLU, const Tensor& input);
TARRY_LAYER(RReLU, const Tensor& input);
TARRY_LAYER(ELU, const Tensor& input);
TARRY_LAYER(SELU, const Tensor& input);
TARRY_LAYER(CELU, const Tensor& input);
TARRY_LAYER(GELU, const Tensor& input);
TARRY_LAYER(GLU, const Tensor& input);
TARRY_LAYER(Hardtanh, const Tensor& input);
TARRY_LAYER(Hardshrink, const Tensor& input);
TARRY_LAYER(Softshrink, const Tensor& input);
TARRY_LAYER(Softplus, const Tensor& input);
TARRY_LAYER(Threshold, const Tensor& input);
TARRY_LAYER(Softmax, const Tensor& input);
TARRY_LAYER(Softmin, const Tensor& input);
TARRY_LAYER(LogSoftmax, const Tensor& input);

namespace detail {

struct LearntSlopes : BuiltInLayer {
  using BuiltInLayer::BuiltInLayer;

  Tensor weight;
};

}  // namespace detail

TARRY_LAYER_ON(detail::LearntSlopes, PReLU, const Tensor& input);

namespace functional {

using ReLUFuncOptions = ReLUOptions;
using ReLU6FuncOptions = ReLU6Options;
using LeakyReLUFuncOptions = LeakyReLUOptions;
using ELUFuncOptions = ELUOptions;
using SELUFuncOptions = SELUOptions;
using CELUFuncOptions = CELUOptions;
using GELUFuncOptions = GELUOptions;
using GLUFuncOptions = GLUOptions;
using HardtanhFuncOptions = HardtanhOptions;
using HardshrinkFuncOptions = HardshrinkOptions;
using SoftshrinkFuncOptions = SoftshrinkOptions;
using SoftplusFuncOptions = SoftplusOptions;
using ThresholdFuncOptions = ThresholdOptions;

struct RReLUFuncOptions {
  TARRY_ARG(double, lower) = 1.0 / 8;
  TARRY_ARG(double, upper) = 1.0 / 3;
  TARRY_ARG(bool, training) = false;
  TARRY_ARG(bool, inplace) = false;
};

struct SoftmaxFuncOptions {
  SoftmaxFuncOptions(int64_t dim) : dim_(dim) {}

  TARRY_ARG(int64_t, dim);
  // The input is converted to this first.
  TARRY_ARG(std::optional<ScalarType>, dtype);
};
using SoftminFuncOptions = SoftmaxFuncOptions;
using LogSoftmaxFuncOptions = SoftmaxFuncOptions;

struct GumbelSoftmaxFuncOptions {
  TARRY_ARG(double, tau) = 1;
  // Gives a one-hot sample, which has the gradient of the soft one.
  TARRY_ARG(bool, hard) = false;
  TARRY_ARG(int, dim) = -1;
};

Tensor logsigmoid(const Tensor& input);
Tensor tanhshrink(const Tensor& input);
Tensor softsign(const Tensor& input);
Tensor silu(const Tensor& input);
Tensor mish(const Tensor& input);
Tensor prelu(const Tensor& input, const Tensor& weight);

Tensor relu(const Tensor& input, const ReLUFuncOptions& options = {});
Tensor relu6(const Tensor& input, const ReLU6FuncOptions& options = {});
Tensor leaky_relu(const Tensor& input, const LeakyReLUFuncOptions& options = {});
Tensor rrelu(const Tensor& input, const RReLUFuncOptions& options = {});
Tensor elu(const Tensor& input, const ELUFuncOptions& options = {});
Tensor selu(const Tensor& input, const SELUFuncOptions& options = {});
Tensor celu(const Tensor& input, const CELUFuncOptions& options = {});
Tensor gelu(const Tensor& input, const GELUFuncOptions& options = {});
Tensor glu(const Tensor& input, const GLUFuncOptions& options = {});
Tensor hardtanh(const Tensor& input, const HardtanhFuncOptions& options = {});
Tensor hardshrink(const Tensor& input, const HardshrinkFuncOptions& options = {});
Tensor softshrink(const Tensor& input, const SoftshrinkFuncOptions& options = {});
Tensor softplus(const Tensor& input, const SoftplusFuncOptions& options = {});
Tensor threshold(const Tensor& input, const ThresholdFuncOptions& options);
Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options);
Tensor softmin(const Tensor& input, const SoftminFuncOptions& options);
Tensor log_softmax(const Tensor& input, const LogSoftmaxFuncOptions& options);
Tensor gumbel_softmax(const Tensor& logits, const GumbelSoftmaxFuncOptions& options = {});

}  // namespace functional
}  // namespace tarry::nn
