#include "tests/oracle/cases/layers.h"

namespace oracle {
namespace {

constexpr int kReals = kF32 | kF64;
constexpr auto kEach = at::Reduction::None;
constexpr auto kAverage = at::Reduction::Mean;
constexpr auto kTotal = at::Reduction::Sum;
constexpr const char* kMiscounted =
    "LibTorch averages the gradient of a broadcast target over too few elements";

// 1 and -1.
Tensor signs(const Tensor& mask) { return mask.to(torch::kInt64) * 2 - 1; }

void add_regression(Suite& suite) {
  suite.given({data({2, 3}), data({2, 3})});
  CASE(torch::l1_loss(a, b));
  CASE(torch::mse_loss(a, b)).gradient_differs(kBroadcast, kMiscounted);
  CASE(torch::mse_loss(a, b, kEach)).only(kReals | kBroadcast);
  CASE(torch::smooth_l1_loss(a, b, kEach, 1.5));
  CASE(torch::smooth_l1_loss(a, b, kTotal, 0)).only(kF32);
  CASE(torch::smooth_l1_loss(a, b, kTotal, -1)).only(kF32);
  CASE(torch::huber_loss(a, b, kTotal, 1.5));
  CASE(torch::huber_loss(a, b, kTotal, 0)).only(kF32);
  CASE(std::vector{F::l1_loss(a, b, torch::kSum), F::mse_loss(a, b, torch::kNone),
                   F::smooth_l1_loss(a, b), F::smooth_l1_loss(a, b, torch::kSum, 2),
                   F::huber_loss(a, b), nn::L1Loss()(a, b), nn::MSELoss(torch::kSum)(a, b),
                   nn::SmoothL1Loss(nn::SmoothL1LossOptions().beta(2))(a, b),
                   nn::HuberLoss(nn::HuberLossOptions().delta(2).reduction(torch::kNone))(a, b)})
      .only(kF32);
  CASE(F::smooth_l1_loss(a, b, F::SmoothL1LossFuncOptions().beta(1), 2)).only(kF32);

  suite.given({positive({2, 3}), positive({2, 3})});
  CASE(torch::poisson_nll_loss(a, b, true, false, 1e-8, kAverage));
  CASE(F::poisson_nll_loss(a, b)).only(kF32);
  CASE(nn::PoissonNLLLoss(nn::PoissonNLLLossOptions().log_input(false).full(true).eps(0.1))(a, b))
      .only(kReals);
}

void add_classes(Suite& suite) {
  suite.given({data({4, 3}), indices({4}, 3), positive({3})});
  CASE(torch::cross_entropy_loss(a, b));
  CASE(torch::cross_entropy_loss(a, b, c.detach(), kAverage, 1, 0.2));
  CASE(torch::cross_entropy_loss(a, b, {}, kEach, 1, 0.2)).only(kReals);
  CASE(torch::cross_entropy_loss(a[0], b[0])).only(kReals);
  CASE(torch::cross_entropy_loss(a, b * 0, {}, kAverage, 0)).only(kF32);
  CASE(torch::cross_entropy_loss(a, b, {}, kAverage, -100, 1.5)).only(kF32);
  CASE(torch::cross_entropy_loss(a, b + 1)).only(kF32);
  CASE(torch::nll_loss(a, b));
  CASE(torch::nll_loss(a, b, c.detach(), kAverage, 1));
  CASE(torch::nll_loss(a, b, {}, kEach, 1)).only(kReals | kNan);
  CASE(torch::nll_loss(a, b.to(torch::kUInt8), {}, kTotal)).only(kF32);
  CASE(torch::nll_loss(a, b.to(torch::kInt32))).only(kF32);
  CASE(torch::nll_loss(a[0], b[0])).only(kReals);
  CASE(torch::nll_loss(a, b - 1)).only(kF32);
  CASE(torch::nll_loss(a, b * 0, {}, kAverage, 0)).only(kF32);
  // For no rows, LibTorch returns memory that it has not written.
  CASE(torch::multi_margin_loss(a, b)).only(kEvery & ~kEmpty);
  CASE(torch::multi_margin_loss(a, b, 2, 0.5, c.detach(), kEach)).only(kReals);
  CASE(torch::multi_margin_loss(a[0], b[0], 1, 1, {}, kEach)).only(kF32);
  CASE(torch::multi_margin_loss(a, b, 3)).only(kF32);
  CASE(std::vector{F::cross_entropy(a, b), F::nll_loss(a, b), F::multi_margin_loss(a, b)})
      .only(kF32);
  CASE(F::nll_loss(a[0], b[0])).only(kF32);
  CASE(nn::NLLLoss(nn::NLLLossOptions().weight(c.detach()).ignore_index(0))(a, b)).only(kF32);
  CASE(nn::CrossEntropyLoss(
           nn::CrossEntropyLossOptions().weight(c.detach()).label_smoothing(0.1).ignore_index(0))(
           a, b))
      .only(kF32);
  CASE(nn::MultiMarginLoss(nn::MultiMarginLossOptions().p(2).margin(2).weight(c.detach()))(a, b))
      .only(kF32);
  STEPS(nn::NLLLoss loss(nn::NLLLossOptions().weight(c.detach())); loss->to(torch::kFloat64);
        return loss(a.to(torch::kFloat64), b);)
      .only(kF32);

  suite.given({data({2, 3, 2, 2}), indices({2, 2, 2}, 3)});
  CASE(torch::cross_entropy_loss(a, b, {}, kEach)).only(kReals | kStrided | kEmpty);
  CASE(torch::nll_loss2d(a, b)).only(kReals | kStrided | kEmpty);
  CASE(torch::nll_loss_nd(a.flatten(2), b.flatten(1), {}, kEach)).only(kReals | kEmpty);
  CASE(torch::nll_loss(a, b)).only(kF32);
}

void add_probabilities(Suite& suite) {
  suite.given({data({2, 3}), fractions({2, 3}), positive({3}), positive({3})});
  CASE(torch::cross_entropy_loss(a, b, c.detach(), kAverage, -100, 0.1));
  CASE(torch::binary_cross_entropy_with_logits(a, b));
  CASE(torch::binary_cross_entropy_with_logits(a * 50, b, c.detach(), d.detach(), kEach))
      .only(kReals);
  CASE(torch::kl_div(a, b));
  CASE(torch::kl_div(a, b, kEach, true)).only(kReals);
  CASE(F::multilabel_soft_margin_loss(a, b));
  CASE(F::kl_div(a, b, torch::kBatchMean)).only(kF32 | kZeroDim);
  CASE(F::binary_cross_entropy_with_logits(a, b)).only(kF32 | kBroadcast);
  CASE(nn::KLDivLoss(nn::KLDivLossOptions(torch::kSum).log_target(true))(a, b)).only(kF32);
  CASE(nn::BCEWithLogitsLoss(
           nn::BCEWithLogitsLossOptions().weight(c.detach()).pos_weight(d.detach()))(a, b))
      .only(kF32);
  CASE(nn::MultiLabelSoftMarginLoss(nn::MultiLabelSoftMarginLossOptions().weight(c.detach()))(a, b))
      .only(kF32);

  suite.given({fractions({2, 3}), fractions({2, 3}), positive({3})});
  CASE(torch::binary_cross_entropy(a, b))
      .differs(kNan | kEdges | kInf, "a probability outside [0, 1] gives NaN, and no error")
      .gradient_differs(kBroadcast, kMiscounted);
  CASE(torch::binary_cross_entropy(a.abs(), b.abs().detach(), {}, kEach)).only(kEdges);
  CASE(torch::binary_cross_entropy(a.view({6, 1, 1, 1}), b.view({6}), {}, kEach)).only(kF32);
  CASE(F::binary_cross_entropy(a, b)).only(kF32 | kBroadcast);
  CASE(nn::BCELoss(nn::BCELossOptions().weight(c.detach()).reduction(torch::kSum))(a, b))
      .only(kReals);
}

void add_margins(Suite& suite) {
  suite.given({data({4, 2}), data({4, 2}), mask({4, 2})});
  CASE(torch::soft_margin_loss(a, signs(c).to(a.scalar_type())));
  CASE(torch::margin_ranking_loss(a, b, signs(c), 0.5));
  CASE(torch::margin_ranking_loss(a, b, signs(c[0]))).only(kF32);
  CASE(F::margin_ranking_loss(a, b, signs(c[0]))).only(kF32);
  CASE(torch::hinge_embedding_loss(a, signs(c), 0.5, kEach))
      .differs(kI64, "integers give reals, and the margin is not truncated");
  CASE(std::vector{F::soft_margin_loss(a, signs(c)), F::margin_ranking_loss(a, b, signs(c)),
                   F::hinge_embedding_loss(a, signs(c)),
                   nn::SoftMarginLoss(torch::kSum)(a, signs(c)),
                   nn::MarginRankingLoss(nn::MarginRankingLossOptions().margin(2))(a, b, signs(c)),
                   nn::HingeEmbeddingLoss(nn::HingeEmbeddingLossOptions().margin(2))(a, signs(c))})
      .only(kF32);

  suite.given({data({4, 2}), data({4, 2}), mask({4})});
  CASE(torch::cosine_embedding_loss(a, b, signs(c), -0.5, kEach));
  CASE(F::cosine_embedding_loss(a[0], b[0], signs(c[0]))).only(kF32);
  CASE(nn::CosineEmbeddingLoss(nn::CosineEmbeddingLossOptions().margin(-1))(a, b, signs(c)))
      .only(kF32);

  suite.given({data({4, 2}), data({4, 2}), data({4, 2})});
  CASE(torch::triplet_margin_loss(a, b, c));
  CASE(F::triplet_margin_loss(a, b, c[0])).only(kF32);
  CASE(nn::TripletMarginLoss(nn::TripletMarginLossOptions().margin(2).p(1).eps(0.1).swap(true))(
           a, b, c))
      .only(kReals);
  CASE(F::triplet_margin_with_distance_loss(a, b, c)).only(kF32);
  CASE(nn::TripletMarginWithDistanceLoss(
           nn::TripletMarginWithDistanceLossOptions().swap(true).margin(3).distance_function(
               [](const Tensor& x, const Tensor& y) { return (x * y).sum(1); }))(a, b, c))
      .only(kF32);
}

}  // namespace

SUITE(losses) {
  add_regression(suite);
  add_classes(suite);
  add_probabilities(suite);
  add_margins(suite);

  suite.given({data({2})});
  CASE(outlines(nn::L1Loss(), nn::SmoothL1Loss(), nn::HuberLoss(), nn::KLDivLoss(),
                nn::CrossEntropyLoss(), nn::HingeEmbeddingLoss(), nn::CosineEmbeddingLoss(),
                nn::TripletMarginLoss(), nn::TripletMarginWithDistanceLoss(), nn::MultiMarginLoss(),
                nn::NLLLoss(nn::NLLLossOptions().weight(a)),
                nn::BCEWithLogitsLoss(nn::BCEWithLogitsLossOptions().weight(a).pos_weight(a))))
      .only(kF32);
}

}  // namespace oracle
