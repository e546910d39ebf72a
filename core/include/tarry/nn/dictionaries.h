// Modules that hold parameters, or other modules, for their owner to look up.
//
//   nn::ModuleDict heads;
//   heads->update({{"digits", nn::Linear(64, 10).ptr()}, {"letters", nn::Linear(64, 26).ptr()}});
//   tarry::Tensor y = heads[task]->as<nn::Linear>()->forward(x);
#pragma once

#include <tarry/nn/containers.h>

namespace tarry::nn {

// As in LibTorch, a module that is popped or cleared stays registered as a child.
class ModuleDictImpl : public Cloneable<ModuleDictImpl, detail::Container> {
 public:
  using Modules = OrderedDict<std::string, std::shared_ptr<Module>>;
  using Pairs = std::vector<std::pair<std::string, std::shared_ptr<Module>>>;

  ModuleDictImpl();
  explicit ModuleDictImpl(const Pairs& modules);
  explicit ModuleDictImpl(const Modules& modules);

  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;

  size_t size() const { return modules_.size(); }
  bool empty() const { return modules_.is_empty(); }
  bool contains(const std::string& key) const;
  Modules::ConstIterator begin() const { return modules_.begin(); }
  Modules::ConstIterator end() const { return modules_.end(); }
  std::vector<std::string> keys() const;
  std::vector<std::shared_ptr<Module>> values() const;
  Pairs items() const;

  // These throw if there is no such key, and at() also if its module is not a T.
  std::shared_ptr<Module> operator[](const std::string& key) const;
  template <typename T>
  T& at(const std::string& key) const {
    return *detail::checked_cast<T>((*this)[key]);
  }
  std::shared_ptr<Module> pop(const std::string& key);
  void clear();

  // Adds the modules, in place of any that have their keys.
  void update(const Pairs& modules);
  template <typename Dictionary>
  void update(const Dictionary& modules) {
    for (const auto& item : modules) update(Pairs{item.pair()});
  }

 private:
  Modules modules_;
};
TARRY_MODULE(ModuleDict);

namespace detail {

// Its parameters require grad if they did when they were added.
class ParameterContainer : public Container {
 public:
  using Parameters = OrderedDict<std::string, Tensor>;

  void pretty_print(std::ostream& out) const override;

  size_t size() const { return parameters_.size(); }
  Parameters::Iterator begin() { return parameters_.begin(); }
  Parameters::Iterator end() { return parameters_.end(); }
  Parameters::ConstIterator begin() const { return parameters_.begin(); }
  Parameters::ConstIterator end() const { return parameters_.end(); }

 protected:
  using Container::Container;

  void copy_parameters(const ParameterContainer& source, std::optional<Device> device);
};

}  // namespace detail

class ParameterListImpl : public Cloneable<ParameterListImpl, detail::ParameterContainer> {
 public:
  ParameterListImpl();
  template <typename... Tensors>
  explicit ParameterListImpl(const Tensor& first, const Tensors&... rest) : ParameterListImpl() {
    (append(first), ..., append(rest));
  }

  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;

  bool is_empty() const { return size() == 0; }
  // These throw if the index is past the end.
  Tensor& at(size_t index);
  const Tensor& at(size_t index) const;
  Tensor& operator[](size_t index) { return at(index); }
  const Tensor& operator[](size_t index) const { return at(index); }

  void append(const Tensor& parameter);
  void append(const Parameters::Item& item) { append(item.value()); }
  template <typename Tensors>
  void extend(const Tensors& parameters) {
    for (const auto& parameter : parameters) append(parameter);
  }
};
TARRY_MODULE(ParameterList);

class ParameterDictImpl : public Cloneable<ParameterDictImpl, detail::ParameterContainer> {
 public:
  explicit ParameterDictImpl(const Parameters& parameters = {});

  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;

  bool empty() const { return size() == 0; }
  bool contains(const std::string& key) const;
  std::vector<std::string> keys() const;
  std::vector<Tensor> values() const;

  // These throw if there is no such key.
  Tensor& get(const std::string& key);
  const Tensor& get(const std::string& key) const;
  Tensor& operator[](const std::string& key) { return get(key); }
  const Tensor& operator[](const std::string& key) const { return get(key); }
  Tensor pop(const std::string& key);
  template <typename Dictionary>
  void update(const Dictionary& parameters) {
    for (const auto& item : parameters) get(item.key()) = item.value();
  }

  // It throws if the key is taken.
  Tensor& insert(const std::string& key, const Tensor& parameter);
  void clear();
};
TARRY_MODULE(ParameterDict);

}  // namespace tarry::nn
