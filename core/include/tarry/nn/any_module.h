// Holds any module, and calls its forward() with arguments whose types are checked at run time.
//
//   tarry::nn::AnyModule module(tarry::nn::Linear(4, 2));
//   tarry::Tensor y = module.forward(x);
#pragma once

#include <any>
#include <typeinfo>
#include <vector>

#include <tarry/nn/module.h>

namespace tarry::nn {

struct DefaultArgument {
  size_t position;
  std::any value;
};

class AnyModule {
 public:
  using Arguments = std::vector<std::any>;

  AnyModule() = default;
  // T must have exactly one forward(), which is not a template and returns a value.
  template <typename T>
  explicit AnyModule(std::shared_ptr<T> module)
      : module_(std::move(module)), invoke_(invoker<T>(&T::forward)) {}
  template <typename T>
  explicit AnyModule(const ModuleHolder<T>& module) : AnyModule(module.ptr()) {}
  template <typename T, std::enable_if_t<std::is_base_of_v<Module, T>, int> = 0>
  explicit AnyModule(T module) : AnyModule(std::make_shared<T>(std::move(module))) {}

  bool is_empty() const { return module_ == nullptr; }
  const std::shared_ptr<Module>& ptr() const;

  template <typename Result = Tensor, typename... Args>
  [[gnu::always_inline]] Result forward(Args&&... arguments) const {
    return unpack<Result>(run(pack(std::forward<Args>(arguments)...)));
  }

 private:
  friend class SequentialImpl;
  using Invoker = std::any (*)(Module&, Arguments&);

  template <typename... Args>
  static Arguments pack(Args&&... arguments) {
    Arguments packed;
    (packed.emplace_back(std::forward<Args>(arguments)), ...);
    return packed;
  }
  template <typename Result>
  static Result unpack(std::any result) {
    check_result(result, typeid(Result));
    return std::any_cast<Result>(std::move(result));
  }

  template <typename T, typename... Parameters, size_t... I>
  static std::any invoke(Module& module, Arguments& arguments, std::index_sequence<I...>) {
    check_arguments(module, arguments, {&typeid(Parameters)...});
    return dynamic_cast<T&>(module).forward(
        std::forward<Parameters>(*std::any_cast<std::decay_t<Parameters>>(&arguments[I]))...);
  }
  template <typename T, typename Result, typename Owner, typename... Parameters>
  static Invoker invoker(Result (Owner::*)(Parameters...)) {
    return [](Module& module, Arguments& arguments) {
      return invoke<T, Parameters...>(module, arguments, std::index_sequence_for<Parameters...>());
    };
  }
  template <typename T, typename Result, typename Owner, typename... Parameters>
  static Invoker invoker(Result (Owner::*)(Parameters...) const) {
    return invoker<T>(static_cast<Result (Owner::*)(Parameters...)>(nullptr));
  }

  static void check_arguments(const Module& module, const Arguments& arguments,
                              ArrayRef<const std::type_info*> expected);
  static void check_result(const std::any& result, const std::type_info& expected);
  std::any run(Arguments arguments) const;
  std::any run_from(const void* call_site, Arguments arguments) const;

  std::shared_ptr<Module> module_;
  Invoker invoke_ = nullptr;
};

}  // namespace tarry::nn
