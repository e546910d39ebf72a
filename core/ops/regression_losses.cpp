#include <tarry/pointwise.h>

#include <numbers>

#include "core/ops/loss.h"

namespace tarry {

using namespace core;

namespace {

// A parabola within `width` of zero, and its tangents beyond.
Tensor huber(const Tensor& error, double width) {
  const Tensor size = error.abs();
  return where(size < width, error.square() * 0.5, (size - width / 2) * width);
}

}  // namespace

Tensor l1_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  TARRY_CALL("l1_loss");
  return reduced((self - target).abs(), reduction);
}

Tensor mse_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  TARRY_CALL("mse_loss");
  return elementwise_loss(self, target, reduction,
                          [](const Tensor& x, const Tensor& y) { return (x - y).square(); });
}

Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, int64_t reduction, double beta) {
  TARRY_CALL("smooth_l1_loss");
  if (!(beta >= 0)) fail(call_name(), "beta is {}, but must not be negative", beta);
  return elementwise_loss(self, target, reduction, [&](const Tensor& x, const Tensor& y) {
    return beta == 0 ? (x - y).abs() : huber(x - y, beta) / beta;
  });
}

Tensor huber_loss(const Tensor& self, const Tensor& target, int64_t reduction, double delta) {
  TARRY_CALL("huber_loss");
  if (!(delta > 0)) fail(call_name(), "delta is {}, but must be positive", delta);
  return elementwise_loss(self, target, reduction,
                          [&](const Tensor& x, const Tensor& y) { return huber(x - y, delta); });
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool full,
                        double eps, int64_t reduction) {
  TARRY_CALL("poisson_nll_loss");
  Tensor losses = log_input ? input.exp() - target * input : input - target * (input + eps).log();
  if (full) {
    const Tensor stirling =
        target * target.log() - target + (target * (2 * std::numbers::pi)).log() * 0.5;
    losses = losses + where(target <= 1, 0, stirling);
  }
  return reduced(losses, reduction);
}

}  // namespace tarry
