// An op whose gradient the user writes. Its forward runs with gradients off. Its backward returns a
// gradient for each argument of apply(), undefined for those that are not tensors.
//
//   struct Reverse : tarry::autograd::Function<Reverse> {
//     static Tensor forward(AutogradContext*, const Tensor& x) { return x; }
//     static variable_list backward(AutogradContext*, variable_list g) { return {-g[0]}; }
//   };
//   Tensor y = Reverse::apply(x);
#pragma once

#include <typeinfo>
#include <unordered_map>

#include <tarry/autograd.h>
#include <tarry/ivalue.h>

namespace tarry {
namespace core {
class FunctionNode;
}

namespace autograd {

// What a Function's forward leaves for its backward.
class AutogradContext {
 public:
  AutogradContext(const AutogradContext&) = delete;
  AutogradContext& operator=(const AutogradContext&) = delete;

  // For forward.
  void save_for_backward(variable_list tensors) { to_save_ = std::move(tensors); }
  // The arguments that it changed in place. It must return them.
  void mark_dirty(variable_list inputs) { dirty_ = std::move(inputs); }
  void mark_non_differentiable(variable_list outputs) { constant_ = std::move(outputs); }
  // Whether backward gets zeros, and not an undefined tensor, for an output that was not used.
  void set_materialize_grads(bool materialize) { materialize_grads_ = materialize; }

  // For backward. Throws if one has been changed in place, or freed by an earlier pass.
  variable_list get_saved_variables() const;
  Tensor get_saved_variable(size_t index) const;  // Not in LibTorch.
  // `index` counts only the arguments that are tensors.
  bool needs_input_grad(size_t index) const;

  // For anything but the inputs and outputs.
  std::unordered_map<std::string, IValue> saved_data;

 private:
  friend class core::FunctionNode;
  explicit AutogradContext(core::FunctionNode& node) : node_(node) {}

  core::FunctionNode& node_;
  variable_list to_save_;
  variable_list dirty_;
  variable_list constant_;
  bool materialize_grads_ = true;
};

}  // namespace autograd

namespace detail {

// One application of a Function, without its types.
struct FunctionCall {
  void add(const Tensor& tensor) { arguments.emplace_back(tensor); }
  void add(const std::optional<Tensor>& tensor) {
    arguments.push_back(tensor && tensor->defined() ? tensor : std::nullopt);
  }
  // Only a TensorList counts as its elements. As in LibTorch, a std::vector is not a tensor.
  void add(TensorList tensors) {
    arguments.insert(arguments.end(), tensors.begin(), tensors.end());
  }
  template <typename Other>
  void add(const Other& /*not_a_tensor*/) {
    arguments.emplace_back();
  }

  std::vector<Tensor> run() const;

  const std::type_info* type;
  std::function<std::vector<Tensor>(autograd::AutogradContext*)> forward;
  std::function<std::vector<Tensor>(autograd::AutogradContext*, std::vector<Tensor>)> backward;
  std::vector<std::optional<Tensor>> arguments = {};
};

}  // namespace detail

namespace autograd {

template <typename Derived>
struct Function {
  // Returns what forward does: a Tensor or a variable_list.
  template <typename... Arguments>
  [[gnu::always_inline]] static auto apply(Arguments&&... arguments) {
    using Result = decltype(Derived::forward(nullptr, std::forward<Arguments>(arguments)...));
    const auto forward = [&](AutogradContext* context) {
      return variable_list{Derived::forward(context, std::forward<Arguments>(arguments)...)};
    };
    const auto backward = [](AutogradContext* context, variable_list gradients) {
      // NOLINTNEXTLINE(performance-unnecessary-value-param): backward may take a reference.
      return Derived::backward(context, gradients);
    };
    detail::FunctionCall call{&typeid(Derived), forward, backward};
    (call.add(arguments), ...);
    if constexpr (std::is_same_v<std::decay_t<Result>, Tensor>) {
      return call.run().front();
    } else {
      return call.run();
    }
  }
};

}  // namespace autograd
}  // namespace tarry
