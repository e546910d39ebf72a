#include <tarry/optim/sgd.h>

#include <tarry/pointwise.h>

#include "core/optim/fields.h"
#include "core/optim/step.h"

namespace tarry::optim {
namespace {

constexpr std::tuple kOptions{FIELD(lr), FIELD(momentum), FIELD(dampening), FIELD(weight_decay),
                              FIELD(nesterov)};
constexpr std::tuple kState{FIELD(momentum_buffer)};

void update(const Tensor& parameter, SGDParamState& state, const SGDOptions& options) {
  Tensor direction = grad_with_decay(parameter, options.weight_decay());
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

// The rate that counts as unset is Python's default, as in LibTorch.
DEFINE_OPTIONS(SGDOptions, kOptions, SGDOptions(1e-3))
DEFINE_STATE(SGDParamState, kState)
DEFINE_SAVE_AND_LOAD(SGD)

void SGDOptions::check() const {
  check_not_negative("lr", lr());
  check_not_negative("momentum", momentum());
  check_not_negative("weight_decay", weight_decay());
  if (nesterov() && (momentum() == 0 || dampening() != 0)) {
    fail(core::call_name(), "nesterov needs momentum and no dampening, but they are {} and {}",
         momentum(), dampening());
  }
}

Tensor SGD::step(LossClosure closure) {
  Tensor loss = evaluate(closure);
  TARRY_CALL("SGD::step");
  update_all(*this, update);
  return loss;
}

}  // namespace tarry::optim
