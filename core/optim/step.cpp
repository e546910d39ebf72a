#include "core/optim/step.h"

#include <cmath>

namespace tarry::optim {

Tensor evaluate(const Optimizer::LossClosure& closure) {
  const AutoGradMode with_grad(true);
  return closure ? closure() : Tensor();
}

void check_not_negative(const char* option, double value) {
  if (value < 0 || std::isnan(value)) {
    fail(core::call_name(), "{} is {}, but must be at least 0", option, value);
  }
}

}  // namespace tarry::optim
