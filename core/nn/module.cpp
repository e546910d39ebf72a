#include <tarry/nn/module.h>

#include <tarry/autograd.h>
#include <tarry/nn/any_module.h>

#include <ostream>

#include "core/nn/parameters.h"
#include "core/record/call.h"
#include "core/type_name.h"
#include "ir/fail.h"
#include "ir/type.h"

namespace tarry::nn {
namespace {

std::string join(const std::string& prefix, const std::string& name) {
  return prefix.empty() ? name : prefix + "." + name;
}

// Calls visit(path, module) on every descendant, parents first.
template <typename Visit>
void walk(const Module& module, const std::string& prefix, const Visit& visit) {
  for (const auto& child : module.named_children()) {
    const std::string path = join(prefix, child.key());
    visit(path, child.value());
    walk(*child.value(), path, visit);
  }
}

template <typename Value>
Value& add_member(std::string_view where, const Module& owner,
                  OrderedDict<std::string, Value>& members, std::string name, Value value) {
  if (name.empty() || name.find('.') != std::string::npos) {
    fail(where, "the name '{}' must not be empty or contain a dot", name);
  }
  if (members.contains(name)) fail(where, "'{}' is already defined in {}", name, owner.name());
  return members.insert(std::move(name), std::move(value));
}

void check_parameter_dtype(ScalarType dtype) {
  if (!isFloatingType(dtype)) {
    fail("Module::to", "{} is not a floating-point dtype", ir::name_of(dtype));
  }
}

void convert(const Tensor& tensor, TensorOptions options) {
  if (!tensor.defined()) return;
  if (!tensor.is_floating_point()) options = options.dtype(std::nullopt);
  tensor.set_data(tensor.to(options));
  if (tensor.grad().defined()) tensor.grad().set_data(tensor.grad().to(options));
}

void print_tree(std::ostream& out, const Module& module, const std::string& indent) {
  module.pretty_print(out);
  const auto children = module.named_children();
  if (children.is_empty()) return;
  out << "(\n";
  for (const auto& child : children) {
    out << indent << "  (" << child.key() << "): ";
    print_tree(out, *child.value(), indent + "  ");
    out << '\n';
  }
  out << indent << ')';
}

}  // namespace

Module::Module() = default;
Module::Module(std::string name) : name_(std::move(name)) {}
Module::Module(const Module& other) = default;
Module::Module(Module&& other) noexcept = default;
Module& Module::operator=(const Module& other) = default;
Module& Module::operator=(Module&& other) noexcept = default;
Module::~Module() = default;

std::string Module::name() const {
  if (!name_.empty()) return name_;
  constexpr std::string_view kOurs = "tarry::";
  const std::string type = type_name(typeid(*this));
  return type.starts_with(kOurs) ? "torch::" + type.substr(kOurs.size()) : type;
}

void Module::pretty_print(std::ostream& out) const { out << name(); }

std::ostream& operator<<(std::ostream& out, const Module& module) {
  print_tree(out, module, "");
  return out;
}

std::shared_ptr<Module> Module::clone(const std::optional<Device>& /*device*/) const {
  fail("clone", "{0} cannot be cloned; derive it from Cloneable<{0}>", name());
}

std::vector<DefaultArgument> Module::forward_defaults() const { return {}; }

Module::Tensors Module::collect(Tensors Module::*kind, bool recurse) const {
  Tensors found;
  const auto take = [&](const std::string& path, const auto& module) {
    for (const auto& item : (*module).*kind) {
      if (item->defined()) found.insert(join(path, item.key()), item.value());
    }
  };
  take("", this);
  if (recurse) walk(*this, "", take);
  return found;
}

Module::Tensors Module::named_parameters(bool recurse) const {
  return collect(&Module::parameters_, recurse);
}

Module::Tensors Module::named_buffers(bool recurse) const {
  return collect(&Module::buffers_, recurse);
}

// Training loops ask on every step, so this spells out no names.
void Module::list(Tensors Module::*kind, bool recurse, std::vector<Tensor>& found) const {
  for (const auto& item : this->*kind) {
    if (item->defined()) found.push_back(item.value());
  }
  if (!recurse) return;
  for (const auto& child : children_) child.value()->list(kind, recurse, found);
}

std::vector<Tensor> Module::parameters(bool recurse) const {
  std::vector<Tensor> found;
  list(&Module::parameters_, recurse, found);
  return found;
}

std::vector<Tensor> Module::buffers(bool recurse) const {
  std::vector<Tensor> found;
  list(&Module::buffers_, recurse, found);
  return found;
}

OrderedDict<std::string, std::shared_ptr<Module>> Module::named_modules(const std::string& prefix,
                                                                        bool include_self) const {
  OrderedDict<std::string, std::shared_ptr<Module>> found;
  if (include_self) {
    const auto self = std::const_pointer_cast<Module>(weak_from_this().lock());
    if (self == nullptr) {
      fail("modules", "this {} is in no holder or shared_ptr; pass include_self = false", name());
    }
    found.insert(prefix, self);
  }
  walk(*this, prefix, [&](const auto& path, const auto& module) { found.insert(path, module); });
  return found;
}

std::vector<std::shared_ptr<Module>> Module::modules(bool include_self) const {
  return named_modules("", include_self).values();
}

void Module::apply(const std::function<void(Module&)>& function) {
  function(*this);
  for (const auto& module : modules(/*include_self=*/false)) function(*module);
}

void Module::apply(const std::function<void(const Module&)>& function) const {
  function(*this);
  for (const auto& module : modules(/*include_self=*/false)) function(*module);
}

void Module::apply(const std::function<void(const std::shared_ptr<Module>&)>& function) const {
  for (const auto& module : modules()) function(module);
}

void Module::apply(const std::function<void(const std::string&, Module&)>& function,
                   const std::string& prefix) {
  function(prefix, *this);
  walk(*this, prefix, [&](const auto& path, const auto& module) { function(path, *module); });
}

void Module::apply(const std::function<void(const std::string&, const Module&)>& function,
                   const std::string& prefix) const {
  function(prefix, *this);
  walk(*this, prefix, [&](const auto& path, const auto& module) { function(path, *module); });
}

void Module::apply(
    const std::function<void(const std::string&, const std::shared_ptr<Module>&)>& function,
    const std::string& prefix) const {
  for (const auto& item : named_modules(prefix)) function(item.key(), item.value());
}

void Module::train(bool on) {
  training_ = on;
  for (const auto& child : children_) child.value()->train(on);
}

void Module::to(Device device, ScalarType dtype, bool non_blocking) {
  check_parameter_dtype(dtype);
  for (const auto& child : children_) child.value()->to(device, dtype, non_blocking);
  TARRY_CALL("Module::to");
  convert_own(TensorOptions(device).dtype(dtype));
}

void Module::to(Device device, bool non_blocking) {
  for (const auto& child : children_) child.value()->to(device, non_blocking);
  TARRY_CALL("Module::to");
  convert_own(device);
}

void Module::to(ScalarType dtype, bool non_blocking) {
  check_parameter_dtype(dtype);
  for (const auto& child : children_) child.value()->to(dtype, non_blocking);
  TARRY_CALL("Module::to");
  convert_own(dtype);
}

void Module::convert_own(TensorOptions options) {
  const NoGradGuard no_grad;
  for (const auto& parameter : parameters_) convert(*parameter, options);
  for (const auto& buffer : buffers_) convert(*buffer, options);
}

void Module::zero_grad(bool set_to_none) {
  for (const auto& child : children_) child.value()->zero_grad(set_to_none);
  TARRY_CALL("zero_grad");
  for (auto& parameter : parameters_) zero_grad_of(*parameter, set_to_none);
}

Tensor& Module::register_parameter(std::string name, Tensor tensor, bool requires_grad) {
  TARRY_CALL("register_parameter");
  if (tensor.defined()) tensor.set_requires_grad(requires_grad);
  return add_member("register_parameter", *this, parameters_, std::move(name), std::move(tensor));
}

Tensor& Module::register_buffer(std::string name, Tensor tensor) {
  return add_member("register_buffer", *this, buffers_, std::move(name), std::move(tensor));
}

void Module::add_child(const std::string& name, std::shared_ptr<Module> child) {
  if (child == nullptr) fail("register_module", "the module '{}' is null", name);
  name_paths(name, *add_member("register_module", *this, children_, name, std::move(child)));
}

void Module::replace_child(const std::string& name, std::shared_ptr<Module> child) {
  if (child == nullptr) fail("replace_module", "the module '{}' is null", name);
  if (!children_.contains(name)) fail("replace_module", "{} has no '{}'", this->name(), name);
  name_paths(name, *child);
  children_[name] = std::move(child);
}

void Module::unregister_module(const std::string& name) {
  if (!children_.contains(name)) fail("unregister_module", "{} has no '{}'", this->name(), name);
  children_.erase(name);
}

}  // namespace tarry::nn
