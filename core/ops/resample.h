// Resizes the last dimensions of [N, C, sizes...], one at a time.
#pragma once

#include "core/ops/compose.h"

namespace tarry::core {

// The samples to take, along each of those dimensions.
struct SampleGrid {
  // From exactly one of `sizes` and `factors`.
  static SampleGrid of(const Tensor& input, size_t dims, std::optional<IntArrayRef> sizes,
                       std::optional<ArrayRef<double>> factors);

  DimVector sizes;
  // One that is given spaces the samples, in place of the ratio of the sizes.
  std::vector<std::optional<double>> scales;
};

struct Filter {
  enum Kind : uint8_t {
    kNearest,       // To a sample's leading edge.
    kNearestExact,  // To its centre.
    kLinear,
    kCubic,
  };

  Kind kind;
  bool align_corners = false;
  // Widens a linear or cubic filter by the factor by which it shrinks the image.
  bool antialias = false;
};

Tensor resample(const Tensor& input, const SampleGrid& grid, const Filter& filter);

}  // namespace tarry::core
