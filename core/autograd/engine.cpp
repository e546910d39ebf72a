// The backward pass. It only records ops, as any other code does.
#include <tarry/autograd.h>
#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <atomic>
#include <memory_resource>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/autograd/custom.h"
#include "core/autograd/history.h"
#include "core/autograd/placement.h"
#include "core/record/record.h"
#include "ir/fail.h"

namespace tarry {
namespace core {
namespace {

class Pass;
constinit thread_local Pass* current_pass = nullptr;
std::atomic<uint64_t> passes_begun = 0;

// The gradient with which a pass starts at `root`.
Tensor seed_for(const Tensor& root, const Tensor& given) {
  if (!given.defined()) {
    if (root.numel() == 1) return ones_like(root);
    fail(call_name(), "a tensor of sizes {} needs a gradient: only one element can go without",
         ir::to_string(root.sizes()));
  }
  if (given.sizes() != root.sizes()) {
    fail(call_name(), "the gradient has sizes {}, but its tensor has {}",
         ir::to_string(given.sizes()), ir::to_string(root.sizes()));
  }
  if (given.dim() > 0) check_same_device(array_of(root), array_of(given));
  return given.to(root.options());
}

std::vector<Edge> edges_of(TensorList tensors, std::string_view role) {
  std::vector<Edge> edges;
  for (const Tensor& tensor : tensors) {
    if (!edges.emplace_back(history_of(tensor))) {
      fail(call_name(), "{} {} does not require grad", role, edges.size() - 1);
    }
  }
  return edges;
}

void check_for_nan(const Node& node, size_t operand, const Tensor& gradient) {
  if (!gradient.isnan().any().item<bool>()) return;
  fail(call_name(), "{} gave NaN as the gradient of operand {}; the op was called at {}",
       node.name(), operand, backend::source_line(node.call().site));
}

class Pass {
 public:
  // With no targets, gradients go to the leaves. Otherwise only the targets' are worked out.
  Pass(TensorList roots, TensorList targets, std::optional<bool> retain_graph, bool create_graph)
      : roots_(edges_of(roots, "tensor")),
        targets_(edges_of(targets, "input")),
        retain_graph_(retain_graph.value_or(create_graph)),
        mode_(create_graph),
        outer_(std::exchange(current_pass, this)) {}
  ~Pass() { current_pass = outer_; }
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  void run(TensorList roots, TensorList given) {
    if (!given.empty() && given.size() != roots.size()) {
      fail(call_name(), "got {} tensors, but {} gradients", roots.size(), given.size());
    }
    discover();
    for (size_t i = 0; i < roots.size(); ++i) {
      const Tensor seed = seed_for(roots[i], given.empty() ? Tensor() : given[i]);
      deliver(tasks_[index_.at(roots_[i].node.get())], roots_[i].output, seed);
    }
    begin_backward(roots.empty() ? kCPU : array_of(roots[0]).device());
    for (const size_t index : schedule()) visit(tasks_[index]);
  }

  // Undefined if the roots do not depend on that target.
  Tensor gradient_of(size_t target) const {
    const auto found = index_.find(targets_[target].node.get());
    if (found == index_.end()) return {};
    return gradients_[tasks_[found->second].first_gradient + targets_[target].output];
  }

  Tensor take(const Node& node, uint32_t output) {
    const auto found = index_.find(&node);
    if (found == index_.end()) return {};
    return std::exchange(gradients_[tasks_[found->second].first_gradient + output], {});
  }

  bool runs(const Node& node) const {
    const auto found = index_.find(&node);
    return found != index_.end() && tasks_[found->second].runs;
  }

  void queue(std::function<void()> callback) { callbacks_.push_back(std::move(callback)); }

  void finish() {
    // By position, as a callback may queue another.
    size_t next = 0;
    while (next < callbacks_.size()) std::exchange(callbacks_[next++], nullptr)();
  }

  uint64_t id() const { return id_; }

 private:
  struct Task {
    const std::shared_ptr<Node>* node =
        nullptr;                // Points into an edge, which the roots keep alive.
    size_t first_gradient = 0;  // In gradients_, one for each output.
    size_t first_link = 0;      // In links_, one for each input.
    uint64_t turn = 0;          // The highest goes first.
    bool is_target = false;
    bool runs = false;

