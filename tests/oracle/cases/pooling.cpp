#include "tests/oracle/suite.h"

namespace oracle {
namespace {

namespace F = torch::nn::functional;

constexpr int kPlain = kF32 | kF64;
constexpr int kTies = kPlain | kEdges;

}  // namespace

// clang-format off
SUITE(pooling) {
  suite.given({data({2, 3, 5, 7})});
  CASE(torch::max_pool2d(a, 2));
  CASE(torch::max_pool2d_with_indices(a, 3, 2, 1));
  CASE(torch::max_pool2d_with_indices(a, {2, 3}, {2, 1}, {1, 0}, {1, 2}, true)).only(kTies);
  CASE(torch::max_pool2d_with_indices(a, {5, 7})).only(kTies);
  CASE(torch::max_pool2d_with_indices(a * 0 - INFINITY, 3, 1, 1, 2)).only(kF32);
  CASE(torch::max_pool2d(a[0], 6, 3, 0, 1, true).relu_()).only(kPlain);
  CASE(F::max_pool2d(a, F::MaxPool2dFuncOptions(2).ceil_mode(true))).only(kPlain);
  CASE(F::max_pool2d_with_indices(a, F::MaxPool2dFuncOptions({1, 2}).stride(3))).only(kPlain);
  CASE(torch::max_pool2d(a, 6)).only(kF32);
  CASE(torch::max_pool2d(a, 0)).only(kF32);
  CASE(torch::max_pool2d(a, 2, 0)).only(kF32);
  CASE(torch::max_pool2d(a, 3, 1, 2)).only(kF32);
  CASE(torch::max_pool2d(a, 3, 1, 2, 2)).only(kF32);
  CASE(torch::max_pool2d(a, {2, 2, 2})).only(kF32);
  CASE(torch::max_pool2d(a[0][0], 2)).only(kF32);
  CASE(torch::max_pool2d(a.narrow(1, 0, 0), 2)).only(kF32);

  CASE(torch::avg_pool2d(a, 2));
  CASE(torch::avg_pool2d(a, 3, 2, 1, true, false));
  CASE(torch::avg_pool2d(a, {2, 4}, 3, 1, true)).only(kPlain);
  CASE(torch::avg_pool2d(a[0], {5, 7})).only(kPlain);
  CASE(F::avg_pool2d(a, F::AvgPool2dFuncOptions(3).stride(1).padding(1).divisor_override(2))).only(kPlain);
  CASE(torch::avg_pool2d(a, 2, 2, 0, false, true, 0)).only(kF32);
  CASE(torch::avg_pool2d(a, 2, 2, 2)).only(kF32);

  CASE(torch::adaptive_avg_pool2d(a, {3, 4}));
  CASE(torch::adaptive_avg_pool2d(a, {1, 1})).only(kPlain | kEmpty | kBf16);
  CASE(torch::adaptive_avg_pool2d(a[0], {8, 1})).only(kPlain);
  CASE(torch::adaptive_avg_pool2d(a, {0, 2})).only(kF32);
  CASE(F::adaptive_avg_pool2d(a, F::AdaptiveAvgPool2dFuncOptions({std::nullopt, 2}))).only(kPlain);
  CASE(torch::adaptive_avg_pool2d(a, 2)).only(kF32);
  CASE(torch::adaptive_avg_pool2d(a, {-1, 2})).only(kF32);
  CASE(torch::adaptive_max_pool2d(a, {3, 4}));
  CASE(torch::adaptive_max_pool2d(a[0], {8, 1})).only(kTies);
  CASE(torch::adaptive_max_pool2d(a, {5, 1})).only(kTies);
  CASE(F::adaptive_max_pool2d(a, F::AdaptiveMaxPool2dFuncOptions(1))).only(kTies);
  CASE(F::adaptive_max_pool2d_with_indices(a, F::AdaptiveMaxPool2dFuncOptions({2, std::nullopt}))).only(kPlain);

  suite.given({data({2, 3, 8})});
  CASE(torch::max_pool1d(a, 3)).only(kEvery & ~kI64);
  CASE(torch::max_pool1d_with_indices(a[0], 2, 3, 1, 2, true)).only(kTies);
  CASE(F::max_pool1d(a, F::MaxPool1dFuncOptions(8))).only(kTies);
  CASE(F::max_pool1d_with_indices(a, F::MaxPool1dFuncOptions(2))).only(kPlain);
  CASE(torch::avg_pool1d(a, 3, 2, 1, true, false)).only(kPlain | kStrided);
  CASE(F::avg_pool1d(a[0], F::AvgPool1dFuncOptions(3).ceil_mode(true))).only(kPlain);
  CASE(torch::adaptive_avg_pool1d(a, 3)).only(kPlain);
  CASE(F::adaptive_avg_pool1d(a, F::AdaptiveAvgPool1dFuncOptions(4))).only(kPlain);
  CASE(torch::adaptive_max_pool1d(a, 5)).only(kTies);
  CASE(F::adaptive_max_pool1d(a, F::AdaptiveMaxPool1dFuncOptions(2))).only(kPlain);
  CASE(F::adaptive_max_pool1d_with_indices(a, F::AdaptiveMaxPool1dFuncOptions(1))).only(kPlain);

  suite.given({data({2, 1, 5, 3, 4})});
  CASE(torch::max_pool3d_with_indices(a, {3, 2, 2}, {2, 1, 2}, {1, 0, 1}));
  CASE(torch::max_pool3d(a[0], 2, 1, 0, {2, 1, 1})).only(kTies);
  CASE(F::max_pool3d(a, F::MaxPool3dFuncOptions(2).ceil_mode(true))).only(kPlain);
  CASE(F::max_pool3d_with_indices(a, F::MaxPool3dFuncOptions({2, 3, 4}))).only(kPlain);
  CASE(torch::avg_pool3d(a, {3, 2, 2}, 2, 1, true, false)).only(kPlain | kEmpty);
  CASE(F::avg_pool3d(a, F::AvgPool3dFuncOptions(2))).only(kPlain);
  CASE(torch::adaptive_avg_pool3d(a, {2, 3, 2})).only(kPlain);
  CASE(F::adaptive_avg_pool3d(a, F::AdaptiveAvgPool3dFuncOptions(1))).only(kPlain);
  CASE(torch::adaptive_max_pool3d(a, {2, 2, 3})).only(kTies);
  CASE(F::adaptive_max_pool3d(a, F::AdaptiveMaxPool3dFuncOptions({5, 1, 2}))).only(kPlain);
  CASE(F::adaptive_max_pool3d_with_indices(a, F::AdaptiveMaxPool3dFuncOptions(1))).only(kPlain);
}
// clang-format on

}  // namespace oracle
