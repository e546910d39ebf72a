// Losses, as modules and as functions. tarry/losses.h says what they take.
//
//   nn::CrossEntropyLoss criterion(nn::CrossEntropyLossOptions().label_smoothing(0.1));
//   tarry::Tensor loss = criterion(logits, labels) + F::l1_loss(codes, zeros, tarry::kSum);
#pragma once

#include <tarry/nn/layer.h>

namespace tarry {

// What a loss does with its values for single elements.
using LossReduction = std::variant<enumtype::kNone, enumtype::kMean, enumtype::kSum>;

namespace nn {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class name.
#define TARRY_REDUCTION_ARG(Options)                \
  using reduction_t = LossReduction;                \
  Options() = default;                              \
  Options(enumtype::kNone tag) : reduction_(tag) {} \
  Options(enumtype::kMean tag) : reduction_(tag) {} \
  Options(enumtype::kSum tag) : reduction_(tag) {}  \
  TARRY_ARG(reduction_t, reduction) = kMean
// NOLINTEND(bugprone-macro-parentheses)

struct L1LossOptions {
  TARRY_REDUCTION_ARG(L1LossOptions);
};
using MSELossOptions = L1LossOptions;
using SoftMarginLossOptions = L1LossOptions;

struct SmoothL1LossOptions {
  TARRY_REDUCTION_ARG(SmoothL1LossOptions);
  // One by default.
  TARRY_ARG(std::optional<double>, beta);
};

struct HuberLossOptions {
  TARRY_REDUCTION_ARG(HuberLossOptions);
  TARRY_ARG(double, delta) = 1;
};

struct PoissonNLLLossOptions {
  TARRY_REDUCTION_ARG(PoissonNLLLossOptions);
  TARRY_ARG(bool, log_input) = true;
  TARRY_ARG(bool, full) = false;
  TARRY_ARG(double, eps) = 1e-8;
};

struct NLLLossOptions {
  TARRY_REDUCTION_ARG(NLLLossOptions);
  // One factor for each class.
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(int64_t, ignore_index) = -100;
};

struct CrossEntropyLossOptions {
  TARRY_REDUCTION_ARG(CrossEntropyLossOptions);
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(int64_t, ignore_index) = -100;
  TARRY_ARG(double, label_smoothing) = 0;
};

struct BCELossOptions {
  TARRY_REDUCTION_ARG(BCELossOptions);
  // It broadcasts to the input.
  TARRY_ARG(Tensor, weight);
};
using MultiLabelSoftMarginLossOptions = BCELossOptions;

struct BCEWithLogitsLossOptions {
  TARRY_REDUCTION_ARG(BCEWithLogitsLossOptions);
  TARRY_ARG(Tensor, weight);
  // A further factor for positive targets.
  TARRY_ARG(Tensor, pos_weight);
};

struct KLDivLossOptions {
  // kBatchMean divides the sum by the first size, which gives the mean divergence of the rows.
  using reduction_t =
      std::variant<enumtype::kNone, enumtype::kMean, enumtype::kSum, enumtype::kBatchMean>;

  KLDivLossOptions() = default;
  template <typename Tag, std::enable_if_t<std::is_constructible_v<reduction_t, Tag>, int> = 0>
  KLDivLossOptions(Tag tag) : reduction_(tag) {}

  TARRY_ARG(reduction_t, reduction) = kMean;
  TARRY_ARG(bool, log_target) = false;
};

struct MarginRankingLossOptions {
  TARRY_REDUCTION_ARG(MarginRankingLossOptions);
  TARRY_ARG(double, margin) = 0;
};
using CosineEmbeddingLossOptions = MarginRankingLossOptions;

struct HingeEmbeddingLossOptions {
  TARRY_REDUCTION_ARG(HingeEmbeddingLossOptions);
  TARRY_ARG(double, margin) = 1;
};

struct MultiMarginLossOptions {
  TARRY_REDUCTION_ARG(MultiMarginLossOptions);
  TARRY_ARG(int64_t, p) = 1;
  TARRY_ARG(double, margin) = 1;
  TARRY_ARG(Tensor, weight);
};

struct TripletMarginLossOptions {
  TARRY_REDUCTION_ARG(TripletMarginLossOptions);
  TARRY_ARG(double, margin) = 1;
  TARRY_ARG(double, p) = 2;
  TARRY_ARG(double, eps) = 1e-6;
  // Measures the negative from the positive, if that is nearer to it than the anchor is.
  TARRY_ARG(bool, swap) = false;
};

struct TripletMarginWithDistanceLossOptions {
  using distance_function_t = std::function<Tensor(const Tensor&, const Tensor&)>;

  TARRY_REDUCTION_ARG(TripletMarginWithDistanceLossOptions);
  // pairwise_distance by default.
  TARRY_ARG(std::optional<distance_function_t>, distance_function);
  TARRY_ARG(double, margin) = 1;
  TARRY_ARG(bool, swap) = false;
};

#undef TARRY_REDUCTION_ARG

namespace detail {

// The weights of the options are buffers, so they move and are saved with the module.
struct WeightedLoss : BuiltInLayer {
  using BuiltInLayer::BuiltInLayer;

  Tensor weight;
};

struct TwiceWeightedLoss : WeightedLoss {
  using WeightedLoss::WeightedLoss;

