// Resizes the last one, two or three dimensions of [N, C, sizes...].
//
//   nn::Upsample up(nn::UpsampleOptions().scale_factor(std::vector<double>{2, 2}));
//   tarry::Tensor small = F::interpolate(images, F::InterpolateFuncOptions()
//       .size(std::vector<int64_t>{32, 32}).mode(tarry::kBilinear).antialias(true));
#pragma once

#include <tarry/nn/layer.h>

namespace tarry::nn {

struct UpsampleOptions {
  using mode_t = std::variant<enumtype::kNearest, enumtype::kLinear, enumtype::kBilinear,
                              enumtype::kBicubic, enumtype::kTrilinear>;

  // Exactly one of these two must be given, with a value for each dimension.
  TARRY_ARG(std::optional<std::vector<int64_t>>, size);
  TARRY_ARG(std::optional<std::vector<double>>, scale_factor);
  TARRY_ARG(mode_t, mode) = kNearest;
  TARRY_ARG(std::optional<bool>, align_corners);
};

class UpsampleImpl : public Cloneable<UpsampleImpl, BuiltInLayer> {
 public:
  explicit UpsampleImpl(UpsampleOptions upsample_options = {});

  Tensor forward(const Tensor& input);

  UpsampleOptions options;

 private:
  std::string settings() const override;
};
TARRY_MODULE(Upsample);

namespace functional {

struct InterpolateFuncOptions {
  using mode_t =
      std::variant<enumtype::kNearest, enumtype::kLinear, enumtype::kBilinear, enumtype::kBicubic,
                   enumtype::kTrilinear, enumtype::kArea, enumtype::kNearestExact>;

  TARRY_ARG(std::optional<std::vector<int64_t>>, size);
  TARRY_ARG(std::optional<std::vector<double>>, scale_factor);
  TARRY_ARG(mode_t, mode) = kNearest;
  TARRY_ARG(std::optional<bool>, align_corners);
  // The factors then only choose the sizes, whose ratios space the samples.
  TARRY_ARG(std::optional<bool>, recompute_scale_factor);
  // For kBilinear and kBicubic.
  TARRY_ARG(bool, antialias) = false;
};

Tensor interpolate(const Tensor& input, const InterpolateFuncOptions& options = {});

}  // namespace functional
}  // namespace tarry::nn