    bool is_wanted() const { return is_target || runs; }
  };
  static constexpr size_t kNoTask = SIZE_MAX;

  size_t task_for(const Edge& edge) {
    const auto [entry, is_new] = index_.try_emplace(edge.node.get(), tasks_.size());
    if (is_new) {
      const bool is_leaf = edge.node->inputs().empty();
      tasks_.push_back({.node = &edge.node,
                        .first_gradient = gradients_.size(),
                        .turn = is_leaf ? UINT64_MAX : 2 * edge.node->sequence() + 1});
      gradients_.resize(gradients_.size() + edge.node->output_count());
    }
    return entry->second;
  }

  // Nodes take turns in reverse order of creation, and a leaf comes straight after its last user.
  void discover() {
    for (const Edge& root : roots_) task_for(root);
    for (size_t user = 0; user < tasks_.size(); ++user) {  // NOLINT(modernize-loop-convert): grows.
      tasks_[user].first_link = links_.size();
      for (const Edge& edge : (*tasks_[user].node)->inputs()) {
        links_.push_back(edge ? task_for(edge) : kNoTask);
        if (!edge) continue;
        uint64_t& turn = tasks_[links_.back()].turn;
        turn = std::min(turn, tasks_[user].turn - 1);
      }
    }
  }

  std::span<const size_t> links_of(const Task& task) const {
    return std::span(links_).subspan(task.first_link, (*task.node)->inputs().size());
  }

  bool is_wanted(size_t link) const { return link != kNoTask && tasks_[link].is_wanted(); }

  // The order of the tasks. Only those that lead to a wanted gradient will run.
  std::vector<size_t> schedule() {
    std::vector<size_t> order(tasks_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return tasks_[a].turn > tasks_[b].turn; });
    for (const Edge& target : targets_) {
      const auto found = index_.find(target.node.get());
      if (found != index_.end()) tasks_[found->second].is_target = true;
    }
    for (size_t i = order.size(); i-- > 0;) {
      Task& task = tasks_[order[i]];
      task.runs = targets_.empty();
      for (const size_t link : links_of(task)) task.runs = task.runs || is_wanted(link);
    }
    return order;
  }

  void deliver(const Task& task, uint32_t output, Tensor gradient) {
    Tensor& total = gradients_[task.first_gradient + output];
    total = total.defined() ? total + gradient : std::move(gradient);
  }

  static void run_hooks(const Node& node, std::span<Tensor> gradients) {
    // A copy, as a hook may add or remove one. The functions themselves are shared.
    for (const Node::Hook& hook : std::vector(node.hooks)) {
      Tensor& gradient = gradients[hook.output];
      if (!gradient.defined()) continue;
      const auto* leaf = dynamic_cast<const Leaf*>(&node);  // It may have been placed anew.
      gradient = placed_gradient(gradient, leaf != nullptr ? leaf->sharding : hook.sharding);
      Tensor replacement;
      {
        const CallOverride users_code({});
        replacement = (*hook.function)(gradient);
      }
      if (!replacement.defined()) continue;
      if (array_of(replacement).type() != array_of(gradient).type()) {
        fail(call_name(), "a hook was given {}, but returned {}",
             ir::to_string(array_of(gradient).type()), ir::to_string(array_of(replacement).type()));
      }
      check_same_device(array_of(gradient), array_of(replacement));
      gradient = std::move(replacement);
    }
  }

  static void retain(const Node& node, std::span<const Tensor> gradients) {
    for (const Node::Retained& entry : node.retained) {
      const std::shared_ptr<Leaf> holder = entry.holder.lock();
      if (holder && gradients[entry.output].defined()) holder->accumulate(gradients[entry.output]);
    }
  }

