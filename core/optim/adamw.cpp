#include <tarry/optim/adamw.h>

#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <cmath>

#include "core/optim/step.h"

namespace tarry::optim {
namespace {

void update(const Tensor& parameter, AdamWParamState& state, const AdamWOptions& options) {
  const auto or_zeros = [&](Tensor& moment) -> const Tensor& {
    if (!moment.defined()) moment = zeros_like(parameter);
    return follow(parameter, moment);
  };
  const auto [beta1, beta2] = options.betas();
  const Tensor& grad = parameter.grad();
  const Tensor& mean = or_zeros(state.exp_avg()).mul_(beta1).add_(grad * (1 - beta1));
  Tensor square = or_zeros(state.exp_avg_sq()).mul_(beta2).add_(grad * (1 - beta2) * grad);
  if (options.amsgrad()) square = or_zeros(state.max_exp_avg_sq()).clamp_min_(square);

  // Both bias corrections fold into scalars, which saves a division of every element.
  const auto step = static_cast<double>(++state.step());
  const double correction = std::sqrt(1 - std::pow(beta2, step));
  const double step_size = options.lr() * correction / (1 - std::pow(beta1, step));
  const Tensor change = mean / (square.sqrt() + options.eps() * correction) * step_size;
  parameter.mul_(1 - options.lr() * options.weight_decay()).sub_(change);
}

}  // namespace

void AdamWOptions::check() const {
  check_not_negative("lr", lr());
  check_not_negative("eps", eps());
  check_not_negative("weight_decay", weight_decay());
  const auto [beta1, beta2] = betas();
  const bool in_range = beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1;
  if (!in_range) {
    fail(core::call_name(), "betas are {} and {}, but must be at least 0 and below 1", beta1,
         beta2);
  }
}

void AdamWOptions::inherit(const OptimizerOptions& defaults) {
  const auto& from = static_cast<const AdamWOptions&>(defaults);
  const AdamWOptions unset;
  if (lr() == unset.lr()) lr(from.lr());
  if (betas() == unset.betas()) betas(from.betas());
  if (eps() == unset.eps()) eps(from.eps());
  if (weight_decay() == unset.weight_decay()) weight_decay(from.weight_decay());
  if (amsgrad() == unset.amsgrad()) amsgrad(from.amsgrad());
}

Tensor AdamW::step(LossClosure closure) {
  Tensor loss = evaluate(closure);
  TARRY_CALL("AdamW::step");
  update_all(*this, update);
  return loss;
}

}  // namespace tarry::optim
