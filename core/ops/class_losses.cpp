// Losses on probabilities of classes, on their logarithms, and on logits.
#include <tarry/activations.h>
#include <tarry/pointwise.h>

#include <cmath>

#include "core/autograd/gradient.h"
#include "core/ops/loss.h"

namespace tarry {

using namespace core;

namespace {

// The classes move from their place after the batch to the end, where the kernels want them.
Tensor classes_last(const Tensor& x) {
  check_dims_at_least(x, 1);
  if (x.dim() <= 2) return x;
  DimVector order = all_dims(x.dim());
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return x.permute(order);
}

// As i64, one for each row of `scores`, whose classes are last.
Tensor class_indices(const Tensor& target, const Tensor& scores) {
  const IntArrayRef rows = scores.sizes().slice(0, scores.dim() - 1);
  const bool fits =
      rows.empty() ? target.numel() == 1 && target.dim() <= 1 : target.sizes() == rows;
  if (!fits || (target.dtype() != kInt64 && target.dtype() != kUInt8)) {
    fail(call_name(), "scores for {} classes need class indices i64{}, but got {}", scores.size(-1),
         ir::to_string(rows), describe(target));
  }
  return target.to(kInt64).contiguous().view(rows);
}

// What each row counts for: its class's weight or one, and nothing if it is ignored.
Tensor shares_of(const Tensor& target, const Tensor& counts, const Tensor& weight) {
  if (!weight.defined()) return counts;
  const Tensor of_target = weight.index_select(0, where(counts, target, 0).flatten());
  return where(counts, of_target.view(target.sizes()), 0);
}

Tensor reduced_by_shares(const Tensor& losses, const Tensor& counts, const Tensor& shares,
                         int64_t reduction) {
  // Ignored rows get no gradient even when all are ignored, and the mean is 0 / 0.
  const Tensor counted = where(counts, losses, 0);
  if (reduction != Reduction::Mean) return reduced(counted, reduction);
  return counted.sum() / shares.sum(losses.dtype());
}

// Each class's loss, were it the target. `weight` may be undefined.
Tensor class_losses(const Tensor& logits, const Tensor& weight) {
  const Tensor losses = -widened(logits).log_softmax(-1);
  return weight.defined() ? losses * weight : losses;
}

Tensor loss_for_probabilities(const Tensor& logits, const Tensor& target, const Tensor& weight,
                              int64_t reduction, double smoothing) {
  check_real(target.dtype());
  const double floor = smoothing / static_cast<double>(logits.size(-1));
  const Tensor smoothed = widened(target) * (1 - smoothing) + floor;
  return reduced((class_losses(logits, weight) * smoothed).sum(-1), reduction);
}

Tensor loss_for_indices(const Tensor& logits, const Tensor& target, const Tensor& weight,
                        int64_t reduction, int64_t ignored, double smoothing) {
  Tensor losses = widened(dispatch_many(ir::ops::cross_entropy, {logits, target, ignored})[0]);
  const Tensor counts = target != ignored;
  const Tensor shares = shares_of(target, counts, weight);
  if (weight.defined()) losses = losses * shares;
  if (smoothing > 0) {
    losses = losses * (1 - smoothing) + class_losses(logits, weight).mean(-1) * smoothing;
  }
  return reduced_by_shares(losses, counts, shares, reduction);
}

// The floors on the logarithms and on the variance keep a probability of 0 or 1 finite.
Tensor binary_entropies(const Tensor& chance, const Tensor& target) {
  static constexpr Gradient kGradient = {
      {kA | kB,
       [](Context& c) {
         return c.grad() * (c.a() - c.b()) / (c.a() * (1 - c.a())).clamp_min(1e-12F);
       }},
      {kA, [](Context& c) { return c.grad() * ((1 - c.a()) / c.a()).log(); }}};
  return with_gradient(kGradient, {chance, target}, [&] {
    const Tensor losses =
        (target - 1) * (-chance).log1p().clamp_min(-100) - target * chance.log().clamp_min(-100);
    return where((target < 0) | (target > 1), NAN, losses);
  });
}

Tensor weighted(const Tensor& losses, const std::optional<Tensor>& weight) {
  return is_given(weight) ? losses * weight->expand(losses.sizes()) : losses;
}

}  // namespace

Tensor cross_entropy_loss(const Tensor& self, const Tensor& target,
                          const std::optional<Tensor>& weight, int64_t reduction,
                          int64_t ignore_index, double label_smoothing) {
  TARRY_CALL("cross_entropy_loss");
  check_real(self.dtype());
  if (!(label_smoothing >= 0 && label_smoothing <= 1)) {
    fail(call_name(), "label_smoothing must be in [0, 1], but is {}", label_smoothing);
  }
  const Tensor logits = classes_last(self);
  const Tensor factors = class_weights(weight, logits);
  if (target.sizes() == self.sizes()) {
    return loss_for_probabilities(logits, classes_last(target), factors, reduction, label_smoothing)
        .to(result_type({self, target}));
  }
  return loss_for_indices(logits, class_indices(target, logits), factors, reduction, ignore_index,
                          label_smoothing)
      .to(self.dtype());
}

Tensor nll_loss_nd(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                   int64_t reduction, int64_t ignore_index) {
  TARRY_CALL("nll_loss_nd");
  check_real(self.dtype());
  const Tensor scores = classes_last(self);
  const Tensor classes = class_indices(target, scores);
  const Tensor counts = classes != ignore_index;
  const Tensor shares = shares_of(classes, counts, class_weights(weight, scores));
  const Tensor chosen = scores.gather(-1, where(counts, classes, 0).unsqueeze(-1)).squeeze(-1);
  const Tensor losses = is_given(weight) ? -widened(chosen) * shares : -widened(chosen);
  return reduced_by_shares(losses, counts, shares, reduction).to(self.dtype());
}

Tensor nll_loss(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                int64_t reduction, int64_t ignore_index) {
  TARRY_CALL("nll_loss");
  if (self.dim() > 2) fail(call_name(), "the input must be [C] or [N, C], not {}", describe(self));
  return nll_loss_nd(self, target, weight, reduction, ignore_index);
}

Tensor nll_loss2d(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                  int64_t reduction, int64_t ignore_index) {
  TARRY_CALL("nll_loss2d");
  if (self.dim() != 4) fail(call_name(), "the input must be [N, C, H, W], not {}", describe(self));
  return nll_loss_nd(self, target, weight, reduction, ignore_index);
}

Tensor binary_cross_entropy(const Tensor& self, const Tensor& target,
                            const std::optional<Tensor>& weight, int64_t reduction) {
  TARRY_CALL("binary_cross_entropy");
  check_same_dtype(self, target);
  // Dimensions of size one do not count, so that outputs [N, 1] or [N, 1, 1, 1] meet labels [N].
  const Tensor targets = target.squeeze().expand_as(self.detach().squeeze());
  return elementwise_loss(self, targets.reshape(self.sizes()), reduction,
                          [&](const Tensor& chance, const Tensor& wanted) {
                            return weighted(binary_entropies(chance, wanted), weight);
                          });
}

Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target,
                                        const std::optional<Tensor>& weight,
                                        const std::optional<Tensor>& pos_weight,
                                        int64_t reduction) {
  TARRY_CALL("binary_cross_entropy_with_logits");
  check_real(self.dtype());
  check_real(target.dtype());
  const Tensor logits = widened(self).expand(target.sizes());
  const Tensor wanted = widened(target);
  Tensor log_chances = log_sigmoid(logits);
  if (is_given(pos_weight)) log_chances = log_chances * ((*pos_weight - 1) * wanted + 1);
  const Tensor losses = weighted((1 - wanted) * logits - log_chances, weight);
  return reduced(losses, reduction).to(target.dtype());
}

Tensor kl_div(const Tensor& self, const Tensor& target, int64_t reduction, bool log_target) {
  TARRY_CALL("kl_div");
  check_real(self.dtype());
  check_real(target.dtype());
  return elementwise_loss(self, target, reduction, [&](const Tensor& x, const Tensor& wanted) {
    if (log_target) return wanted.exp() * (wanted - x);
    return where(wanted == 0, 0, wanted * wanted.log()) - wanted * x;
  });
}

}  // namespace tarry