  Tensor pos_weight;
};

}  // namespace detail

#define TARRY_PAIR const Tensor &input, const Tensor &target
#define TARRY_TWO_AND_TARGET const Tensor &input1, const Tensor &input2, const Tensor &target
#define TARRY_TRIPLET const Tensor &anchor, const Tensor &positive, const Tensor &negative

TARRY_LAYER(L1Loss, TARRY_PAIR);
TARRY_LAYER(MSELoss, TARRY_PAIR);
TARRY_LAYER(SmoothL1Loss, TARRY_PAIR);
TARRY_LAYER(HuberLoss, TARRY_PAIR);
TARRY_LAYER(PoissonNLLLoss, TARRY_PAIR);
TARRY_LAYER(KLDivLoss, TARRY_PAIR);
TARRY_LAYER(SoftMarginLoss, TARRY_PAIR);
TARRY_LAYER(HingeEmbeddingLoss, TARRY_PAIR);
TARRY_LAYER(MarginRankingLoss, TARRY_TWO_AND_TARGET);
TARRY_LAYER(CosineEmbeddingLoss, TARRY_TWO_AND_TARGET);
TARRY_LAYER(TripletMarginLoss, TARRY_TRIPLET);
TARRY_LAYER(TripletMarginWithDistanceLoss, TARRY_TRIPLET);
TARRY_LAYER_ON(detail::WeightedLoss, NLLLoss, TARRY_PAIR);
TARRY_LAYER_ON(detail::WeightedLoss, CrossEntropyLoss, TARRY_PAIR);
TARRY_LAYER_ON(detail::WeightedLoss, BCELoss, TARRY_PAIR);
TARRY_LAYER_ON(detail::WeightedLoss, MultiMarginLoss, TARRY_PAIR);
TARRY_LAYER_ON(detail::WeightedLoss, MultiLabelSoftMarginLoss, TARRY_PAIR);
TARRY_LAYER_ON(detail::TwiceWeightedLoss, BCEWithLogitsLoss, TARRY_PAIR);

namespace functional {

using L1LossFuncOptions = L1LossOptions;
using MSELossFuncOptions = MSELossOptions;
using SmoothL1LossFuncOptions = SmoothL1LossOptions;
using HuberLossFuncOptions = HuberLossOptions;
using PoissonNLLLossFuncOptions = PoissonNLLLossOptions;
using KLDivFuncOptions = KLDivLossOptions;
using SoftMarginLossFuncOptions = SoftMarginLossOptions;
using HingeEmbeddingLossFuncOptions = HingeEmbeddingLossOptions;
using MarginRankingLossFuncOptions = MarginRankingLossOptions;
using CosineEmbeddingLossFuncOptions = CosineEmbeddingLossOptions;
using TripletMarginLossFuncOptions = TripletMarginLossOptions;
using TripletMarginWithDistanceLossFuncOptions = TripletMarginWithDistanceLossOptions;
using NLLLossFuncOptions = NLLLossOptions;
using CrossEntropyFuncOptions = CrossEntropyLossOptions;
using BinaryCrossEntropyFuncOptions = BCELossOptions;
using MultiMarginLossFuncOptions = MultiMarginLossOptions;
using MultilabelSoftMarginLossFuncOptions = MultiLabelSoftMarginLossOptions;
using BinaryCrossEntropyWithLogitsFuncOptions = BCEWithLogitsLossOptions;

Tensor l1_loss(TARRY_PAIR, const L1LossFuncOptions& options = {});
Tensor mse_loss(TARRY_PAIR, const MSELossFuncOptions& options = {});
Tensor smooth_l1_loss(TARRY_PAIR, const SmoothL1LossFuncOptions& options = {});
// The options must have no beta of their own.
Tensor smooth_l1_loss(TARRY_PAIR, const SmoothL1LossFuncOptions& options, double beta);
Tensor huber_loss(TARRY_PAIR, const HuberLossFuncOptions& options = {});
Tensor poisson_nll_loss(TARRY_PAIR, const PoissonNLLLossFuncOptions& options = {});
Tensor kl_div(TARRY_PAIR, const KLDivFuncOptions& options = {});
Tensor soft_margin_loss(TARRY_PAIR, const SoftMarginLossFuncOptions& options = {});
Tensor hinge_embedding_loss(TARRY_PAIR, const HingeEmbeddingLossFuncOptions& options = {});
Tensor margin_ranking_loss(TARRY_TWO_AND_TARGET, const MarginRankingLossFuncOptions& options = {});
Tensor cosine_embedding_loss(TARRY_TWO_AND_TARGET,
                             const CosineEmbeddingLossFuncOptions& options = {});
Tensor triplet_margin_loss(TARRY_TRIPLET, const TripletMarginLossFuncOptions& options = {});
Tensor triplet_margin_with_distance_loss(
    TARRY_TRIPLET, const TripletMarginWithDistanceLossFuncOptions& options = {});
Tensor nll_loss(TARRY_PAIR, const NLLLossFuncOptions& options = {});
Tensor cross_entropy(TARRY_PAIR, const CrossEntropyFuncOptions& options = {});
Tensor binary_cross_entropy(TARRY_PAIR, const BinaryCrossEntropyFuncOptions& options = {});
Tensor multi_margin_loss(TARRY_PAIR, const MultiMarginLossFuncOptions& options = {});
Tensor multilabel_soft_margin_loss(TARRY_PAIR,
                                   const MultilabelSoftMarginLossFuncOptions& options = {});
Tensor binary_cross_entropy_with_logits(
    TARRY_PAIR, const BinaryCrossEntropyWithLogitsFuncOptions& options = {});

}  // namespace functional

#undef TARRY_PAIR
#undef TARRY_TWO_AND_TARGET
#undef TARRY_TRIPLET

}  // namespace nn
}  // namespace tarry
