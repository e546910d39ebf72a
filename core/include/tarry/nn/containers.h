// Modules that hold a list of others, registered under the names "0", "1" and so on.
//
//   nn::Sequential mlp(nn::Linear(4, 16), nn::GELU(), nn::Linear(16, 1));
//   tarry::Tensor y = mlp(x);
//
//   nn::ModuleList heads(nn::Linear(4, 2), nn::Linear(4, 3));
//   for (const auto& head : *heads) outputs.push_back(head->as<nn::Linear>()->forward(x));
#pragma once

#include <tarry/nn/any_module.h>
#include <tarry/nn/module.h>

namespace tarry::nn {
namespace detail {

[[noreturn]] void refuse_child(const Module& parent, size_t index, const std::type_info& wanted);

// What the two containers share. An Item is a pointer to a module, or an AnyModule.
template <typename Item>
class ModuleSequence : public Module {
 public:
  size_t size() const { return items_.size(); }
  bool is_empty() const { return items_.empty(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

  // These throw if the index is past the end, or the module there is not a T.
  template <typename T = Module>
  std::shared_ptr<T> ptr(size_t index) const {
    std::shared_ptr<T> module;
    if (index < size()) module = std::dynamic_pointer_cast<T>(module_of(items_[index]));
    if (module == nullptr) refuse_child(*this, index, typeid(T));
    return module;
  }
  template <typename T>
  T& at(size_t index) const {
    return *ptr<T>(index);
  }
  std::shared_ptr<Module> operator[](size_t index) const { return ptr(index); }

 protected:
  void append(const std::string& name, Item item) {
    register_module(name, module_of(item));
    items_.push_back(std::move(item));
  }

 private:
  static const auto& module_of(const std::shared_ptr<Module>& item) { return item; }
  static const auto& module_of(const AnyModule& item) { return item.ptr(); }

  std::vector<Item> items_;
};

}  // namespace detail

// Feeds its arguments to the first module, and each module's result to the next.
class SequentialImpl : public detail::ModuleSequence<AnyModule> {
 public:
  template <typename... Modules>
  explicit SequentialImpl(Modules... modules) {
    (push_back(std::move(modules)), ...);
  }

  // Takes whatever an AnyModule can be made from.
  template <typename M>
  void push_back(M module) {
    push_back(std::to_string(size()), std::move(module));
  }
  template <typename M>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): modules other than holders are moved.
  void push_back(const std::string& name, M module) {
    append(name, AnyModule(std::move(module)));
  }

  template <typename Result = Tensor, typename... Args>
  [[gnu::always_inline]] Result forward(Args&&... arguments) {
    return AnyModule::unpack<Result>(run(AnyModule::pack(std::forward<Args>(arguments)...)));
  }

 private:
  std::any run(AnyModule::Arguments arguments) const;
};
TARRY_MODULE(Sequential);

// Only registers its modules: calling them is up to its owner.
class ModuleListImpl : public detail::ModuleSequence<std::shared_ptr<Module>> {
 public:
  template <typename... Modules>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): modules other than holders are moved.
  explicit ModuleListImpl(Modules... modules) {
    (push_back(std::move(modules)), ...);
  }

  void push_back(std::shared_ptr<Module> module) {
    append(std::to_string(size()), std::move(module));
  }
  template <typename T>
  void push_back(const ModuleHolder<T>& module) {
    push_back(module.ptr());
  }
  template <typename T, std::enable_if_t<std::is_base_of_v<Module, T>, int> = 0>
  void push_back(T module) {
    push_back(std::make_shared<T>(std::move(module)));
  }
};
TARRY_MODULE(ModuleList);

}  // namespace tarry::nn
