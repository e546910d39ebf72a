#include <tarry/layers.h>
#include <tarry/pointwise.h>

#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

void check_reduction(int64_t reduction) {
  if (reduction < Reduction::None || reduction > Reduction::Sum) {
    fail(call_name(), "the reduction must be None, Mean or Sum, but is {}", reduction);
  }
}

Tensor reduced(const Tensor& losses, int64_t reduction) {
  if (reduction == Reduction::None) return losses;
  return reduction == Reduction::Sum ? losses.sum() : losses.mean();
}

// The classes move from their place after the batch to the end, where the kernels want them.
Tensor classes_last(const Tensor& x) {
  if (x.dim() <= 2) return x;
  DimVector order = all_dims(x.dim());
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return x.permute(order);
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
  Tensor shares = counts;
  if (weight.defined()) {
    const Tensor of_target = weight.index_select(0, where(counts, target, 0).flatten());
    shares = where(counts, of_target.view(target.sizes()), 0);
    losses = losses * shares;
  }
  if (smoothing > 0) {
    const Tensor uniform = where(counts, class_losses(logits, weight).mean(-1), 0);
    losses = losses * (1 - smoothing) + uniform * smoothing;
  }
  if (reduction != Reduction::Mean) return reduced(losses, reduction);
  // Ignored rows get no gradient even when all are ignored, and the mean is 0 / 0.
  return where(counts, losses, 0).sum() / shares.sum(losses.dtype());
}

}  // namespace

Tensor mse_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  TARRY_CALL("mse_loss");
  check_reduction(reduction);
  const ScalarType dtype = result_type({self, target});
  check_real(dtype);
  const Tensor error = pointwise(ir::ops::sub, ir::wide(dtype), {self, target});
  return reduced(error.square(), reduction).to(dtype);
}

Tensor cross_entropy_loss(const Tensor& self, const Tensor& target,
                          const std::optional<Tensor>& weight, int64_t reduction,
                          int64_t ignore_index, double label_smoothing) {
  TARRY_CALL("cross_entropy_loss");
  check_reduction(reduction);
  check_real(self.dtype());
  check_dims_at_least(self, 1);
  if (!(label_smoothing >= 0 && label_smoothing <= 1)) {
    fail(call_name(), "label_smoothing must be in [0, 1], but is {}", label_smoothing);
  }
  const Tensor logits = classes_last(self);
  Tensor class_weights;
  if (is_given(weight)) {
    check_same_dtype(self, *weight);
    if (!weight->sizes().equals(logits.size(-1))) {
      fail(call_name(), "{} classes need one weight each, but got {}", logits.size(-1),
           describe(*weight));
    }
    class_weights = widened(*weight);
  }

  if (target.sizes() == self.sizes()) {
    return loss_for_probabilities(logits, classes_last(target), class_weights, reduction,
                                  label_smoothing)
        .to(result_type({self, target}));
  }
  const IntArrayRef rows = logits.sizes().slice(0, logits.dim() - 1);
  if (target.sizes() != rows || (target.dtype() != kInt64 && target.dtype() != kUInt8)) {
    fail(call_name(), "logits {} need class indices i64{}, but got {}", describe(self),
         ir::to_string(rows), describe(target));
  }
  return loss_for_indices(logits, target.to(kInt64), class_weights, reduction, ignore_index,
                          label_smoothing)
      .to(self.dtype());
}

}  // namespace tarry
