// Gradients, and the switch that says whether ops keep what gradients need.
//
//   tarry::Tensor slope = tarry::autograd::grad({loss}, {x})[0];
//   tarry::NoGradGuard guard;
//   x -= 0.1 * slope;
#pragma once

#include <tarry/tensor.h>

namespace tarry {

// Each thread has its own mode, which starts enabled.
struct GradMode {
  static bool is_enabled();
  static void set_enabled(bool enabled);
};

class AutoGradMode {
 public:
  explicit AutoGradMode(bool enabled) : previous_(GradMode::is_enabled()) {
    GradMode::set_enabled(enabled);
  }
  ~AutoGradMode() { GradMode::set_enabled(previous_); }
  AutoGradMode(const AutoGradMode&) = delete;
  AutoGradMode& operator=(const AutoGradMode&) = delete;

 private:
  bool previous_;
};

struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

namespace autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;

// Adds to grad() of every leaf that `tensors` depend on, or only of the leaves in `inputs`.
// A one-element tensor needs no gradient of its own. `retain_graph` defaults to `create_graph`.
void backward(const variable_list& tensors, const variable_list& grad_tensors = {},
              std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
              const variable_list& inputs = {});

// Returns the gradients of `inputs`, and leaves every grad() as it is.
variable_list grad(const variable_list& outputs, const variable_list& inputs,
                   const variable_list& grad_outputs = {},
                   std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
                   bool allow_unused = false);

}  // namespace autograd
}  // namespace tarry
