#include "core/autograd/function.h"

#include <tarry/factories.h>

#include "core/autograd/gradient.h"
#include "core/autograd/placement.h"
#include "core/ops/compose.h"
#include "core/type_name.h"

namespace tarry {
namespace core {
namespace {

using autograd::variable_list;

bool contains(TensorList tensors, const Tensor& tensor) {
  return std::any_of(tensors.begin(), tensors.end(),
                     [&](const Tensor& other) { return other.is_same(tensor); });
}

// All that a gradient has to match. Empty for an undefined tensor.
struct Form {
  DimVector sizes;
  TensorOptions options;
  ShardingPtr sharding;
};

std::optional<Form> form_of(const Tensor& tensor) {
  if (!tensor.defined()) return std::nullopt;
  return Form{DimVector(tensor.sizes()), tensor.options(), gradient_sharding(array_of(tensor))};
}

bool broadcasts_to(IntArrayRef sizes, IntArrayRef target) {
  if (sizes.size() > target.size()) return false;
  return std::equal(sizes.begin(), sizes.end(), target.end() - sizes.size(),
                    [](int64_t from, int64_t to) { return from == 1 || from == to; });
}

}  // namespace

class FunctionNode final : public Node {
 public:
  FunctionNode(const detail::FunctionCall& call, const variable_list& inputs)
      : Node(edges_of(inputs)), type_(call.type), backward_(call.backward) {
    for (const auto& argument : call.arguments) is_tensor_.push_back(argument.has_value());
    for (const Tensor& input : inputs) input_forms_.push_back(form_of(input));
    for (const Edge& edge : this->inputs()) wanted_.push_back(static_cast<bool>(edge));
  }

  static variable_list run(const detail::FunctionCall& call, Call site) {
    variable_list inputs;
    for (const auto& argument : call.arguments) {
      if (argument) inputs.push_back(*argument);
    }
    const Call outer = current_call;
    const CallScope scope(site);
    const auto node = std::make_shared<FunctionNode>(call, inputs);
    variable_list outputs;
    {
      const CallOverride users_code(outer);
      const NoGradGuard untracked;
      outputs = call.forward(&node->context_);
    }
    node->adopt(node, inputs, outputs);
    return outputs;
  }

  std::string name() const override {
    return type_ != nullptr ? "torch::autograd::CppNode<" + title() + ">" : Node::name();
  }

  void apply(const Step& step) override {
    self_ = step.node;
    wanted_.assign(step.wanted.begin(), step.wanted.end());
    variable_list gradients = step.gradients.vec();
    for (size_t i = 0; i < gradients.size(); ++i) {
      const std::optional<Form>& form = output_forms_[i];
      if (!form || (!gradients[i].defined() && !context_.materialize_grads_)) continue;
      if (!gradients[i].defined()) gradients[i] = zeros(form->sizes, form->options);
      gradients[i] = placed_gradient(gradients[i], form->sharding);
    }
    {
      const CallOverride users_code({});
      gradients = backward_(&context_, std::move(gradients));
    }
    distribute(gradients, step);
  }

  void release() override {
    is_released_ = is_released_ || !saved_.empty();
    saved_.clear();
  }

  size_t saved_count() const {
    if (is_released_) fail_freed();
    return saved_.size();
  }

  Tensor restore(size_t index) const {
    if (index >= saved_count()) fail(call_name(), "{} saved no tensor {}", title(), index);
    const Saved& saved = saved_[index];
    if (!saved.array.storage) return {};
    check_unchanged(saved.array, saved.version);
    Tensor tensor = make_tensor(saved.array);
    TensorImpl& impl = impl_of(tensor);
    impl.history = saved.is_output ? Edge{self_.lock(), saved.history.output} : saved.history;
    impl.leaf = std::dynamic_pointer_cast<Leaf>(impl.history.node);
    return tensor;
  }

  bool is_wanted(size_t input) const {
    if (input < wanted_.size()) return wanted_[input];
    fail(call_name(), "there is no tensor argument {}, as {} has {}", input, title(),
         wanted_.size());
  }

 private:
  // An output's history is this node, which must not own itself.
  struct Saved {
    Array array;
    uint64_t version = 0;
    Edge history;
    bool is_output = false;
  };

  std::string title() const { return type_ != nullptr ? type_name(*type_) : call().name; }

  static Edges edges_of(const variable_list& inputs) {
    Edges edges;
    for (const Tensor& input : inputs) {
      edges.push_back(input.defined() && is_tracked(input) ? history_of(input) : Edge());
    }
    return edges;
  }

