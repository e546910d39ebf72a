// Adam and AdamW, which differ only in where the weight decay goes.
#include <tarry/optim/adam.h>
#include <tarry/optim/adamw.h>
#include <tarry/pointwise.h>

#include <cmath>
#include <optional>

#include "core/ops/sketch.h"
#include "core/optim/fields.h"
#include "core/optim/step.h"

namespace tarry::optim {
namespace {

constexpr std::tuple kOptions{FIELD(lr), FIELD(betas), FIELD(eps), FIELD(weight_decay),
                              FIELD(amsgrad)};
constexpr std::tuple kState{FIELD(step), FIELD(exp_avg), FIELD(exp_avg_sq), FIELD(max_exp_avg_sq)};

// Advances the moments, multiplies the parameter by `kept` if that is given, and takes the step.
template <typename State, typename Options>
void advance(const Tensor& parameter, const Tensor& gradient, State& state, const Options& options,
             std::optional<double> kept) {
  using core::widened;
  const double beta1 = std::get<0>(options.betas());
  const double beta2 = std::get<1>(options.betas());
  // Both bias corrections fold into scalars, which saves a division of every element.
  const auto step = static_cast<double>(state.step() + 1);
  const double correction = std::sqrt(1 - std::pow(beta2, step));
  const double step_size = options.lr() * correction / (1 - std::pow(beta1, step));

  const auto formula = [&](auto& value, auto& given, auto& mean, auto& square, auto&... largest) {
    const auto grad = widened(given);  // In f16, its square could round to zero.
    mean.mul_(beta1).add_(grad * (1 - beta1));
    auto spread = square.mul_(beta2).add_(grad * (1 - beta2) * grad);
    ((spread = largest.clamp_min_(spread)), ...);
    const auto root = widened(spread).sqrt();  // In f16, eps times the correction could too.
    const auto change = mean / (root + options.eps() * correction) * step_size;
    if (kept) value.mul_(*kept);
    value.sub_(change);
  };
  const Tensor& mean = or_zeros(parameter, state.exp_avg());
  const Tensor& square = or_zeros(parameter, state.exp_avg_sq());
  if (options.amsgrad()) {
    core::sketch_in_place(formula, parameter, gradient, mean, square,
                          or_zeros(parameter, state.max_exp_avg_sq()));
  } else {
    core::sketch_in_place(formula, parameter, gradient, mean, square);
  }
  ++state.step();
}

void update_coupled(const Tensor& parameter, AdamParamState& state, const AdamOptions& options) {
  advance(parameter, grad_with_decay(parameter, options.weight_decay()), state, options, {});
}

void update_decoupled(const Tensor& parameter, AdamWParamState& state,
                      const AdamWOptions& options) {
  advance(parameter, parameter.grad(), state, options, 1 - options.lr() * options.weight_decay());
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