  void visit(const Task& task) {
    Node& node = **task.node;
    const std::span gradients(&gradients_[task.first_gradient], node.output_count());
    if (task.is_wanted() && !node.hooks.empty()) run_hooks(node, gradients);
    if (task.is_wanted()) retain(node, gradients);
    if (task.runs) {
      const auto is_defined = [](const Tensor& gradient) { return gradient.defined(); };
      if (node.is_attentive() || std::ranges::any_of(gradients, is_defined)) apply(task, gradients);
      if (!retain_graph_) node.release();
    } else if (node.is_attentive()) {
      node.on_skip();
    }
    if (task.is_target) return;
    for (Tensor& gradient : gradients) gradient.reset();
  }

  void apply(const Task& task, std::span<const Tensor> gradients) {
    Node& node = **task.node;
    const std::span<const size_t> links = links_of(task);
    const CallOverride forward_call(links.empty() ? current_call : node.call());
    SmallVector<bool, 8> wanted;
    for (const size_t link : links) wanted.push_back(is_wanted(link));
    results_.resize(links.size());
    node.apply({*task.node, {gradients.data(), gradients.size()}, wanted, results_});
    for (size_t i = 0; i < links.size(); ++i) {
      if (!wanted[i] || !results_[i].defined()) continue;
      if (checks_for_nan_) check_for_nan(node, i, results_[i]);
      const Edge& input = node.inputs()[i];
      deliver(tasks_[links[i]], input.output, std::move(results_[i]));
      if (input.node->is_attentive()) input.node->on_gradient(node);
    }
    results_.clear();
  }

  std::vector<Edge> roots_;
  std::vector<Edge> targets_;
  bool retain_graph_;
  const bool checks_for_nan_ =
      autograd::AnomalyMode::is_enabled() && autograd::AnomalyMode::should_check_nan();
  AutoGradMode mode_;
  Pass* outer_;
  uint64_t id_ = ++passes_begun;

  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<const Node*, size_t> index_{&arena_};
  std::vector<Task> tasks_;
  std::vector<size_t> links_;
  std::vector<Tensor> gradients_;
  std::vector<Tensor> results_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace

void queue_callback(std::function<void()> callback) {
  if (current_pass == nullptr) fail("queue_callback", "no backward pass is under way");
  current_pass->queue(std::move(callback));
}

Tensor take_gradient(const Node& node, uint32_t output) {
  return current_pass != nullptr ? current_pass->take(node, output) : Tensor();
}

bool is_needed(const Node& node) { return current_pass != nullptr && current_pass->runs(node); }

uint64_t current_backward_pass() { return current_pass != nullptr ? current_pass->id() : 0; }

}  // namespace core

void autograd::backward(const variable_list& tensors, const variable_list& grad_tensors,
                        std::optional<bool> retain_graph, bool create_graph,
                        const variable_list& inputs) {
  TARRY_CALL("backward");
  core::Pass pass(tensors, inputs, retain_graph, create_graph);
  pass.run(tensors, grad_tensors);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto is_repeat = [&](const Tensor& earlier) { return earlier.is_same(inputs[i]); };
    if (std::any_of(inputs.data(), inputs.data() + i, is_repeat)) continue;
    const Tensor gradient = pass.gradient_of(i);
    if (!gradient.defined() || inputs[i].retains_grad()) continue;
    core::leaf_of(inputs[i]).accumulate(gradient);
  }
  pass.finish();
}

autograd::variable_list autograd::grad(const variable_list& outputs, const variable_list& inputs,
                                       const variable_list& grad_outputs,
                                       std::optional<bool> retain_graph, bool create_graph,
                                       bool allow_unused) {
  TARRY_CALL("grad");
  if (inputs.empty()) fail(core::call_name(), "needs at least one input");
  core::Pass pass(outputs, inputs, retain_graph, create_graph);
  pass.run(outputs, grad_outputs);
  variable_list gradients;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor& gradient = gradients.emplace_back(pass.gradient_of(i));
    if (gradient.defined()) {
      gradient =
          core::placed_gradient(gradient, core::gradient_sharding(core::array_of(inputs[i])));
    } else if (!allow_unused) {
      fail(core::call_name(),
           "the outputs do not depend on input {}; pass allow_unused to permit it", i);
    }
  }
  return gradients;
}

}  // namespace tarry
