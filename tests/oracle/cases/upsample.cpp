#include "tests/oracle/suite.h"

namespace oracle {
namespace {

namespace F = torch::nn::functional;
using Factors = std::vector<double>;

constexpr int kPlain = kF32 | kF64;

F::InterpolateFuncOptions sized(const Sizes& sizes) {
  return F::InterpolateFuncOptions().size(sizes);
}
F::InterpolateFuncOptions scaled(const Factors& factors) {
  return F::InterpolateFuncOptions().scale_factor(factors);
}

}  // namespace

// clang-format off
SUITE(upsample) {
  suite.given({data({2, 2, 3, 5})});
  CASE(torch::upsample_nearest2d(a, {7, 3}));
  CASE(torch::upsample_bilinear2d(a, {7, 3}, false));
  CASE(torch::upsample_bilinear2d(a, {1, 8}, true)).only(kPlain);
  CASE(torch::upsample_bilinear2d(a, {3, 5}, false)).only(kPlain);
  CASE(torch::upsample_bicubic2d(a, {7, 3}, false));
  CASE(torch::upsample_bicubic2d(a, {4, 8}, true, 1.5, 1.7)).only(kPlain);
  CASE(torch::upsample_nearest2d(a, {5, 8}, 1.9, 1.7)).only(kPlain);
  CASE(torch::upsample_nearest2d(a, std::nullopt, Factors{2, 0.5})).only(kPlain);
  CASE(torch::upsample_bilinear2d(a, std::nullopt, false, Factors{1.9, 0.7})).only(kPlain);
  CASE(torch::upsample_bicubic2d(a, std::nullopt, false, Factors{2, 2})).only(kPlain);
  CASE(torch::upsample_nearest2d((a * 50 + 120).to(torch::kUInt8), {4, 4})).only(kF32);
  CASE(F::interpolate(a, scaled({2, 3}))).only(kPlain);
  CASE(F::interpolate(a, sized({4, 2}).mode(torch::kNearestExact))).only(kPlain);
  CASE(F::interpolate(a, sized({2, 7}).mode(torch::kArea))).only(kPlain);
  CASE(F::interpolate(a, sized({6, 4}).mode(torch::kBicubic).align_corners(true))).only(kPlain);
  CASE(F::interpolate(a, scaled({1.9, 0.7}).mode(torch::kBilinear).recompute_scale_factor(true))).only(kPlain);
  CASE(F::interpolate(a, sized({5, 2}).mode(torch::kBilinear).antialias(true))).only(kPlain);
  CASE(F::interpolate(a, sized({2, 3}).mode(torch::kBilinear).antialias(true).align_corners(true))).only(kPlain);
  CASE(F::interpolate(a, scaled({1.5, 0.5}).mode(torch::kBicubic).antialias(true))).only(kPlain);
  CASE(F::interpolate(a)).only(kF32);
  CASE(F::interpolate(a, sized({2}))).only(kF32);
  CASE(F::interpolate(a, sized({0, 2}))).only(kF32);
  CASE(F::interpolate(a, scaled({0.1, 2}))).only(kF32);
  CASE(F::interpolate(a, scaled({2, 2}).size(Sizes{2, 2}))).only(kF32);
  CASE(F::interpolate(a, sized({2, 2}).align_corners(false))).only(kF32);
  CASE(F::interpolate(a, sized({2, 2}).antialias(true))).only(kF32);
  CASE(F::interpolate(a, sized({2, 2}).mode(torch::kLinear))).only(kF32);
  CASE(F::interpolate(a[0][0], sized({2}))).only(kF32);

  suite.given({data({1, 2, 6})});
  CASE(torch::upsample_nearest1d(a, 14)).only(kPlain);
  CASE(torch::upsample_nearest1d(a, std::nullopt, Factors{1.4})).only(kPlain);
  CASE(torch::upsample_linear1d(a, 14, true)).only(kPlain);
  CASE(torch::upsample_linear1d(a, std::nullopt, false, Factors{1.1})).only(kPlain);
  CASE(F::interpolate(a, sized({4}).mode(torch::kLinear))).only(kPlain);

  suite.given({data({1, 2, 2, 3, 2})});
  CASE(torch::upsample_nearest3d(a, {3, 2, 4})).only(kPlain);
  CASE(torch::upsample_nearest3d(a, std::nullopt, Factors{2, 1, 2})).only(kPlain);
  CASE(torch::upsample_trilinear3d(a, {3, 2, 4}, true)).only(kPlain);
  CASE(torch::upsample_trilinear3d(a, std::nullopt, false, Factors{2, 1, 2})).only(kPlain);
  CASE(F::interpolate(a, sized({3, 4, 1}).mode(torch::kTrilinear))).only(kPlain);
}
// clang-format on

}  // namespace oracle
