// Modules that pad or rearrange an image. Padding lists what goes before and after each dimension,
// from the last one backwards.
//
//   nn::ZeroPad2d frame(nn::ZeroPad2dOptions({left, right, top, bottom}));
//   tarry::Tensor y = F::pad(x, F::PadFuncOptions({1, 1}).mode(tarry::kReflect));
#pragma once

#include <tarry/expanding_array.h>
#include <tarry/nn/layer.h>

namespace tarry::nn {

template <size_t D>
struct PadOptions {
  PadOptions(ExpandingArray<2 * D> padding) : padding_(padding) {}

  TARRY_ARG(ExpandingArray<2 * D>, padding);
};

template <size_t D>
struct ConstantPadOptions {
  ConstantPadOptions(ExpandingArray<2 * D> padding, double value)
      : padding_(padding), value_(value) {}

  TARRY_ARG(ExpandingArray<2 * D>, padding);
  TARRY_ARG(double, value);
};

#define TARRY_PAD_LAYERS(D)                               \
  using ZeroPad##D##dOptions = PadOptions<D>;             \
  using ReflectionPad##D##dOptions = PadOptions<D>;       \
  using ReplicationPad##D##dOptions = PadOptions<D>;      \
  using ConstantPad##D##dOptions = ConstantPadOptions<D>; \
  TARRY_LAYER(ZeroPad##D##d, const Tensor& input);        \
  TARRY_LAYER(ReflectionPad##D##d, const Tensor& input);  \
  TARRY_LAYER(ReplicationPad##D##d, const Tensor& input); \
  TARRY_LAYER(ConstantPad##D##d, const Tensor& input)
TARRY_PAD_LAYERS(1);
TARRY_PAD_LAYERS(2);
TARRY_PAD_LAYERS(3);
#undef TARRY_PAD_LAYERS

struct PixelShuffleOptions {
  PixelShuffleOptions(int64_t upscale_factor) : upscale_factor_(upscale_factor) {}

  TARRY_ARG(int64_t, upscale_factor);
};

struct PixelUnshuffleOptions {
  PixelUnshuffleOptions(int64_t downscale_factor) : downscale_factor_(downscale_factor) {}

  TARRY_ARG(int64_t, downscale_factor);
};

// From [..., C r r, H, W] to [..., C, H r, W r], and back.
TARRY_LAYER(PixelShuffle, const Tensor& input);
TARRY_LAYER(PixelUnshuffle, const Tensor& input);

namespace functional {

using PixelShuffleFuncOptions = PixelShuffleOptions;
using PixelUnshuffleFuncOptions = PixelUnshuffleOptions;

struct PadFuncOptions {
  using mode_t = std::variant<enumtype::kConstant, enumtype::kReflect, enumtype::kReplicate,
                              enumtype::kCircular>;

  PadFuncOptions(std::vector<int64_t> pad) : pad_(std::move(pad)) {}

  TARRY_ARG(std::vector<int64_t>, pad);
  TARRY_ARG(mode_t, mode) = kConstant;
  TARRY_ARG(double, value) = 0;
};

Tensor pad(const Tensor& input, const PadFuncOptions& options);
Tensor pixel_shuffle(const Tensor& input, const PixelShuffleFuncOptions& options);
Tensor pixel_unshuffle(const Tensor& input, const PixelUnshuffleFuncOptions& options);

}  // namespace functional
}  // namespace tarry::nn
