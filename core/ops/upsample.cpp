#include <tarry/upsample.h>

#include "core/ops/resample.h"

namespace tarry {

using namespace core;

Tensor upsample_nearest1d(const Tensor& self, IntArrayRef output_size,
                          std::optional<double> scales) {
  TARRY_CALL("upsample_nearest1d");
  return resample(self, {DimVector(output_size), {scales}}, {Filter::kNearest});
}

Tensor upsample_nearest2d(const Tensor& self, IntArrayRef output_size,
                          std::optional<double> scales_h, std::optional<double> scales_w) {
  TARRY_CALL("upsample_nearest2d");
  return resample(self, {DimVector(output_size), {scales_h, scales_w}}, {Filter::kNearest});
}

Tensor upsample_nearest3d(const Tensor& self, IntArrayRef output_size,
                          std::optional<double> scales_d, std::optional<double> scales_h,
                          std::optional<double> scales_w) {
  TARRY_CALL("upsample_nearest3d");
  return resample(self, {DimVector(output_size), {scales_d, scales_h, scales_w}},
                  {Filter::kNearest});
}

Tensor upsample_linear1d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                         std::optional<double> scales) {
  TARRY_CALL("upsample_linear1d");
  return resample(self, {DimVector(output_size), {scales}}, {Filter::kLinear, align_corners});
}

Tensor upsample_bilinear2d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                           std::optional<double> scales_h, std::optional<double> scales_w) {
  TARRY_CALL("upsample_bilinear2d");
  return resample(self, {DimVector(output_size), {scales_h, scales_w}},
                  {Filter::kLinear, align_corners});
}

Tensor upsample_trilinear3d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                            std::optional<double> scales_d, std::optional<double> scales_h,
                            std::optional<double> scales_w) {
  TARRY_CALL("upsample_trilinear3d");
  return resample(self, {DimVector(output_size), {scales_d, scales_h, scales_w}},
                  {Filter::kLinear, align_corners});
}

Tensor upsample_bicubic2d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                          std::optional<double> scales_h, std::optional<double> scales_w) {
  TARRY_CALL("upsample_bicubic2d");
  return resample(self, {DimVector(output_size), {scales_h, scales_w}},
                  {Filter::kCubic, align_corners});
}

Tensor upsample_nearest1d(const Tensor& input, OptionalIntArrayRef output_size,
                          std::optional<ArrayRef<double>> scale_factors) {
  TARRY_CALL("upsample_nearest1d");
  return resample(input, SampleGrid::of(input, 1, output_size, scale_factors), {Filter::kNearest});
}

Tensor upsample_nearest2d(const Tensor& input, OptionalIntArrayRef output_size,
                          std::optional<ArrayRef<double>> scale_factors) {
  TARRY_CALL("upsample_nearest2d");
  return resample(input, SampleGrid::of(input, 2, output_size, scale_factors), {Filter::kNearest});
}

Tensor upsample_nearest3d(const Tensor& input, OptionalIntArrayRef output_size,
                          std::optional<ArrayRef<double>> scale_factors) {
  TARRY_CALL("upsample_nearest3d");
  return resample(input, SampleGrid::of(input, 3, output_size, scale_factors), {Filter::kNearest});
}

Tensor upsample_linear1d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners,
                         std::optional<ArrayRef<double>> scale_factors) {
  TARRY_CALL("upsample_linear1d");
  return resample(input, SampleGrid::of(input, 1, output_size, scale_factors),
                  {Filter::kLinear, align_corners});
}

Tensor upsample_bilinear2d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners,
                           std::optional<ArrayRef<double>> scale_factors) {
  TARRY_CALL("upsample_bilinear2d");
  return resample(input, SampleGrid::of(input, 2, output_size, scale_factors),
                  {Filter::kLinear, align_corners});
}

Tensor upsample_trilinear3d(const Tensor& input, OptionalIntArrayRef output_size,
                            bool align_corners, std::optional<ArrayRef<double>> scale_factors) {
  TARRY_CALL("upsample_trilinear3d");
  return resample(input, SampleGrid::of(input, 3, output_size, scale_factors),
                  {Filter::kLinear, align_corners});
}

Tensor upsample_bicubic2d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners,
                          std::optional<ArrayRef<double>> scale_factors) {
  TARRY_CALL("upsample_bicubic2d");
  return resample(input, SampleGrid::of(input, 2, output_size, scale_factors),
                  {Filter::kCubic, align_corners});
}

}  // namespace tarry
