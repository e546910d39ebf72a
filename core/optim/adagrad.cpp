#include <tarry/optim/adagrad.h>
#include <tarry/pointwise.h>

#include "core/optim/fields.h"
#include "core/optim/step.h"

namespace tarry::optim {
namespace {

constexpr std::tuple kOptions{FIELD(lr), FIELD(lr_decay), FIELD(weight_decay),
                              FIELD(initial_accumulator_value), FIELD(eps)};
constexpr std::tuple kState{FIELD(step), FIELD(sum)};

void start_sum(const Tensor& parameter, AdagradParamState& state, const AdagradOptions& options) {
  state.sum(full_like(parameter, options.initial_accumulator_value()));
}

void update(const Tensor& parameter, AdagradParamState& state, const AdagradOptions& options) {
  if (!state.sum().defined()) start_sum(parameter, state, options);
  const double rate = options.lr() / (1 + static_cast<double>(state.step()++) * options.lr_decay());
  const Tensor grad = core::widened(grad_with_decay(parameter, options.weight_decay()));
  const Tensor& sum = follow(parameter, state.sum()).add_(grad * grad);
  parameter.sub_(grad / (sum.sqrt() + options.eps()) * rate);
}

}  // namespace

DEFINE_OPTIONS(AdagradOptions, kOptions, AdagradOptions())
DEFINE_STATE(AdagradParamState, kState)
DEFINE_SAVE_AND_LOAD(Adagrad)

void AdagradOptions::check() const {
  check_not_negative("lr", lr());
  check_not_negative("lr_decay", lr_decay());
  check_not_negative("weight_decay", weight_decay());
  check_not_negative("initial_accumulator_value", initial_accumulator_value());
  check_not_negative("eps", eps());
}

Adagrad::Adagrad(const std::vector<OptimizerParamGroup>& param_groups,
                 const AdagradOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {
  TARRY_CALL("Adagrad");
  for (const OptimizerParamGroup& group : param_groups_) {
    for (const Tensor& parameter : group.params()) {
      start_sum(parameter, state_of<AdagradParamState>(*this, parameter), defaults);
    }
  }
}

Tensor Adagrad::step(LossClosure closure) {
  Tensor loss = evaluate(closure);
  TARRY_CALL("Adagrad::step");
  update_all(*this, update);
  return loss;
}

}  // namespace tarry::optim