  // Makes the outputs depend on this node, and takes from the context what forward left there.
  void adopt(const std::shared_ptr<Node>& self, TensorList inputs, variable_list& outputs) {
    const variable_list to_save = std::move(context_.to_save_);
    const variable_list dirty = std::move(context_.dirty_);
    const variable_list constant = std::move(context_.constant_);
    for (const Tensor& tensor : dirty) {
      if (contains(inputs, tensor) && contains(outputs, tensor)) continue;
      fail(call_name(), "{} marked a tensor dirty that is not both an argument and a result",
           title());
    }
    if (std::find(wanted_.begin(), wanted_.end(), true) == wanted_.end()) return;

    self_ = self;
    set_output_count(outputs.size());
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      Tensor& output = outputs[i];
      if (!output_forms_.emplace_back(form_of(output))) continue;
      const bool is_constant = contains(constant, output) || !output.is_floating_point();
      const Edge history = is_constant ? Edge() : Edge{self, i};
      if (contains(dirty, output)) {
        rewrite_history(output, history);
        continue;
      }
      if (contains(inputs, output) || must_keep_history(output)) {
        output = view_of(output, array_of(output), ViewKind::kUntracked);
      }
      impl_of(output).history = history;
    }
    for (const Tensor& tensor : to_save) save(tensor, outputs);
  }

  // One that is older than this call is in use outside it, and a view's follows its base's.
  bool must_keep_history(const Tensor& output) const {
    const Edge& history = history_of(output);
    return history && (history.node->sequence() <= sequence() || output.is_view());
  }

  static void rewrite_history(const Tensor& tensor, Edge history) {
    const Tensor value = frozen(tensor);
    impl_of(value).history = std::move(history);
    overwrite(tensor, value, Source::kComputedFromTarget);
  }

  void save(const Tensor& tensor, TensorList outputs) {
    Saved& saved = saved_.emplace_back();
    if (!tensor.defined()) return;
    saved = {array_of(tensor), version_of(array_of(tensor)), history_of(tensor)};
    for (uint32_t i = 0; saved.history && i < outputs.size(); ++i) {
      if (!outputs[i].is_same(tensor)) continue;
      saved.history = {nullptr, i};
      saved.is_output = true;
    }
  }

  void distribute(variable_list& gradients, const Step& step) const {
    while (gradients.size() > is_tensor_.size() && !gradients.back().defined()) {
      gradients.pop_back();
    }
    if (gradients.size() != is_tensor_.size()) {
      fail(call_name(), "{} took {} arguments, but its backward returned {} gradients", title(),
           is_tensor_.size(), gradients.size());
    }
    for (size_t at = 0, input = 0; at < gradients.size(); input += is_tensor_[at++] ? 1 : 0) {
      if (!gradients[at].defined()) continue;
      if (!is_tensor_[at]) {
        fail(call_name(), "{} returned a gradient for argument {}, which is not a tensor", title(),
             at);
      }
      if (step.wanted[input]) step.results[input] = fitted(gradients[at], *input_forms_[input], at);
    }
  }

  Tensor fitted(const Tensor& gradient, const Form& form, size_t argument) const {
    if (!broadcasts_to(form.sizes, gradient.sizes())) {
      fail(call_name(), "{} returned the gradient {} for argument {}, whose sizes are {}", title(),
           describe(gradient), argument, ir::to_string(form.sizes));
    }
    return sum_to(gradient, form.sizes).to(form.options);
  }

  const std::type_info* type_;
  decltype(detail::FunctionCall::backward) backward_;
  autograd::AutogradContext context_{*this};
  std::weak_ptr<Node> self_;
  std::vector<bool> is_tensor_;  // For each argument.
  std::vector<bool> wanted_;     // For each tensor argument, in the pass under way.
  std::vector<std::optional<Form>> input_forms_;
  std::vector<std::optional<Form>> output_forms_;
  std::vector<Saved> saved_;
  bool is_released_ = false;
};

std::vector<Tensor> apply_function(const detail::FunctionCall& function, Call site) {
  return FunctionNode::run(function, site);
}

}  // namespace core

std::vector<Tensor> detail::FunctionCall::run() const {
  return core::apply_function(*this, {"apply", __builtin_return_address(0)});
}

autograd::variable_list autograd::AutogradContext::get_saved_variables() const {
  TARRY_CALL("get_saved_variables");
  variable_list tensors(node_.saved_count());
  for (size_t i = 0; i < tensors.size(); ++i) tensors[i] = node_.restore(i);
  return tensors;
}

Tensor autograd::AutogradContext::get_saved_variable(size_t index) const {
  TARRY_CALL("get_saved_variable");
  return node_.restore(index);
}

bool autograd::AutogradContext::needs_input_grad(size_t index) const {
  TARRY_CALL("needs_input_grad");
  return node_.is_wanted(index);
}

}  // namespace tarry
