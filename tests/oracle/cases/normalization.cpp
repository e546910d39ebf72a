#include "tests/oracle/suite.h"

namespace oracle {
namespace {

namespace F = torch::nn::functional;

constexpr int kPlain = kF32 | kF64;
constexpr const char* kCentresFirst =
    "the mean is subtracted before scaling, so an infinite weight or mean gives no NaN";

// The result, and the running statistics after the call.
template <typename Norm>
std::vector<Tensor> with_statistics(Norm norm, const Tensor& x, const Tensor& weight,
                                    const Tensor& bias, const Tensor& mean, const Tensor& variance,
                                    bool training) {
  const Tensor running_mean = mean.detach().clone();
  const Tensor running_var = variance.detach().abs();
  return {norm(x, weight, bias, running_mean, running_var, training, 0.25, 1e-3, false),
          running_mean, running_var};
}

}  // namespace

// clang-format off
SUITE(normalization) {
  suite.given({data({3, 4, 2, 3}), data({4}), data({4}), data({4}), positive({4})});
  CASE(with_statistics(torch::batch_norm, a, b, c, d, e, true)).differs(kInf, kCentresFirst);
  CASE(with_statistics(torch::batch_norm, a, b, c, d, e, false)).differs(kInf, kCentresFirst);
  CASE(with_statistics(torch::instance_norm, a, b, c, d, e, true)).differs(kInf, kCentresFirst)
      .differs(kEmpty, "an empty batch gives an empty result, as in batch_norm");
  CASE(with_statistics(torch::instance_norm, a, b, c, d, e, false)).only(kPlain);
  CASE(with_statistics(torch::batch_norm, a.detach().to(torch::kBFloat16), b.detach(), c.detach(), d, e, true)).only(kF32);
  CASE(with_statistics(torch::batch_norm, a.flatten(2).select(2, 0), b, c, d, e, true)).only(kPlain);
  CASE(torch::batch_norm(a + 100, {}, c, {}, {}, true, 0.1, 1e-5, false).relu_()).only(kF64);
  CASE(F::batch_norm(a, d.detach(), e.detach())).only(kPlain);
  CASE(F::batch_norm(a, {}, {}, F::BatchNormFuncOptions().weight(b).bias(c).training(true).eps(0.5))).only(kPlain);
  CASE(F::instance_norm(a)).only(kPlain);
  CASE(F::instance_norm(a, F::InstanceNormFuncOptions().weight(b).eps(0.5))).only(kPlain);
  CASE(F::batch_norm(a, {}, {})).only(kF32);
  CASE(F::batch_norm(a[0][0][0], d.detach(), e.detach())).only(kF32);
  CASE(F::batch_norm(a.transpose(0, 1), d.detach(), e.detach())).only(kF32);
  CASE(F::batch_norm(b.view({1, 4}), {}, {}, F::BatchNormFuncOptions().training(true))).only(kF32);
  CASE(F::instance_norm(a, F::InstanceNormFuncOptions().use_input_stats(false))).only(kF32);

  suite.given({data({3, 4, 2, 3}), data({4}), data({4})});
  CASE(torch::group_norm(a, 2, b, c)).differs(kInf, kCentresFirst);
  CASE(torch::group_norm(a, 4)).only(kPlain);
  CASE(torch::group_norm(a.flatten(2).select(2, 0), 1, b)).only(kPlain);
  CASE(F::group_norm(a, F::GroupNormFuncOptions(1).weight(b).bias(c).eps(0.5))).only(kPlain);
  CASE(torch::group_norm(a, 3)).only(kF32);
  CASE(torch::group_norm(a, 0)).only(kF32);
  CASE(torch::group_norm(b, 2)).only(kF32);
  CASE(torch::group_norm(a.transpose(0, 1), 1, b)).only(kF32);

  // Planes long enough to be summed where they lie.
  suite.given({data({2, 3, 40}), data({3}), data({3})});
  CASE(torch::batch_norm(a, b, c, {}, {}, true, 0.1, 1e-5, false)).only(kPlain | kStrided);
}
// clang-format on

}  // namespace oracle
