// Gradients, and the switch that says whether ops keep what gradients need.
//
//   tarry::Tensor slope = tarry::autograd::grad({loss}, {x})[0];
//   tarry::NoGradGuard guard;
//   x -= 0.1 * slope;
#pragma once

#include <string>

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

// Turns gradients off, or with `false` on. Unlike LibTorch's, the tensors made under it are
// ordinary ones, and may take part in autograd later.
class InferenceMode {
 public:
  explicit InferenceMode(bool enabled = true);
  ~InferenceMode();
  InferenceMode(const InferenceMode&) = delete;
  InferenceMode& operator=(const InferenceMode&) = delete;

  static bool is_enabled();

 private:
  AutoGradMode gradients_;
  bool previous_;
};

namespace autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = variable_list;
using tarry::AutoGradMode;
using tarry::GradMode;

struct Edge {
  bool is_valid() const { return function != nullptr; }

  std::shared_ptr<Node> function;
  uint32_t input_nr = 0;
};
using edge_list = std::vector<Edge>;

// A step of the backward pass, as grad_fn() gives it.
class Node {
 public:
  virtual ~Node() = default;

  // After the call that made it, as in "MulBackward0".
  virtual std::string name() const = 0;
  // Where the gradient of each of the op's operands goes.
  virtual edge_list next_edges() const = 0;
  Edge next_edge(size_t operand) const { return next_edges().at(operand); }
  size_t num_outputs() const { return next_edges().size(); }
};

// While it is on, a backward pass reads every gradient, and throws at the first NaN, naming the
// line of the op that it belongs to. It holds for all threads.
struct AnomalyMode {
  static bool is_enabled();
  static bool should_check_nan();
  static void set_enabled(bool enabled, bool check_nan = true);
};

class DetectAnomalyGuard {
 public:
  explicit DetectAnomalyGuard(bool check_nan = true) { AnomalyMode::set_enabled(true, check_nan); }
  ~DetectAnomalyGuard() { AnomalyMode::set_enabled(was_enabled_, checked_nan_); }
  DetectAnomalyGuard(const DetectAnomalyGuard&) = delete;
  DetectAnomalyGuard& operator=(const DetectAnomalyGuard&) = delete;

 private:
  bool was_enabled_ = AnomalyMode::is_enabled();
  bool checked_nan_ = AnomalyMode::should_check_nan();
};

// Adds to grad() of every leaf that `tensors` depend on, or only of the tensors in `inputs`.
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
