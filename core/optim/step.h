// The parts that every optimizer's constructor and step() are made of.
#pragma once

#include <tarry/autograd.h>
#include <tarry/dtypes.h>
#include <tarry/execution.h>
#include <tarry/factories.h>
#include <tarry/optim/optimizer.h>
#include <tarry/pointwise.h>

#include "core/autograd/placement.h"
#include "core/ops/compose.h"

namespace tarry::optim {

// Runs the user's closure, if there is one, with gradients on.
Tensor evaluate(const Optimizer::LossClosure& closure);

// Throws for a negative `value`, and for NaN.
void check_not_negative(const char* option, double value);

// State that was made before its parameter took another device, placement or a wider dtype goes
// after it. It is never narrowed: a second moment could underflow to zero.
inline const Tensor& follow(const Tensor& parameter, Tensor& state) {
  if (state.device() != parameter.device() || state.dtype() != parameter.dtype()) {
    state = state.to(parameter.device(), promote_types(state.dtype(), parameter.dtype()));
  }
  core::place_like(parameter, state);
  return state;
}

inline const Tensor& or_zeros(const Tensor& parameter, Tensor& state) {
  if (!state.defined()) state = zeros_like(parameter);
  return follow(parameter, state);
}

inline Tensor grad_with_decay(const Tensor& parameter, double weight_decay) {
  // Multiplying by zero would turn an infinite parameter, such as a mask, into NaN.
  return weight_decay == 0 ? parameter.grad() : parameter.grad() + parameter * weight_decay;
}

template <typename Options>
const Options& options_of(const OptimizerParamGroup& group) {
  const auto* options = dynamic_cast<const Options*>(&group.options());
  if (options == nullptr) fail(core::call_name(), "a group has another optimizer's options");
  return *options;
}

// Makes it on first use.
template <typename State>
State& state_of(Optimizer& optimizer, const Tensor& parameter) {
  auto& entry = optimizer.state()[parameter.unsafeGetTensorImpl()];
  if (entry == nullptr) entry = std::make_unique<State>();
  auto* state = dynamic_cast<State*>(entry.get());
  if (state == nullptr) fail(core::call_name(), "a parameter has another optimizer's state");
  return *state;
}

// Calls update(parameter, state, options) for each parameter that has a gradient, and flushes.
// By then its temporaries are gone, so the compiler may fuse each update into one kernel.
template <typename State, typename Options>
void update_all(Optimizer& optimizer, void (*update)(const Tensor&, State&, const Options&)) {
  const NoGradGuard no_grad;
  for (const OptimizerParamGroup& group : optimizer.param_groups()) {
    const auto& options = options_of<Options>(group);
    for (const Tensor& parameter : group.params()) {
      if (!parameter.grad().defined()) continue;
      update(parameter, state_of<State>(optimizer, parameter), options);
    }
  }
  flush();
}

}  // namespace tarry::optim
