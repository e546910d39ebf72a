// Holds any module, and calls its forward() with arguments whose types are checked at run time.
//
//   tarry::nn::AnyModule module(tarry::nn::Linear(4, 2));
//   tarry::Tensor y = module.forward(x);
#pragma once

#include <tarry/nn/any_value.h>
#include <tarry/nn/module.h>

namespace tarry::nn {
namespace detail {

[[noreturn]] void refuse_module(const Module& module, const std::type_info& wanted);

template <typename T>
std::shared_ptr<T> checked_cast(const std::shared_ptr<Module>& module) {
  std::shared_ptr<T> cast = std::dynamic_pointer_cast<T>(module);
  if (cast == nullptr) refuse_module(*module, typeid(T));
  return cast;
}

template <typename T>
using IfModule = std::enable_if_t<std::is_base_of_v<Module, T>, int>;

}  // namespace detail

class AnyModule {
 public:
  using Arguments = std::vector<AnyValue>;

  AnyModule() = default;
  // T must have exactly one forward(), which is not a template and returns a value.
  template <typename T>
  explicit AnyModule(std::shared_ptr<T> module)
      : module_(std::move(module)), invoke_(invoker<T>(&T::forward)) {}
  template <typename T>
  explicit AnyModule(const ModuleHolder<T>& module) : AnyModule(module.ptr()) {}
  template <typename T, detail::IfModule<T> = 0>
  explicit AnyModule(T module) : AnyModule(std::make_shared<T>(std::move(module))) {}
  template <typename T>
  AnyModule& operator=(std::shared_ptr<T> module) {
    *this = AnyModule(std::move(module));
    return *this;
  }

  bool is_empty() const { return module_ == nullptr; }
  AnyModule clone(std::optional<Device> device = {}) const;

  // These throw if it is empty, or holds a module of another type.
  const std::type_info& type_info() const;
  const std::shared_ptr<Module>& ptr() const;
  template <typename T>
  std::shared_ptr<T> ptr() const {
    return detail::checked_cast<T>(ptr());
  }
  template <typename T, detail::IfModule<T> = 0>
  T& get() const {
    return *ptr<T>();
  }
  template <typename Holder, typename T = typename Holder::ContainedType>
  Holder get() const {
    return Holder(ptr<T>());
  }

  template <typename... Args>
  [[gnu::always_inline]] AnyValue any_forward(Args&&... arguments) const {
    return run(pack(std::forward<Args>(arguments)...));
  }
  template <typename Result = Tensor, typename... Args>
  [[gnu::always_inline]] Result forward(Args&&... arguments) const {
    return any_forward(std::forward<Args>(arguments)...).template get<Result>();
  }

 private:
  friend class SequentialImpl;
  using Invoker = AnyValue (*)(Module&, Arguments&);

  template <typename... Args>
  static Arguments pack(Args&&... arguments) {
    Arguments packed;
    (packed.push_back(AnyValue(std::forward<Args>(arguments))), ...);
    return packed;
  }

  template <typename T, typename... Parameters, size_t... I>
  static AnyValue invoke(Module& module, Arguments& arguments, std::index_sequence<I...>) {
    complete_arguments(module, arguments, {&typeid(Parameters)...});
    return AnyValue(dynamic_cast<T&>(module).forward(
        std::forward<Parameters>(*arguments[I].try_get<std::decay_t<Parameters>>())...));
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

  // Adds the module's defaults, and checks the types.
  static void complete_arguments(const Module& module, Arguments& arguments,
                                 ArrayRef<const std::type_info*> expected);
  AnyValue run(Arguments arguments) const;
  AnyValue run_from(const void* call_site, Arguments arguments) const;

  std::shared_ptr<Module> module_;
  Invoker invoke_ = nullptr;
};

class NamedAnyModule {
 public:
  // Takes whatever an AnyModule can be made from.
  template <typename M, std::enable_if_t<std::is_constructible_v<AnyModule, M>, int> = 0>
  NamedAnyModule(std::string name, M&& module)
      : name_(std::move(name)), module_(std::forward<M>(module)) {}

  const std::string& name() const { return name_; }
  const AnyModule& module() const { return module_; }

 private:
  std::string name_;
  AnyModule module_;
};

}  // namespace tarry::nn
