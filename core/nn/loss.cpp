#include <tarry/nn/loss.h>

#include <tarry/activations.h>
#include <tarry/layers.h>
#include <tarry/pointwise.h>
#include <tarry/print.h>

#include "core/nn/define_layer.h"
#include "core/ops/loss.h"

namespace tarry::nn {
namespace {

// The tags are in the order of Reduction's values.
template <typename Options>
int64_t reduction_of(const Options& options) {
  return static_cast<int64_t>(options.reduction().index());
}

void check_same_sizes(const Tensor& input, const Tensor& target) {
  if (input.sizes() == target.sizes()) return;
  fail(core::call_name(), "the input {} and the target {} must have the same sizes",
       core::describe(input), core::describe(target));
}

// The buffer is a handle of its own, so that moving or cloning the module leaves `given` alone.
Tensor adopt(BuiltInLayer& loss, const char* name, Tensor& given) {
  given = loss.register_buffer(name, given.defined() ? given.detach() : given);
  return given;
}

template <std::derived_from<detail::WeightedLoss> Loss>
void prepare(Loss& loss) {
  loss.weight = adopt(loss, "weight", loss.options.weight());
  if constexpr (std::derived_from<Loss, detail::TwiceWeightedLoss>) {
    loss.pos_weight = adopt(loss, "pos_weight", loss.options.pos_weight());
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define PAIR const Tensor &input, const Tensor &target
#define THREE const Tensor &a, const Tensor &b, const Tensor &c
// A function that passes its tensors and the last arguments on to the op of its name.
#define OF_PAIR(name, Options, ...) \
  FUNCTIONAL(name, (PAIR, const Options& options), tarry::name(input, target, __VA_ARGS__))
#define TERNARY_LAYER(Name, function, ...) \
  LAYER(Name, parenthesized({__VA_ARGS__}), (THREE), functional::function(a, b, c, options))
// NOLINTEND(bugprone-macro-parentheses)

OF_PAIR(l1_loss, L1LossOptions, reduction_of(options))
OF_PAIR(mse_loss, MSELossOptions, reduction_of(options))
OF_PAIR(smooth_l1_loss, SmoothL1LossOptions, reduction_of(options), options.beta().value_or(1))
OF_PAIR(huber_loss, HuberLossOptions, reduction_of(options), options.delta())
OF_PAIR(poisson_nll_loss, PoissonNLLLossOptions, options.log_input(), options.full(), options.eps(),
        reduction_of(options))
OF_PAIR(soft_margin_loss, SoftMarginLossOptions, reduction_of(options))
OF_PAIR(hinge_embedding_loss, HingeEmbeddingLossOptions, options.margin(), reduction_of(options))
OF_PAIR(multi_margin_loss, MultiMarginLossOptions, options.p(), options.margin(), options.weight(),
        reduction_of(options))

FUNCTIONAL(cosine_embedding_loss,
           (const Tensor& input1, const Tensor& input2, const Tensor& target,
            const CosineEmbeddingLossOptions& options),
           tarry::cosine_embedding_loss(input1, input2, target, options.margin(),
                                        reduction_of(options)))
FUNCTIONAL(triplet_margin_loss,
           (const Tensor& anchor, const Tensor& positive, const Tensor& negative,
            const TripletMarginLossOptions& options),
           tarry::triplet_margin_loss(anchor, positive, negative, options.margin(), options.p(),
                                      options.eps(), options.swap(), reduction_of(options)))

FUNCTIONAL(cross_entropy, (PAIR, const CrossEntropyLossOptions& options),
           cross_entropy_loss(input, target, options.weight(), reduction_of(options),
                              options.ignore_index(), options.label_smoothing()))

namespace functional {

Tensor smooth_l1_loss(PAIR, const SmoothL1LossOptions& options, double beta) {
  TARRY_CALL("smooth_l1_loss");
  if (options.beta())
    fail(core::call_name(), "beta is given twice: {} and {}", *options.beta(), beta);
  return tarry::smooth_l1_loss(input, target, reduction_of(options), beta);
}

Tensor kl_div(PAIR, const KLDivLossOptions& options) {
  TARRY_CALL("kl_div");
  if (!std::holds_alternative<enumtype::kBatchMean>(options.reduction())) {
    return tarry::kl_div(input, target, reduction_of(options), options.log_target());
  }
  const Tensor total = tarry::kl_div(input, target, Reduction::Sum, options.log_target());
  return input.dim() > 0 ? total / input.size(0) : total;
}

Tensor nll_loss(PAIR, const NLLLossOptions& options) {
  TARRY_CALL("nll_loss");
  core::check_dims_at_least(input, 2);
  return nll_loss_nd(input, target, options.weight(), reduction_of(options),
                     options.ignore_index());
}

Tensor binary_cross_entropy(PAIR, const BCELossOptions& options) {
  TARRY_CALL("binary_cross_entropy");
  check_same_sizes(input, target);
  return tarry::binary_cross_entropy(input, target, options.weight(), reduction_of(options));
}

Tensor binary_cross_entropy_with_logits(PAIR, const BCEWithLogitsLossOptions& options) {
  TARRY_CALL("binary_cross_entropy_with_logits");
  check_same_sizes(input, target);
  return tarry::binary_cross_entropy_with_logits(input, target, options.weight(),
                                                 options.pos_weight(), reduction_of(options));
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           const MarginRankingLossOptions& options) {
  TARRY_CALL("margin_ranking_loss");
  core::check_same_dims(input1, input2, target);
  return tarry::margin_ranking_loss(input1, input2, target, options.margin(),
                                    reduction_of(options));
}

Tensor multilabel_soft_margin_loss(PAIR, const MultiLabelSoftMarginLossOptions& options) {
  TARRY_CALL("multilabel_soft_margin_loss");
  core::check_dims_at_least(input, 1);
  Tensor losses = (target - 1) * log_sigmoid(-input) - target * log_sigmoid(input);
  if (options.weight().defined()) losses = losses * options.weight();
  return core::reduced(losses.mean(input.dim() - 1), reduction_of(options));
}

Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive,
                                         const Tensor& negative,
                                         const TripletMarginWithDistanceLossOptions& options) {
  TARRY_CALL("triplet_margin_with_distance_loss");
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    if (!options.distance_function()) return tarry::pairwise_distance(a, b);
    const core::CallOverride users_own({});
    return (*options.distance_function())(a, b);
  };
  const Tensor near = distance(anchor, positive);
  Tensor far = distance(anchor, negative);
  if (options.swap()) far = minimum(far, distance(positive, negative));
  return core::reduced((near - far + options.margin()).clamp_min(0), reduction_of(options));
}

}  // namespace functional

BINARY_LAYER(L1Loss, l1_loss)
BINARY_LAYER(MSELoss, mse_loss)
BINARY_LAYER(PoissonNLLLoss, poisson_nll_loss)
BINARY_LAYER(KLDivLoss, kl_div)
BINARY_LAYER(BCELoss, binary_cross_entropy)
BINARY_LAYER(BCEWithLogitsLoss, binary_cross_entropy_with_logits)
BINARY_LAYER(SoftMarginLoss, soft_margin_loss)
BINARY_LAYER(MultiLabelSoftMarginLoss, multilabel_soft_margin_loss)
BINARY_LAYER(HingeEmbeddingLoss, hinge_embedding_loss, FIELD(margin))
BINARY_LAYER(MultiMarginLoss, multi_margin_loss, FIELD(p), FIELD(margin), FIELD(weight),
             "reduction=" + enumtype::get_enum_name(options.reduction()))
TERNARY_LAYER(MarginRankingLoss, margin_ranking_loss)
TERNARY_LAYER(CosineEmbeddingLoss, cosine_embedding_loss, FIELD(margin))
TERNARY_LAYER(TripletMarginLoss, triplet_margin_loss, FIELD(margin), FIELD(p), FIELD(eps),
              FIELD(swap))
TERNARY_LAYER(TripletMarginWithDistanceLoss, triplet_margin_with_distance_loss, FIELD(margin),
              FIELD(swap))

// As in LibTorch, these two print no parentheses, and the next two go by their member `weight`.
LAYER(SmoothL1Loss, "", (PAIR), functional::smooth_l1_loss(input, target, options))
LAYER(HuberLoss, "", (PAIR), functional::huber_loss(input, target, options))
LAYER(NLLLoss, "()", (PAIR),
      functional::nll_loss(input, target, NLLLossOptions(options).weight(weight)))
LAYER(CrossEntropyLoss, "()", (PAIR),
      functional::cross_entropy(input, target, CrossEntropyLossOptions(options).weight(weight)))

}  // namespace tarry::nn
