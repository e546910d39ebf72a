#include <tarry/nn/containers.h>

#include <ostream>

#include "ir/fail.h"

namespace tarry::nn {

void detail::Container::pretty_print(std::ostream& out) const { out << "torch::nn::" << kind_; }

void detail::Container::check_index(size_t index, size_t count) const {
  if (index >= count) fail(kind_, "index {} is out of range for {} members", index, count);
}

SequentialImpl::SequentialImpl() : Cloneable("Sequential") {}

SequentialImpl::SequentialImpl(std::initializer_list<NamedAnyModule> modules) : SequentialImpl() {
  for (const NamedAnyModule& named : modules) push_back(named.name(), named.module());
}

SequentialImpl::SequentialImpl(const OrderedDict<std::string, AnyModule>& modules)
    : SequentialImpl() {
  for (const auto& item : modules) push_back(item.key(), item.value());
}

std::shared_ptr<Module> SequentialImpl::clone(const std::optional<Device>& device) const {
  auto copy = std::make_shared<SequentialImpl>();
  for (size_t i = 0; i < size(); ++i) copy->push_back(names_[i], items_[i].clone(device));
  return copy;
}

void SequentialImpl::push_back(const std::string& name, AnyModule module) {
  register_module(name, module.ptr());
  items_.push_back(std::move(module));
  names_.push_back(name);
}

AnyValue SequentialImpl::run(AnyModule::Arguments arguments) const {
  if (is_empty()) fail("Sequential", "forward() needs at least one module");
  const void* call_site = __builtin_return_address(0);
  for (const AnyModule& module : *this) {
    arguments = AnyModule::pack(module.run_from(call_site, std::move(arguments)));
  }
  return std::move(arguments.front());
}

Sequential::Sequential(std::initializer_list<NamedAnyModule> modules)
    : ModuleHolder(std::make_shared<SequentialImpl>(modules)) {}

ModuleListImpl::ModuleListImpl() : Cloneable("ModuleList") {}

std::shared_ptr<Module> ModuleListImpl::clone(const std::optional<Device>& device) const {
  auto copy = std::make_shared<ModuleListImpl>();
  for (const auto& module : items_) copy->push_back(module->clone(device));
  return copy;
}

void ModuleListImpl::insert(size_t index, std::shared_ptr<Module> module) {
  if (index != size()) check_index(index, size());
  register_module(std::to_string(size()), module);
  items_.insert(items_.begin() + static_cast<ptrdiff_t>(index), std::move(module));
  for (size_t i = index; i < size(); ++i) replace_module(std::to_string(i), items_[i]);
}

FunctionalImpl::FunctionalImpl(Function function) : function_(std::move(function)) {}

void FunctionalImpl::pretty_print(std::ostream& out) const { out << "torch::nn::Functional()"; }

}  // namespace tarry::nn
