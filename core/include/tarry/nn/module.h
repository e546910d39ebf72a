// The base of every model: a tree of modules that own parameters and buffers.
//
//   struct NetImpl : tarry::nn::Module {
//     tarry::nn::Linear head = register_module("head", tarry::nn::Linear(16, 4));
//     tarry::Tensor gain = register_parameter("gain", tarry::ones({4}));
//
//     tarry::Tensor forward(const tarry::Tensor& x) { return head(x) * gain; }
//   };
//   TARRY_MODULE(Net);
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include <tarry/nn/module_holder.h>
#include <tarry/ordered_dict.h>
#include <tarry/tensor.h>

namespace tarry::serialize {
class InputArchive;
class OutputArchive;
}  // namespace tarry::serialize

namespace tarry::nn {

struct DefaultArgument;

struct IncompatibleKeys {
  std::vector<std::string> missing_keys;
  std::vector<std::string> unexpected_keys;
};

class Module : public std::enable_shared_from_this<Module> {
 public:
  Module();
  explicit Module(std::string name);
  Module(const Module& other);
  Module(Module&& other) noexcept;
  Module& operator=(const Module& other);
  Module& operator=(Module&& other) noexcept;
  virtual ~Module();

  // The name of the class, unless the constructor was given another. A built-in one has LibTorch's.
  std::string name() const;
  // Its own line of what operator<< prints. By default, its name.
  virtual void pretty_print(std::ostream& out) const;
  // A deep copy. It throws unless the module is a Cloneable.
  virtual std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const;

  // In the order of registration, a module's own before its children's, under names such as
  // "blocks.0.weight". Undefined tensors are left out; a tied one is listed under each of its
  // names.
  std::vector<Tensor> parameters(bool recurse = true) const;
  OrderedDict<std::string, Tensor> named_parameters(bool recurse = true) const;
  std::vector<Tensor> buffers(bool recurse = true) const;
  OrderedDict<std::string, Tensor> named_buffers(bool recurse = true) const;

  std::vector<std::shared_ptr<Module>> children() const { return children_.values(); }
  OrderedDict<std::string, std::shared_ptr<Module>> named_children() const { return children_; }
  // All descendants, parents first. To include itself, a module must be in a holder or shared_ptr.
  std::vector<std::shared_ptr<Module>> modules(bool include_self = true) const;
  OrderedDict<std::string, std::shared_ptr<Module>> named_modules(const std::string& prefix = "",
                                                                  bool include_self = true) const;
  // These call `function` on this module and then on each descendant.
  void apply(const std::function<void(Module&)>& function);
  void apply(const std::function<void(const Module&)>& function) const;
  void apply(const std::function<void(const std::shared_ptr<Module>&)>& function) const;
  void apply(const std::function<void(const std::string&, Module&)>& function,
             const std::string& prefix = "");
  void apply(const std::function<void(const std::string&, const Module&)>& function,
             const std::string& prefix = "") const;
  void apply(
      const std::function<void(const std::string&, const std::shared_ptr<Module>&)>& function,
      const std::string& prefix = "") const;

  virtual void train(bool on = true);
  void eval() { train(false); }
  virtual bool is_training() const { return training_; }

  // These move parameters, their gradients and buffers, and convert the floating-point ones.
  // Existing handles follow, so optimizers and tied weights go on working.
  virtual void to(Device device, ScalarType dtype, bool non_blocking = false);
  virtual void to(Device device, bool non_blocking = false);
  virtual void to(ScalarType dtype, bool non_blocking = false);
  virtual void zero_grad(bool set_to_none = true);

  // What tarry::save and tarry::load call. They pass over a child that is not serializable.
  virtual void save(serialize::OutputArchive& archive) const;
  virtual void load(serialize::InputArchive& archive);
  virtual bool is_serializable() const { return true; }
  // As in Python: all parameters and buffers, detached, and a copy into them that converts dtypes
  // and devices. If that throws, it has changed nothing. With `strict`, the names must all match.
  OrderedDict<std::string, Tensor> state_dict() const;
  IncompatibleKeys load_state_dict(const OrderedDict<std::string, Tensor>& state,
                                   bool strict = true);

  // This module as a T, or null: `module.as<Linear>()` and `module.as<LinearImpl>()` are the same.
  template <typename T>
  typename T::ContainedType* as() {
    return dynamic_cast<typename T::ContainedType*>(this);
  }
  template <typename T, std::enable_if_t<std::is_base_of_v<Module, T>, int> = 0>
  T* as() {
    return dynamic_cast<T*>(this);
  }
  template <typename T>
  const auto* as() const {
    return const_cast<Module*>(this)->as<T>();
  }

  // A name must be new, not empty, and free of dots. An undefined tensor reserves its name.
  Tensor& register_parameter(std::string name, Tensor tensor, bool requires_grad = true);
  Tensor& register_buffer(std::string name, Tensor tensor);
  template <typename T>
  std::shared_ptr<T> register_module(const std::string& name, std::shared_ptr<T> module) {
    add_child(name, module);
    return module;
  }
  template <typename T>
  std::shared_ptr<T> register_module(const std::string& name, const ModuleHolder<T>& module) {
    return register_module(name, module.ptr());
  }
  // These throw if there is no child of that name.
  template <typename T>
  std::shared_ptr<T> replace_module(const std::string& name, std::shared_ptr<T> module) {
    replace_child(name, module);
    return module;
  }
  template <typename T>
  std::shared_ptr<T> replace_module(const std::string& name, const ModuleHolder<T>& module) {
    return replace_module(name, module.ptr());
  }
  void unregister_module(const std::string& name);

 protected:
  // What TARRY_FORWARD_HAS_DEFAULT_ARGS overrides.
  virtual std::vector<DefaultArgument> forward_defaults() const;

  OrderedDict<std::string, Tensor> parameters_;

 private:
  friend class AnyModule;
  friend class CloneableModule;
  friend class detail::ModuleScope;
  using Tensors = OrderedDict<std::string, Tensor>;

  void add_child(const std::string& name, std::shared_ptr<Module> child);
  void replace_child(const std::string& name, std::shared_ptr<Module> child);
  void name_paths(const std::string& name, Module& child);
  void convert_own(TensorOptions options);
  Tensors collect(Tensors Module::*kind, bool recurse) const;
  void list(Tensors Module::*kind, bool recurse, std::vector<Tensor>& found) const;

  std::string name_;
  const char* path_ = nullptr;  // Such as "blocks.0.up", by its latest registration.
  Tensors buffers_;
  OrderedDict<std::string, std::shared_ptr<Module>> children_;
  bool training_ = true;
};

// The whole tree, one module a line.
std::ostream& operator<<(std::ostream& out, const Module& module);

template <typename T>
std::ostream& operator<<(std::ostream& out, const ModuleHolder<T>& module) {
  return out << *module;
}

}  // namespace tarry::nn
