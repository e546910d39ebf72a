#include <tarry/nn/padding.h>

#include <tarry/shape.h>

#include "core/nn/define_layer.h"

namespace tarry::nn {

Tensor functional::pad(const Tensor& input, const PadFuncOptions& options) {
  TARRY_CALL("pad");
  constexpr std::array kModes = {"constant", "reflect", "replicate", "circular"};
  const auto value = options.value() != 0 ? std::optional(options.value()) : std::nullopt;
  return tarry::pad(input, options.pad(), kModes.at(options.mode().index()), value);
}

FUNCTIONAL(pixel_shuffle, (const Tensor& input, const PixelShuffleOptions& options),
           tarry::pixel_shuffle(input, options.upscale_factor()))
FUNCTIONAL(pixel_unshuffle, (const Tensor& input, const PixelUnshuffleOptions& options),
           tarry::pixel_unshuffle(input, options.downscale_factor()))

UNARY_LAYER(PixelShuffle, pixel_shuffle, FIELD(upscale_factor))
UNARY_LAYER(PixelUnshuffle, pixel_unshuffle, FIELD(downscale_factor))

#define PAD_LAYER(Name, mode)                                         \
  LAYER(Name, parenthesized({FIELD(padding)}), (const Tensor& input), \
        pad(input, options.padding(), mode))
#define PAD_LAYERS(D)                                                                            \
  PAD_LAYER(ZeroPad##D##d, "constant")                                                           \
  PAD_LAYER(ReflectionPad##D##d, "reflect")                                                      \
  PAD_LAYER(ReplicationPad##D##d, "replicate")                                                   \
  LAYER(ConstantPad##D##d, parenthesized({FIELD(padding), FIELD(value)}), (const Tensor& input), \
        pad(input, options.padding(), "constant", options.value()))

PAD_LAYERS(1)
PAD_LAYERS(2)
PAD_LAYERS(3)

}  // namespace tarry::nn
