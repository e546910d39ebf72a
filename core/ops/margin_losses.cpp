#include <tarry/factories.h>
#include <tarry/layers.h>
#include <tarry/pointwise.h>

#include "core/ops/loss.h"

namespace tarry {

using namespace core;

Tensor soft_margin_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  TARRY_CALL("soft_margin_loss");
  check_real(self.dtype());
  const Tensor agreement = widened(self) * target.expand(self.sizes());
  return reduced((-agreement).exp().log1p(), reduction).to(self.dtype());
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           double margin, int64_t reduction) {
  TARRY_CALL("margin_ranking_loss");
  return reduced((margin - target * (input1 - input2)).clamp_min(0), reduction);
}

Tensor hinge_embedding_loss(const Tensor& self, const Tensor& target, double margin,
                            int64_t reduction) {
  TARRY_CALL("hinge_embedding_loss");
  const Tensor if_unlike = where(target != 1, (margin - self).clamp_min(0), 0);
  return reduced(if_unlike + where(target != -1, self, 0), reduction);
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             double margin, int64_t reduction) {
  TARRY_CALL("cosine_embedding_loss");
  if (target.dim() > 1 || input1.dim() != target.dim() + 1 || input2.dim() != input1.dim()) {
    fail(call_name(), "got {}, {} and the target {}, but need [N, D], [N, D] and [N], or no N",
         describe(input1), describe(input2), describe(target));
  }
  const auto squared_length = [](const Tensor& x) { return (x * x).sum(-1) + 1e-12F; };
  const Tensor cosine =
      (input1 * input2).sum(-1) / (squared_length(input1) * squared_length(input2)).sqrt();
  const Tensor if_unlike = where(target == -1, (cosine - margin).clamp_min(0), 0);
  return reduced(where(target == 1, 1 - cosine, if_unlike), reduction);
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin, double p, double eps, bool swap, int64_t reduction) {
  TARRY_CALL("triplet_margin_loss");
  check_same_dims(anchor, positive, negative);
  Tensor far = pairwise_distance(anchor, negative, p, eps);
  if (swap) far = minimum(far, pairwise_distance(positive, negative, p, eps));
  const Tensor near = pairwise_distance(anchor, positive, p, eps);
  return reduced((margin + near - far).clamp_min(0), reduction);
}

Tensor multi_margin_loss(const Tensor& self, const Tensor& target, const Scalar& p,
                         const Scalar& margin, const std::optional<Tensor>& weight,
                         int64_t reduction) {
  TARRY_CALL("multi_margin_loss");
  check_real(self.dtype());
  const double power = p.toDouble();
  if (power != 1 && power != 2) fail(call_name(), "p is {}, but must be 1 or 2", power);
  const int64_t rows = self.dim() == 2 ? self.size(0) : 1;
  if (self.dim() > 2 || target.dim() > 1 || target.numel() != rows) {
    fail(call_name(), "got {} and the target {}, but need [N, C] and [N], or no N", describe(self),
         describe(target));
  }
  const Tensor scores = self.dim() == 2 ? self : self.reshape({1, -1});
  const Tensor factors = class_weights(weight, scores);
  const Tensor classes = target.reshape({rows, 1});
  const Tensor shortfall = widened(scores) - widened(scores.gather(1, classes)) + margin;
  const Tensor counts = (shortfall > 0) & (arange(scores.size(1), classes.options()) != classes);
  Tensor losses = where(counts, power == 2 ? shortfall.square() : shortfall, 0).mean(1);
  if (factors.defined()) losses = losses * factors.index_select(0, target);
  return reduced(losses.view(target.sizes()), reduction).to(self.dtype());
}

}  // namespace tarry
