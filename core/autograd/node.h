// The graph that backward() walks. Edges lead from a result to its operands, so always to an older
// node, and never change.
#pragma once

#include <tarry/autograd.h>

#include <mutex>
#include <span>

#include "core/record/call.h"
#include "core/tensor/impl.h"

namespace tarry::core {

// What GradMode reads and writes.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local bool grad_enabled;

// One visit to a node.
struct Step {
  const std::shared_ptr<Node>& node;
  TensorList gradients;          // Of its outputs. Undefined is zero, and at least one is defined.
  std::span<const bool> wanted;  // For each input, whether this pass needs its gradient.
  std::span<Tensor> results;
};

struct Sharding;

class Node : public autograd::Node {
 public:
  struct Hook {
    unsigned id = 0;
    uint32_t output = 0;
    std::shared_ptr<std::function<Tensor(const Tensor&)>> function;
    std::shared_ptr<const Sharding> sharding;  // In which it sees the gradient, unless on a leaf.
  };

  // The grad() of a tensor that retains its gradient.
  struct Retained {
    uint32_t output = 0;
    std::weak_ptr<Leaf> holder;
  };

  // Its name() if the user's call was `call`, for the ops whose name depends on their arguments.
  struct Label {
    const char* call = nullptr;
    const char* name = nullptr;
  };

  explicit Node(Edges inputs, uint32_t output_count = 1);
  ~Node() override;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  std::string name() const override { return name_for_overload(0); }
  autograd::edge_list next_edges() const override;

  // Sets the wanted results, or leaves them undefined for zero.
  virtual void apply(const Step& step) = 0;
  // Lets go of saved tensors.
  virtual void release() {}

  // That of the next node to be made.
  static uint64_t next_sequence();

  // An attentive node is applied even if it gets no gradient, and hears of three more things: a new
  // node that uses it, gradients from one, and its turn in a pass that does not need it.
  bool is_attentive() const { return is_attentive_; }
  virtual void on_new_user(uint32_t /*output*/, const Node& /*user*/) {}
  virtual void on_gradient(const Node& /*user*/) {}
  virtual void on_skip() {}

  ArrayRef<Edge> inputs() const { return {inputs_.data(), inputs_.size()}; }
  uint32_t output_count() const { return output_count_; }
  uint64_t sequence() const { return sequence_; }
  Call call() const { return call_; }

  Label label;
  std::vector<Hook> hooks;
  std::vector<Retained> retained;

 protected:
  // LibTorch numbers the overloads of an op.
  std::string name_for_overload(int number) const;
  void set_output_count(uint32_t count) { output_count_ = count; }
  void become_attentive() { is_attentive_ = true; }

 private:
  void hand_over_inputs(RecycledVector<std::shared_ptr<Node>>& doomed);

  Edges inputs_;
  uint32_t output_count_;
  bool is_attentive_ = false;
  uint64_t sequence_;
  Call call_ = current_call;
};

// The end of every path. It holds a tensor's grad() and not the tensor, so a graph keeps no leaf's
// data alive unless a gradient needs it.
class Leaf final : public Node {
 public:
  Leaf() : Node({}) {}

  std::string name() const override { return "torch::autograd::AccumulateGrad"; }
  void apply(const Step& step) override { accumulate(step.gradients[0]); }
  void accumulate(const Tensor& given);

  Tensor grad;
  std::shared_ptr<const Sharding> sharding;  // That of grad(), which is plain if it is null.

 private:
  std::mutex mutex_;  // Threads that share a parameter may each run a backward pass.
};

}  // namespace tarry::core
