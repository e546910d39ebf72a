// The parts that every optimizer's constructor and step() are made of.
#pragma once

#include <tarry/autograd.h>
#include <tarry/execution.h>
#include <tarry/optim/optimizer.h>

#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry::optim {

// Runs the user's closure, if there is one, with gradients on.
Tensor evaluate(const Optimizer::LossClosure& closure);

// Throws for a negative `value`, and for NaN.
void check_not_negative(const char* option, double value);

// State that was made before its parameter moved to another device goes after it.
inline const Tensor& follow(const Tensor& parameter, Tensor& state) {
  if (state.device() != parameter.device()) state = state.to(parameter.device());
  return state;
}

// Calls update(parameter, state, options) for each parameter that has a gradient, and flushes.
// By then its temporaries are gone, so the compiler may fuse each update into one kernel.
template <typename State, typename Options>
void update_all(Optimizer& optimizer, void (*update)(const Tensor&, State&, const Options&)) {
  const NoGradGuard no_grad;
  for (const OptimizerParamGroup& group : optimizer.param_groups()) {
    const auto* options = dynamic_cast<const Options*>(&group.options());
    if (options == nullptr) fail(core::call_name(), "a group has another optimizer's options");
    for (const Tensor& parameter : group.params()) {
      if (!parameter.grad().defined()) continue;
      auto& state = optimizer.state()[parameter.unsafeGetTensorImpl()];
      if (state == nullptr) state = std::make_unique<State>();
      update(parameter, static_cast<State&>(*state), *options);
    }
  }
  flush();
}

}  // namespace tarry::optim
