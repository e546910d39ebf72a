#include <tarry/nn/dictionaries.h>

#include <tarry/print.h>

#include "core/nn/parameters.h"
#include "core/record/call.h"

namespace tarry::nn {

ModuleDictImpl::ModuleDictImpl() : Cloneable("ModuleDict") {}
ModuleDictImpl::ModuleDictImpl(const Pairs& modules) : ModuleDictImpl() { update(modules); }
ModuleDictImpl::ModuleDictImpl(const Modules& modules) : ModuleDictImpl(modules.pairs()) {}

std::shared_ptr<Module> ModuleDictImpl::clone(const std::optional<Device>& device) const {
  Pairs copies = items();
  for (auto& [key, module] : copies) module = module->clone(device);
  return std::make_shared<ModuleDictImpl>(copies);
}

bool ModuleDictImpl::contains(const std::string& key) const { return modules_.contains(key); }
std::vector<std::string> ModuleDictImpl::keys() const { return modules_.keys(); }
std::vector<std::shared_ptr<Module>> ModuleDictImpl::values() const { return modules_.values(); }
ModuleDictImpl::Pairs ModuleDictImpl::items() const { return modules_.pairs(); }
void ModuleDictImpl::clear() { modules_.clear(); }

std::shared_ptr<Module> ModuleDictImpl::operator[](const std::string& key) const {
  return modules_[key];
}

std::shared_ptr<Module> ModuleDictImpl::pop(const std::string& key) {
  std::shared_ptr<Module> module = modules_[key];
  modules_.erase(key);
  return module;
}

void ModuleDictImpl::update(const Pairs& modules) {
  for (const auto& [key, module] : modules) {
    if (contains(key)) {
      modules_[key] = replace_module(key, module);
    } else {
      modules_.insert(key, register_module(key, module));
    }
  }
}

void detail::ParameterContainer::pretty_print(std::ostream& out) const {
  Container::pretty_print(out);
  out << "(\n";
  for (const auto& item : parameters_) {
    out << '(' << item.key() << "): Parameter containing: [" << item->scalar_type() << " of size "
        << item->sizes() << "]\n";
  }
  out << ')';
}

void detail::ParameterContainer::copy_parameters(const ParameterContainer& source,
                                                 std::optional<Device> device) {
  TARRY_CALL("clone");
  for (const auto& item : source) {
    register_parameter(item.key(), detached_copy(*item, device), item->requires_grad());
  }
}

ParameterListImpl::ParameterListImpl() : Cloneable("ParameterList") {}

std::shared_ptr<Module> ParameterListImpl::clone(const std::optional<Device>& device) const {
  auto copy = std::make_shared<ParameterListImpl>();
  copy->copy_parameters(*this, device);
  return copy;
}

Tensor& ParameterListImpl::at(size_t index) { return *parameters_[index]; }
const Tensor& ParameterListImpl::at(size_t index) const { return *parameters_[index]; }

void ParameterListImpl::append(const Tensor& parameter) {
  register_parameter(std::to_string(size()), parameter, parameter.requires_grad());
}

ParameterDictImpl::ParameterDictImpl(const Parameters& parameters) : Cloneable("ParameterDict") {
  parameters_ = parameters;
}

std::shared_ptr<Module> ParameterDictImpl::clone(const std::optional<Device>& device) const {
  auto copy = std::make_shared<ParameterDictImpl>();
  copy->copy_parameters(*this, device);
  return copy;
}

bool ParameterDictImpl::contains(const std::string& key) const { return parameters_.contains(key); }
std::vector<std::string> ParameterDictImpl::keys() const { return parameters_.keys(); }
std::vector<Tensor> ParameterDictImpl::values() const { return parameters_.values(); }
Tensor& ParameterDictImpl::get(const std::string& key) { return parameters_[key]; }
const Tensor& ParameterDictImpl::get(const std::string& key) const { return parameters_[key]; }
void ParameterDictImpl::clear() { parameters_.clear(); }

Tensor ParameterDictImpl::pop(const std::string& key) {
  Tensor parameter = parameters_[key];
  parameters_.erase(key);
  return parameter;
}

Tensor& ParameterDictImpl::insert(const std::string& key, const Tensor& parameter) {
  return register_parameter(key, parameter, parameter.requires_grad());
}

}  // namespace tarry::nn
