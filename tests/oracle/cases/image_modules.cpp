#include "tests/oracle/suite.h"

namespace oracle {
namespace {

namespace nn = torch::nn;

constexpr int kPlain = kF32 | kF64;

// With parameters that are the same in every library, and of the dtype of `x`.
template <typename Holder>
Holder filled(Holder module, const Tensor& x) {
  const torch::NoGradGuard untracked;
  for (const Tensor& parameter : module->parameters()) {
    parameter.set_data(torch::arange(parameter.numel(), x.options()).cos().view(parameter.sizes()));
  }
  for (const Tensor& buffer : module->buffers()) {
    if (buffer.is_floating_point()) buffer.set_data(buffer.to(x.scalar_type()));
  }
  return module;
}

// A clone's results in two steps of training and one of evaluation, its buffers, and its names.
template <typename Holder>
Results run(const Holder& original, const Tensor& x) {
  Holder module(std::dynamic_pointer_cast<typename Holder::Impl>(filled(original, x)->clone()));
  Results results = std::vector<Tensor>{module(x)};
  if (!module->buffers().empty()) {
    results.append(module(x * 2 + 1));
    module->eval();
    results.append(module(x.exp()));
    results.append(module->buffers());
  }
  results.append(c10::str(module, module->name(), module->named_parameters().keys(),
                          module->named_buffers().keys()));
  return results;
}

nn::ConvTranspose2d doubler(const Tensor& x) {
  return filled(nn::ConvTranspose2d(nn::ConvTranspose2dOptions(4, 1, 3).stride(2)), x);
}

}  // namespace

// clang-format off
SUITE(image_modules) {
  suite.given({data({2, 4, 5, 4})});
  CASE(run(nn::Conv2d(4, 3, 2), a)).only(kPlain);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 6, {3, 2}).stride({2, 1}).padding({1, 2}).dilation(2).groups(2).bias(false)), a)).only(kF32);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 2, 2).padding(torch::kSame)), a)).only(kF32);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 2, 2).padding(torch::kValid)), a)).only(kF32);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 2, 3).padding({1, 2}).padding_mode(torch::kReflect)), a)).only(kF32);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 2, 2).padding(torch::kSame).padding_mode(torch::kReplicate)), a)).only(kF32);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 2, 3).padding(1).padding_mode(torch::kCircular)), a)).only(kF32);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 3, 2).groups(2)), a)).only(kF32);
  CASE(run(nn::Conv2d(nn::Conv2dOptions(4, 3, 2).stride(2).padding(torch::kSame)), a)).only(kF32);
  CASE(run(nn::Conv2d(0, 3, 2), a)).only(kF32);
  CASE(run(nn::ConvTranspose2d(4, 2, 2), a)).only(kPlain);
  CASE(run(nn::ConvTranspose2d(nn::ConvTranspose2dOptions(4, 2, 3).stride(2).padding(1).output_padding(1).dilation({1, 2}).groups(2).bias(false)), a)).only(kF32);
  CASE(run(nn::ConvTranspose2d(nn::ConvTranspose2dOptions(4, 2, 3).padding_mode(torch::kReflect)), a)).only(kF32);
  CASE(doubler(a)->forward(a, torch::IntArrayRef{12, 9})).only(kF32);
  CASE(doubler(a)->forward(a, torch::IntArrayRef{2, 1, 11, 10})).only(kF32);
  CASE(doubler(a)->forward(a, torch::IntArrayRef{13, 9})).only(kF32);
  CASE(nn::Sequential(doubler(a), nn::MaxPool2d(2))->forward(a)).only(kF32);
  CASE(run(nn::Unfold(nn::UnfoldOptions({2, 3}).stride(2).padding(1)), a)).only(kF32);
  CASE(run(nn::Fold(nn::FoldOptions({5, 6}, 2)), a.flatten(2))).only(kF32);

  CASE(run(nn::MaxPool2d(2), a)).only(kF32);
  CASE(run(nn::MaxPool2d(nn::MaxPool2dOptions({3, 2}).stride(2).padding(1).ceil_mode(true)), a)).only(kF32);
  CASE(nn::MaxPool2d(2)->forward_with_indices(a)).only(kF32);
  CASE(run(nn::AvgPool2d(nn::AvgPool2dOptions(3).stride(1).padding(1).count_include_pad(false)), a)).only(kF32);
  CASE(run(nn::AdaptiveAvgPool2d(1), a)).only(kF32);
  CASE(run(nn::AdaptiveAvgPool2d(nn::AdaptiveAvgPool2dOptions({std::nullopt, 3})), a)).only(kF32);
  CASE(run(nn::AdaptiveMaxPool2d(nn::AdaptiveMaxPool2dOptions({2, 3})), a)).only(kF32);
  CASE(nn::AdaptiveMaxPool2d(2)->forward_with_indices(a)).only(kF32);
  CASE(run(nn::Upsample(nn::UpsampleOptions().scale_factor(std::vector<double>{2, 0.5})), a)).only(kF32);
  CASE(run(nn::Upsample(nn::UpsampleOptions().size(Sizes{3, 6}).mode(torch::kBilinear).align_corners(true)), a)).only(kF32);

  CASE(run(nn::BatchNorm2d(4), a)).only(kPlain | kEmpty);
  CASE(run(nn::BatchNorm2d(nn::BatchNorm2dOptions(4).momentum(std::nullopt).eps(0.5)), a)).only(kF32);
  CASE(run(nn::BatchNorm2d(nn::BatchNorm2dOptions(4).affine(false).track_running_stats(false)), a)).only(kF32);
  CASE(run(nn::BatchNorm2d(3), a)).only(kF32);
  CASE(run(nn::BatchNorm1d(4), a)).only(kF32);
  CASE(run(nn::InstanceNorm2d(4), a)).only(kF32);
  CASE(run(nn::InstanceNorm2d(nn::InstanceNorm2dOptions(4).affine(true).track_running_stats(true).momentum(0.5)), a[0])).only(kF32);
  CASE(run(nn::GroupNorm(2, 4), a)).only(kPlain);
  CASE(run(nn::GroupNorm(nn::GroupNormOptions(4, 4).affine(false).eps(0.5)), a)).only(kF32);
  CASE(run(nn::LocalResponseNorm(3), a)).only(kF32);
  CASE(nn::functional::local_response_norm(a, nn::LocalResponseNormOptions(2).alpha(0.5).beta(2).k(3)))
      .only(kEvery & ~(kI64 | kBool)).differs(kEmpty, "it takes an empty batch");
  CASE(nn::functional::local_response_norm(a[0], nn::LocalResponseNormOptions(9).alpha(2))).only(kPlain);
  CASE(nn::BatchNorm2d(2)->parameters()).only(kF32);
  STEPS(nn::BatchNorm2d norm(4); norm(a); norm->reset_running_stats(); return norm->buffers();).only(kF32);
  STEPS(nn::GroupNorm norm(1, 2); filled(norm, a)->reset_parameters(); return norm->parameters();).only(kF32);
  STEPS(nn::Conv2d conv(16, 8, 2); nn::init::ones_(conv->weight); conv->reset_parameters();
        const Tensor largest = conv->weight.abs().max(); return (largest <= 0.125) & (largest > 0.1);).only(kF32);

  suite.given({data({2, 3, 6})});
  CASE(run(nn::Conv1d(nn::Conv1dOptions(3, 2, 3).padding(2).padding_mode(torch::kReflect)), a)).only(kF32);
  CASE(run(nn::ConvTranspose1d(3, 2, 2), a)).only(kF32);
  CASE(run(nn::MaxPool1d(2), a)).only(kF32);
  CASE(run(nn::AvgPool1d(3), a)).only(kF32);
  CASE(run(nn::AdaptiveMaxPool1d(4), a)).only(kF32);
  CASE(run(nn::AdaptiveAvgPool1d(4), a)).only(kF32);
  CASE(run(nn::BatchNorm1d(3), a)).only(kF32);
  CASE(run(nn::BatchNorm1d(6), a[0])).only(kF32);
  CASE(run(nn::BatchNorm1d(6), a[0].narrow(0, 0, 1))).only(kF32);
  CASE(run(nn::InstanceNorm1d(3), a)).only(kF32);

  suite.given({data({2, 2, 3, 2, 3})});
  CASE(run(nn::Conv3d(2, 1, 2), a)).only(kF32);
  CASE(run(nn::ConvTranspose3d(2, 1, 2), a)).only(kF32);
  CASE(run(nn::MaxPool3d(2), a)).only(kF32);
  CASE(run(nn::AvgPool3d(2), a)).only(kF32);
  CASE(run(nn::AdaptiveMaxPool3d(2), a)).only(kF32);
  CASE(run(nn::AdaptiveAvgPool3d(2), a)).only(kF32);
  CASE(run(nn::BatchNorm3d(2), a)).only(kF32);
  CASE(run(nn::InstanceNorm3d(2), a)).only(kF32);
}
// clang-format on

}  // namespace oracle
