#include <tarry/optim/sgd.h>

#include <tarry/pointwise.h>

#include "core/optim/step.h"

namespace tarry::optim {
namespace {

void update(const Tensor& parameter, SGDParamState& state, const SGDOptions& options) {
  Tensor direction = parameter.grad();
  // Multiplying by zero would turn an infinite parameter, such as a mask, into NaN.
  if (options.weight_decay() != 0) direction = direction + parameter * options.weight_decay();
  if (options.momentum() != 0) {
    Tensor& velocity = state.momentum_buffer();
    if (velocity.defined()) {
      follow(parameter, velocity)
          .mul_(options.momentum())
          .add_(direction * (1 - options.dampening()));
    } else {
      velocity = direction.clone();
    }
    direction = options.nesterov() ? direction + velocity * options.momentum() : velocity;
  }
  parameter.sub_(direction * options.lr());
}

}  // namespace

void SGDOptions::check() const {
  check_not_negative("lr", lr());
  check_not_negative("momentum", momentum());
  check_not_negative("weight_decay", weight_decay());
  if (nesterov() && (momentum() == 0 || dampening() != 0)) {
    fail(core::call_name(), "nesterov needs momentum and no dampening, but they are {} and {}",
         momentum(), dampening());
  }
}

void SGDOptions::inherit(const OptimizerOptions& defaults) {
  const auto& from = static_cast<const SGDOptions&>(defaults);
  const SGDOptions unset(1e-3);  // Python's default, which LibTorch compares with.
  if (lr() == unset.lr()) lr(from.lr());
  if (momentum() == unset.momentum()) momentum(from.momentum());
  if (dampening() == unset.dampening()) dampening(from.dampening());
  if (weight_decay() == unset.weight_decay()) weight_decay(from.weight_decay());
  if (nesterov() == unset.nesterov()) nesterov(from.nesterov());
}

Tensor SGD::step(LossClosure closure) {
  Tensor loss = evaluate(closure);
  TARRY_CALL("SGD::step");
  update_all(*this, update);
  return loss;
}

}  // namespace tarry::optim
