#include "tests/oracle/suite.h"

namespace oracle {
namespace {

namespace F = torch::nn::functional;

constexpr int kPlain = kF32 | kF64;

}  // namespace

// clang-format off
SUITE(convolution) {
  suite.given({data({2, 4, 5, 6}), data({6, 2, 3, 2}), data({6})});
  CASE(torch::conv2d(a, b, c, 1, 1, 1, 2));
  CASE(torch::conv2d(a, b, {}, {2, 3}, {2, 0}, {1, 2}, 2));
  CASE(torch::conv2d(a[0], b, c, 2, 1, 1, 2)).only(kPlain);
  CASE(torch::conv2d(a, b, c, 1, "same", {2, 3}, 2)).only(kPlain);
  CASE(torch::conv2d(a, b, c, 2, "valid", 1, 2)).only(kPlain);
  CASE(torch::conv2d(a, b, c, 1, 4, 1, 2).relu_()).only(kPlain);
  CASE(torch::convolution(a, b, c, 2, 1, 1, false, 0, 2)).only(kPlain);
  CASE(F::conv2d(a, b, F::Conv2dFuncOptions().bias(c).padding({1, 2}).stride(2).groups(2))).only(kPlain);
  CASE(F::conv2d(a, b, F::Conv2dFuncOptions().padding(torch::kSame).groups(2))).only(kPlain);
  CASE(F::conv2d(a, b, F::Conv2dFuncOptions().padding(torch::kValid).groups(2))).only(kPlain);
  CASE(torch::conv2d(a, b)).only(kF32);
  CASE(torch::conv2d(a, b, c, 1, 1, 1, 4)).only(kF32);
  CASE(torch::conv2d(a, b, c, 1, 1, 1, 0)).only(kF32);
  CASE(torch::conv2d(a, b, c, 0, 1, 1, 2)).only(kF32);
  CASE(torch::conv2d(a, b, c, 1, -1, 1, 2)).only(kF32);
  CASE(torch::conv2d(a, b, c, 1, 1, 0, 2)).only(kF32);
  CASE(torch::conv2d(a, b, c, 1, 1, 4, 2)).only(kF32);
  CASE(torch::conv2d(a, b, c, {1, 1, 1}, 1, 1, 2)).only(kF32);
  CASE(torch::conv2d(a, b, c.narrow(0, 0, 1), 1, 1, 1, 2)).only(kF32);
  CASE(torch::conv2d(a, b, c, 2, "same", 1, 2)).only(kF32);
  CASE(torch::conv2d(a, b, c, 1, "full", 1, 2)).only(kF32);
  CASE(torch::conv2d(a[0][0], b, c, 1, 1, 1, 2)).only(kF32);
  CASE(torch::conv2d(a.narrow(2, 0, 0), b, c, 1, 2, 1, 2)).only(kF32);

  suite.given({data({2, 3, 7}), data({4, 3, 2}), data({4})});
  CASE(torch::conv1d(a, b, c));
  CASE(torch::conv1d(a[1], b, c, 2, 3, 2)).only(kPlain);
  CASE(torch::conv1d(a, b, c, 1, "same")).only(kPlain);
  CASE(F::conv1d(a, b, F::Conv1dFuncOptions().stride(3).padding(1))).only(kPlain);

  suite.given({data({2, 2, 4, 3, 3}), data({4, 1, 2, 2, 3}), data({4})});
  CASE(torch::conv3d(a, b, c, {2, 1, 2}, 1, 1, 2));
  CASE(torch::conv3d(a[0], b, c, 1, "same", {3, 1, 1}, 2)).only(kPlain);
  CASE(F::conv3d(a, b, F::Conv3dFuncOptions().groups(2))).only(kPlain);

  suite.given({data({3, 4, 3, 2}), data({4, 3, 3, 2}), data({6})});
  CASE(torch::conv_transpose2d(a, b, c, 2, {1, 0}, {1, 0}, 2));
  CASE(torch::conv_transpose2d(a[0], b, {}, {1, 3}, 1, {1, 2}, 1, 2)).only(kPlain);
  CASE(torch::convolution(a, b, c, 2, 1, 1, true, 1, 2)).only(kPlain);
  CASE(F::conv_transpose2d(a, b, F::ConvTranspose2dFuncOptions().bias(c).groups(2).dilation(2))).only(kPlain);
  CASE(torch::conv_transpose2d(a, b, c)).only(kF32);
  CASE(torch::conv_transpose2d(a, b, {}, 2, 0, 2)).only(kF32);
  CASE(torch::conv_transpose2d(a, b, {}, 1, 2)).only(kF32);
  CASE(torch::conv_transpose2d(a.transpose(0, 1), b)).only(kF32);

  suite.given({data({2, 3, 4}), data({3, 2, 3}), data({2})});
  CASE(torch::conv_transpose1d(a, b, c, 4, 1, 2)).only(kPlain | kStrided);
  CASE(F::conv_transpose1d(a, b, F::ConvTranspose1dFuncOptions().stride(2).output_padding(1))).only(kPlain);

  suite.given({data({2, 2, 3, 2, 2}), data({2, 2, 3, 1, 2}), data({4})});
  CASE(torch::conv_transpose3d(a, b, c, 2, {1, 0, 0}, 1, 2)).only(kPlain | kStrided);
  CASE(F::conv_transpose3d(a, b, F::ConvTranspose3dFuncOptions().dilation(2))).only(kPlain);

  suite.given({data({2, 3, 4, 5})});
  CASE(torch::im2col(a, {2, 3}, {1, 2}, {1, 1}, {2, 1}));
  CASE(torch::im2col(a[0], {2, 2}, {1, 1}, {0, 0}, {1, 1})).only(kPlain);
  CASE(F::unfold(a, F::UnfoldFuncOptions(2))).only(kPlain);
  CASE(F::unfold(a[0], F::UnfoldFuncOptions(2))).only(kF32);
  CASE(F::unfold(a, F::UnfoldFuncOptions(5))).only(kF32);
  CASE(torch::im2col(a, 2, 1, 0, 1)).only(kF32);

  suite.given({data({2, 8, 6})});
  CASE(torch::col2im(a, {3, 3}, {2, 2}, {1, 2}, {1, 1}, {2, 1}));
  CASE(F::fold(a[0], F::FoldFuncOptions({3, 4}, 2))).only(kPlain);
  CASE(F::fold(a, F::FoldFuncOptions({4, 4}, 2))).only(kF32);
  CASE(F::fold(a, F::FoldFuncOptions({4, 5}, 3))).only(kF32);
}
// clang-format on

}  // namespace oracle
