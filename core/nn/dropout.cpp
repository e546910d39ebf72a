#include <tarry/nn/dropout.h>

#include <tarry/layers.h>

#include "core/nn/define_layer.h"

namespace tarry::nn {
namespace {

template <typename AnyDropout>
void prepare(AnyDropout& layer) {
  const double p = layer.options.p();
  if (!(p >= 0 && p <= 1)) fail(layer.kind(), "p is {}, but must be between 0 and 1", p);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define DROPPED(op, input)                                                  \
  (options.inplace() ? tarry::op##_(input, options.p(), options.training()) \
                     : tarry::op(input, options.p(), options.training()))
// NOLINTEND(bugprone-macro-parentheses)

Tensor without_channels(const Tensor& input, int64_t batched_dims,
                        const functional::DropoutFuncOptions& options) {
  if (input.dim() == batched_dims) return DROPPED(feature_dropout, input);
  const Tensor batch = DROPPED(feature_dropout, input.unsqueeze(0));
  return options.inplace() ? input : batch.squeeze(0);
}

}  // namespace

// clang-format off
FUNCTIONAL(dropout, (const Tensor& input, const DropoutFuncOptions& options),
           DROPPED(dropout, input))
FUNCTIONAL(dropout2d, (const Tensor& input, const Dropout2dFuncOptions& options),
           without_channels(input, 4, options))
FUNCTIONAL(dropout3d, (const Tensor& input, const Dropout3dFuncOptions& options),
           without_channels(input, 5, options))
FUNCTIONAL(alpha_dropout, (const Tensor& input, const AlphaDropoutFuncOptions& options),
           DROPPED(alpha_dropout, input))
FUNCTIONAL(feature_alpha_dropout,
           (const Tensor& input, const FeatureAlphaDropoutFuncOptions& options),
           DROPPED(feature_alpha_dropout, input))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define DROPOUT_LAYER(Name, function, in_place)                                 \
  LAYER(Name, parenthesized({FIELD(p), FIELD(inplace)}), (const Tensor& input), \
        functional::function(input, functional::Name##FuncOptions()             \
                                        .p(options.p())                         \
                                        .training(is_training())                \
                                        .inplace(in_place)))
// NOLINTEND(bugprone-macro-parentheses)

DROPOUT_LAYER(Dropout, dropout, options.inplace())
DROPOUT_LAYER(Dropout2d, dropout2d, options.inplace())
DROPOUT_LAYER(Dropout3d, dropout3d, options.inplace())
DROPOUT_LAYER(AlphaDropout, alpha_dropout, false)
DROPOUT_LAYER(FeatureAlphaDropout, feature_alpha_dropout, false)

}  // namespace tarry::nn
