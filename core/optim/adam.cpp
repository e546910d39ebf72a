// Adam and AdamW, which differ only in where the weight decay goes.
#include <tarry/optim/adam.h>
#include <tarry/optim/adamw.h>
#include <tarry/pointwise.h>

#include <cmath>

#include "core/optim/fields.h"
#include "core/optim/step.h"

namespace tarry::optim {
namespace {

constexpr std::tuple kOptions{FIELD(lr), FIELD(betas), FIELD(eps), FIELD(weight_decay),
                              FIELD(amsgrad)};
constexpr std::tuple kState{FIELD(step), FIELD(exp_avg), FIELD(exp_avg_sq), FIELD(max_exp_avg_sq)};

// Advances the moments, and gives what to subtract from the parameter.
template <typename State, typename Options>
Tensor change_of(const Tensor& parameter, const Tensor& given, State& state,
                 const Options& options) {
  const Tensor grad = core::widened(given);  // In f16, its square could round to zero.
  const auto [beta1, beta2] = options.betas();
  const Tensor& mean = or_zeros(parameter, state.exp_avg()).mul_(beta1).add_(grad * (1 - beta1));
  Tensor square =
      or_zeros(parameter, state.exp_avg_sq()).mul_(beta2).add_(grad * (1 - beta2) * grad);
  if (options.amsgrad()) square = or_zeros(parameter, state.max_exp_avg_sq()).clamp_min_(square);

  // Both bias corrections fold into scalars, which saves a division of every element.
  const auto step = static_cast<double>(++state.step());
  const double correction = std::sqrt(1 - std::pow(beta2, step));
  const double step_size = options.lr() * correction / (1 - std::pow(beta1, step));
  // In f16, eps times the correction could round to zero.
  const Tensor root = core::widened(square).sqrt();
  return mean / (root + options.eps() * correction) * step_size;
}

void update_coupled(const Tensor& parameter, AdamParamState& state, const AdamOptions& options) {
  const Tensor grad = grad_with_decay(parameter, options.weight_decay());
  parameter.sub_(change_of(parameter, grad, state, options));
}

void update_decoupled(const Tensor& parameter, AdamWParamState& state,
                      const AdamWOptions& options) {
  const Tensor change = change_of(parameter, parameter.grad(), state, options);
  parameter.mul_(1 - options.lr() * options.weight_decay()).sub_(change);
}

template <typename Options>
void check_options(const Options& options) {
  check_not_negative("lr", options.lr());
  check_not_negative("eps", options.eps());
  check_not_negative("weight_decay", options.weight_decay());
  const auto [beta1, beta2] = options.betas();
  const bool in_range = beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1;
  if (!in_range) {
    fail(core::call_name(), "betas are {} and {}, but must be at least 0 and below 1", beta1,
         beta2);
  }
}

}  // namespace

DEFINE_OPTIONS(AdamOptions, kOptions, AdamOptions())
DEFINE_STATE(AdamParamState, kState)
DEFINE_SAVE_AND_LOAD(Adam)

void AdamOptions::check() const { check_options(*this); }

Tensor Adam::step(LossClosure closure) {
  Tensor loss = evaluate(closure);
  TARRY_CALL("Adam::step");
  update_all(*this, update_coupled);
  return loss;
}

DEFINE_OPTIONS(AdamWOptions, kOptions, AdamWOptions())
DEFINE_STATE(AdamWParamState, kState)
DEFINE_SAVE_AND_LOAD(AdamW)

void AdamWOptions::check() const { check_options(*this); }

Tensor AdamW::step(LossClosure closure) {
  Tensor loss = evaluate(closure);
  TARRY_CALL("AdamW::step");
  update_all(*this, update_decoupled);
  return loss;
}

}  // namespace tarry::optim
