#include <tarry/optim/rmsprop.h>
#include <tarry/pointwise.h>

#include "core/optim/fields.h"
#include "core/optim/step.h"

namespace tarry::optim {
namespace {

constexpr std::tuple kOptions{FIELD(lr),           FIELD(alpha),    FIELD(eps),
                              FIELD(weight_decay), FIELD(momentum), FIELD(centered)};
constexpr std::tuple kState{FIELD(step), FIELD(square_avg), FIELD(momentum_buffer),
                            FIELD(grad_avg)};

void update(const Tensor& parameter, RMSpropParamState& state, const RMSpropOptions& options) {
  ++state.step();
  const double alpha = options.alpha();
  const Tensor grad = core::widened(grad_with_decay(parameter, options.weight_decay()));
  Tensor spread =
      or_zeros(parameter, state.square_avg()).mul_(alpha).add_(grad * (1 - alpha) * grad);
  if (options.centered()) {
    const Tensor& mean = or_zeros(parameter, state.grad_avg()).mul_(alpha).add_(grad * (1 - alpha));
    spread = spread - mean * mean;
  }
  Tensor direction = grad / (spread.sqrt() + options.eps());
  if (options.momentum() > 0) {
    direction =
        or_zeros(parameter, state.momentum_buffer()).mul_(options.momentum()).add_(direction);
  }
  parameter.sub_(direction * options.lr());
}

}  // namespace

DEFINE_OPTIONS(RMSpropOptions, kOptions, RMSpropOptions())
DEFINE_STATE(RMSpropParamState, kState)
DEFINE_SAVE_AND_LOAD(RMSprop)

void RMSpropOptions::check() const {
  check_not_negative("lr", lr());
  check_not_negative("alpha", alpha());
  check_not_negative("eps", eps());
  check_not_negative("weight_decay", weight_decay());
  check_not_negative("momentum", momentum());
}

Tensor RMSprop::step(LossClosure closure) {
  Tensor loss = evaluate(closure);
  TARRY_CALL("RMSprop::step");
  update_all(*this, update);
  return loss;
}

}  // namespace tarry::optim
