// How an op states its gradient: for each operand, a formula and the values that it reads. Only
// those that the needed formulas read are saved.
//
//   {{kB, [](Context& c) { return c.grad() * c.b(); }},
//    {kA, [](Context& c) { return c.grad() * c.a(); }}}
#pragma once

#include <tarry/autograd.h>

#include "core/autograd/history.h"
#include "core/dispatch.h"

namespace tarry::core {

// A set of the forward op's operands and results.
enum Reads : uint8_t {
  kNothing = 0,
  kA = 1,
  kB = 2,
  kC = 4,
  kResult = 8,
  kStatistics = 16,  // The results after the first.
};

// The two ways in which a saved tensor is lost.
[[noreturn]] void fail_freed();
void check_unchanged(const Array& saved, uint64_t version);

// What a formula sees of the forward op.
class Context {
 public:
  // An operand or a result as it was. Without its storage, unless a formula reads it.
  struct Saved {
    Array array = {};
    ScalarType dtype = kFloat32;
    uint64_t version = 0;
    std::optional<Scalar> scalar = {};  // Set instead, for a number.
  };

  Context(const Step& step, ArrayRef<Saved> saved, IntArrayRef attrs)
      : step_(step), saved_(saved), attrs_(attrs) {}

  const Tensor& grad() const { return step_.gradients[0]; }
  IntArrayRef attrs() const { return attrs_; }

  // These need nothing to be saved.
  IntArrayRef sizes(size_t operand) const { return saved_[operand].array.sizes; }
  IntArrayRef strides(size_t operand) const { return saved_[operand].array.strides; }
  ScalarType dtype(size_t operand) const { return saved_[operand].dtype; }

  // These throw if the tensor has been released or written to. They have their histories, so
  // that a formula can itself be differentiated.
  Operand operand(size_t index);
  const Tensor& a() { return restore(0); }
  const Tensor& b() { return restore(1); }
  const Tensor& c() { return restore(2); }
  const Tensor& result(size_t index = 0) { return restore(step_.results.size() + index); }

  // For a kernel that gives several operands' gradients: calls it for the first formula only.
  const Tensor& joint(std::vector<Tensor> (*gradients)(Context&), size_t operand);

 private:
  static constexpr size_t kMaxSaved = 8;

  const Tensor& restore(size_t index);

  const Step& step_;
  ArrayRef<Saved> saved_;
  IntArrayRef attrs_;
  std::array<Tensor, kMaxSaved> restored_;
  std::vector<Tensor> joint_;
};

struct Partial {
  int reads = kNothing;
  Tensor (*formula)(Context&) = nullptr;
};

// Asking for the gradient of an operand that has no formula is an error.
struct Gradient {
  Partial a = {};
  Partial b = {};
  Partial c = {};

  const Partial& operator[](size_t operand) const;
};

// The registry: each primitive that has a gradient, with that gradient.
struct Differentiable {
  const ir::OpDef* op;
  Gradient gradient;
};
ArrayRef<Differentiable> differentiable_primitives();
const Gradient& gradient_of(const ir::OpDef& op);
// Null for a node that track() did not make.
const Gradient* gradient_of(const Node& node);

inline bool any_tracked(Operands operands) {
  if (!grad_enabled) return false;
  for (const Operand& operand : operands) {
    if (operand.is_tensor() && history_of(operand.tensor())) return true;
  }
  return false;
}

// Gives the new tensor results[0] a history, if it is real. `gradient` must outlive the graph.
void track(const Gradient& gradient, Operands operands, IntArrayRef attrs, TensorList results);

// A composite op with a gradient of its own, for where the one that its parts would give is
// unstable, wrong at a kink, or saves too much. `compute` must return a new tensor.
template <typename Compute>
Tensor with_gradient(const Gradient& gradient, Operands operands, Compute compute) {
  if (!any_tracked(operands)) return compute();
  Tensor result;
  {
    const NoGradGuard untracked;
    result = compute();
  }
  track(gradient, operands, {}, result);
  return result;
}

// For ops that are constant wherever they are smooth.
extern const Gradient kZeroGradient;

}  // namespace tarry::core
