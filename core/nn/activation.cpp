#include <tarry/nn/activation.h>

#include <tarry/activations.h>
#include <tarry/factories.h>
#include <tarry/nn/init.h>
#include <tarry/pointwise.h>
#include <tarry/random.h>

#include "core/nn/define_layer.h"
#include "core/ops/compose.h"

namespace tarry::nn {
namespace {

void prepare(HardtanhImpl& layer) {
  const HardtanhOptions& options = layer.options;
  if (options.min_val() < options.max_val()) return;
  fail(layer.kind(), "min_val is {}, but must be below max_val, {}", options.min_val(),
       options.max_val());
}

void prepare(PReLUImpl& layer) {
  layer.weight = layer.add_parameter("weight", {layer.options.num_parameters()});
  init::constant_(layer.weight, layer.options.init());
}

Tensor softmax_of_channels(const Tensor& images) {
  if (images.dim() != 3 && images.dim() != 4) {
    fail(core::call_name(), "the input must be [N, C, H, W] or [C, H, W], but is {}",
         core::describe(images));
  }
  return images.softmax(-3);
}

functional::RReLUFuncOptions for_function(const RReLUOptions& options, bool training) {
  return functional::RReLUFuncOptions()
      .lower(options.lower())
      .upper(options.upper())
      .inplace(options.inplace())
      .training(training);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
// A function that passes the last arguments on to the op of its name, or to the in-place form.
#define MAYBE_IN_PLACE(name, Options, ...)                                        \
  FUNCTIONAL(name, (const Tensor& input, const Options& options),                 \
             options.inplace() ? tarry::name##_(input __VA_OPT__(, ) __VA_ARGS__) \
                               : tarry::name(input __VA_OPT__(, ) __VA_ARGS__))
#define WITH_OPTIONS(name, Options, ...) \
  FUNCTIONAL(name, (const Tensor& input, const Options& options), __VA_ARGS__)
#define ALONG_DIM(Name, function)                                 \
  LAYER(Name, parenthesized({FIELD(dim)}), (const Tensor& input), \
        functional::function(input, options.dim()))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
FUNCTIONAL(logsigmoid, (const Tensor& input), log_sigmoid(input))
FUNCTIONAL(tanhshrink, (const Tensor& input), input - input.tanh())
FUNCTIONAL(softsign, (const Tensor& input), input / (input.abs() + 1))
FUNCTIONAL(silu, (const Tensor& input), tarry::silu(input))
FUNCTIONAL(mish, (const Tensor& input), tarry::mish(input))
FUNCTIONAL(prelu, (const Tensor& input, const Tensor& weight), tarry::prelu(input, weight))

MAYBE_IN_PLACE(relu, ReLUOptions)
MAYBE_IN_PLACE(relu6, ReLU6Options)
MAYBE_IN_PLACE(leaky_relu, LeakyReLUOptions, options.negative_slope())
MAYBE_IN_PLACE(rrelu, RReLUFuncOptions, options.lower(), options.upper(), options.training())
MAYBE_IN_PLACE(elu, ELUOptions, options.alpha())
MAYBE_IN_PLACE(selu, SELUOptions)
MAYBE_IN_PLACE(celu, CELUOptions, options.alpha())
MAYBE_IN_PLACE(hardtanh, HardtanhOptions, options.min_val(), options.max_val())
MAYBE_IN_PLACE(threshold, ThresholdOptions, options.threshold(), options.value())

WITH_OPTIONS(gelu, GELUOptions, tarry::gelu(input, options.approximate()))
WITH_OPTIONS(glu, GLUOptions, tarry::glu(input, options.dim()))
WITH_OPTIONS(hardshrink, HardshrinkOptions, tarry::hardshrink(input, options.lambda()))
WITH_OPTIONS(softshrink, SoftshrinkOptions, tarry::softshrink(input, options.lambda()))
WITH_OPTIONS(softplus, SoftplusOptions, tarry::softplus(input, options.beta(), options.threshold()))
WITH_OPTIONS(softmax, SoftmaxFuncOptions, input.softmax(options.dim(), options.dtype()))
WITH_OPTIONS(softmin, SoftminFuncOptions, (-input).softmax(options.dim(), options.dtype()))
WITH_OPTIONS(log_softmax, LogSoftmaxFuncOptions, input.log_softmax(options.dim(), options.dtype()))
// clang-format on

Tensor functional::gumbel_softmax(const Tensor& logits, const GumbelSoftmaxFuncOptions& options) {
  TARRY_CALL("gumbel_softmax");
  core::check_real(logits.dtype());
  const Tensor wide = core::widened(logits);
  const Tensor noise = -(-rand_like(wide).log()).log();
  const Tensor soft = ((wide + noise) / options.tau()).softmax(options.dim());
  if (!options.hard()) return soft.to(logits.dtype());
  const Tensor chosen = soft.argmax(options.dim(), /*keepdim=*/true);
  const Tensor hard = zeros_like(soft).scatter(options.dim(), chosen, 1);
  return (hard + (soft - soft.detach())).to(logits.dtype());
}

PLAIN_LAYER(Sigmoid, input.sigmoid())
PLAIN_LAYER(LogSigmoid, log_sigmoid(input))
PLAIN_LAYER(Tanh, input.tanh())
PLAIN_LAYER(Tanhshrink, functional::tanhshrink(input))
PLAIN_LAYER(Softsign, functional::softsign(input))
PLAIN_LAYER(SiLU, silu(input))
PLAIN_LAYER(Mish, mish(input))
PLAIN_LAYER(Softmax2d, softmax_of_channels(input))

UNARY_LAYER(ReLU, relu, FLAG(inplace))
UNARY_LAYER(ReLU6, relu6, FLAG(inplace))
UNARY_LAYER(LeakyReLU, leaky_relu, FIELD(negative_slope), FLAG(inplace))
UNARY_LAYER(ELU, elu, FIELD(alpha), FLAG(inplace))
UNARY_LAYER(SELU, selu, FLAG(inplace))
UNARY_LAYER(CELU, celu, FIELD(alpha), FLAG(inplace))
UNARY_LAYER(GELU, gelu)
UNARY_LAYER(GLU, glu, FIELD(dim))
UNARY_LAYER(Hardtanh, hardtanh, FIELD(min_val), FIELD(max_val), FLAG(inplace))
UNARY_LAYER(Hardshrink, hardshrink, shown(options.lambda()))
UNARY_LAYER(Softshrink, softshrink, shown(options.lambda()))
UNARY_LAYER(Softplus, softplus, FIELD(beta), FIELD(threshold))
UNARY_LAYER(Threshold, threshold, FIELD(threshold), FIELD(value), FLAG(inplace))

ALONG_DIM(Softmax, softmax)
ALONG_DIM(Softmin, softmin)
ALONG_DIM(LogSoftmax, log_softmax)

LAYER(RReLU, parenthesized({FIELD(lower), FIELD(upper), FLAG(inplace)}), (const Tensor& input),
      functional::rrelu(input, for_function(options, is_training())))
LAYER(PReLU, parenthesized({FIELD(num_parameters)}), (const Tensor& input), prelu(input, weight))

}  // namespace tarry::nn
