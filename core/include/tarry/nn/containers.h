// Modules that hold a list of others, registered under the names "0", "1" and so on.
//
//   nn::Sequential mlp(nn::Linear(4, 16), nn::Functional(tarry::relu), nn::Linear(16, 1));
//   nn::Sequential named({{"fc", nn::Linear(4, 16)}, {"activation", nn::GELU()}});
//   tarry::Tensor y = mlp(x);
//
//   nn::ModuleList heads(nn::Linear(4, 2), nn::Linear(4, 3));
//   for (const auto& head : *heads) outputs.push_back(head->as<nn::Linear>()->forward(x));
#pragma once

#include <tarry/nn/any_module.h>
#include <tarry/nn/cloneable.h>

namespace tarry::nn {
namespace detail {

// A module that is given its members, and so has none to make in reset().
class Container : public CloneableModule {
 public:
  void reset() override {}
  void pretty_print(std::ostream& out) const override;

 protected:
  explicit Container(const char* kind) : kind_(kind) {}

  void check_index(size_t index, size_t count) const;

 private:
  const char* kind_;
};

// What the two lists share. An Item is a pointer to a module, or an AnyModule.
template <typename Item>
class ModuleSequence : public Container {
 public:
  using Iterator = typename std::vector<Item>::iterator;
  using ConstIterator = typename std::vector<Item>::const_iterator;

  size_t size() const { return items_.size(); }
  bool is_empty() const { return items_.empty(); }
  Iterator begin() { return items_.begin(); }
  Iterator end() { return items_.end(); }
  ConstIterator begin() const { return items_.begin(); }
  ConstIterator end() const { return items_.end(); }

  // These throw if the index is past the end, and at() also if the module there is not a T.
  std::shared_ptr<Module> operator[](size_t index) const {
    check_index(index, size());
    return module_of(items_[index]);
  }
  template <typename T>
  T& at(size_t index) const {
    return *checked_cast<T>((*this)[index]);
  }

 protected:
  using Container::Container;

  std::vector<Item> items_;

 private:
  static const auto& module_of(const std::shared_ptr<Module>& item) { return item; }
  static const auto& module_of(const AnyModule& item) { return item.ptr(); }
};

}  // namespace detail

// Feeds its arguments to the first module, and each module's result to the next.
class SequentialImpl : public Cloneable<SequentialImpl, detail::ModuleSequence<AnyModule>> {
 public:
  SequentialImpl();
  explicit SequentialImpl(std::initializer_list<NamedAnyModule> modules);
  explicit SequentialImpl(const OrderedDict<std::string, AnyModule>& modules);
  template <typename... Modules>
  explicit SequentialImpl(Modules... modules) : SequentialImpl() {
    (push_back(std::move(modules)), ...);
  }

  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;

  // These take whatever an AnyModule can be made from.
  template <typename M>
  void push_back(M module) {
    push_back(std::to_string(size()), std::move(module));
  }
  template <typename M>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): modules other than holders are moved.
  void push_back(const std::string& name, M module) {
    push_back(name, AnyModule(std::move(module)));
  }
  void push_back(const std::string& name, AnyModule module);
  template <typename Modules>
  void extend(const Modules& modules) {
    for (const auto& module : modules) push_back(module);
  }

  // It throws if the module is not a T.
  template <typename T = Module>
  std::shared_ptr<T> ptr(size_t index) const {
    return detail::checked_cast<T>((*this)[index]);
  }

  template <typename Result = Tensor, typename... Args>
  [[gnu::always_inline]] Result forward(Args&&... arguments) {
    return run(AnyModule::pack(std::forward<Args>(arguments)...)).template get<Result>();
  }

 private:
  AnyValue run(AnyModule::Arguments arguments) const;

  std::vector<std::string> names_;
};

class Sequential : public ModuleHolder<SequentialImpl> {
 public:
  using ModuleHolder::ModuleHolder;

  Sequential() = default;
  Sequential(std::initializer_list<NamedAnyModule> modules);
};

// Only registers its modules: calling them is up to its owner.
class ModuleListImpl
    : public Cloneable<ModuleListImpl, detail::ModuleSequence<std::shared_ptr<Module>>> {
 public:
  ModuleListImpl();
  template <typename... Modules>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): modules other than holders are moved.
  explicit ModuleListImpl(Modules... modules) : ModuleListImpl() {
    (push_back(std::move(modules)), ...);
  }

  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;

  // The modules from `index` on move up, and are renamed.
  void insert(size_t index, std::shared_ptr<Module> module);
  template <typename T>
  void insert(size_t index, const ModuleHolder<T>& module) {
    insert(index, module.ptr());
  }
  template <typename T, detail::IfModule<T> = 0>
  void insert(size_t index, T module) {
    insert(index, std::make_shared<T>(std::move(module)));
  }
  template <typename M>
  void push_back(M&& module) {
    insert(size(), std::forward<M>(module));
  }
  template <typename Modules>
  void extend(const Modules& modules) {
    for (const auto& module : modules) push_back(module);
  }

  // Null if the module is not a T.
  template <typename T = Module>
  std::shared_ptr<T> ptr(size_t index) const {
    return std::dynamic_pointer_cast<T>((*this)[index]);
  }
};
TARRY_MODULE(ModuleList);

// A function as a module. Any further arguments are passed to it after the input.
class FunctionalImpl : public Cloneable<FunctionalImpl> {
 public:
  using Function = std::function<Tensor(Tensor)>;

  explicit FunctionalImpl(Function function);
  template <typename Callable, typename First, typename... Rest>
  FunctionalImpl(Callable function, First first, Rest... rest)
      : FunctionalImpl([=](Tensor input) mutable { return function(input, first, rest...); }) {}

  void reset() override {}
  void pretty_print(std::ostream& out) const override;
  bool is_serializable() const override { return false; }
  Tensor forward(Tensor input) { return function_(std::move(input)); }
  Tensor operator()(Tensor input) { return forward(std::move(input)); }

 private:
  Function function_;
};
TARRY_MODULE(Functional);

}  // namespace tarry::nn
