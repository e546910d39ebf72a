#include <tarry/optim/optimizer.h>

#include <typeinfo>

#include "core/nn/parameters.h"
#include "core/record/call.h"
#include "core/type_name.h"
#include "ir/fail.h"

namespace tarry::optim {
namespace {

void check_parameters(const std::vector<Tensor>& parameters,
                      const std::vector<OptimizerParamGroup>& earlier_groups) {
  std::unordered_set<const void*> taken;
  for (const OptimizerParamGroup& group : earlier_groups) {
    for (const Tensor& parameter : group.params()) taken.insert(parameter.unsafeGetTensorImpl());
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto refuse = [&](const char* reason) {
      fail(core::call_name(), "parameter {} of group {} {}", i, earlier_groups.size(), reason);
    };
    if (!parameters[i].defined()) refuse("is undefined");
    if (!parameters[i].is_leaf()) refuse("is not a leaf, so it will get no gradient");
    if (taken.contains(parameters[i].unsafeGetTensorImpl())) refuse("is in an earlier group too");
  }
}

[[noreturn]] void fail_to_find(const std::type_info& type, std::string_view function) {
  fail(core::call_name(), "{} has to override {}() for this", type_name(type), function);
}

template <typename Groups>
auto& first_of(Groups& groups) {
  if (groups.empty()) fail("Optimizer", "it has no group of parameters");
  return groups.front();
}

}  // namespace

double OptimizerOptions::get_lr() const { fail_to_find(typeid(*this), "get_lr"); }

void OptimizerOptions::set_lr(double /*lr*/) { fail_to_find(typeid(*this), "set_lr"); }

void OptimizerOptions::serialize(serialize::InputArchive& /*archive*/) {
  fail_to_find(typeid(*this), "serialize");
}

void OptimizerOptions::serialize(serialize::OutputArchive& /*archive*/) const {
  fail_to_find(typeid(*this), "serialize");
}

std::unique_ptr<OptimizerParamState> OptimizerParamState::clone() const {
  fail_to_find(typeid(*this), "clone");
}

void OptimizerParamState::serialize(serialize::InputArchive& /*archive*/) {
  fail_to_find(typeid(*this), "serialize");
}

void OptimizerParamState::serialize(serialize::OutputArchive& /*archive*/) const {
  fail_to_find(typeid(*this), "serialize");
}

OptimizerOptions& OptimizerParamGroup::required_options() const {
  if (!has_options()) fail("OptimizerParamGroup", "it has no options until an optimizer takes it");
  return *options_;
}

Optimizer::Optimizer(const std::vector<OptimizerParamGroup>& param_groups,
                     std::unique_ptr<OptimizerOptions> defaults)
    : defaults_(std::move(defaults)) {
  TARRY_CALL("Optimizer");
  if (defaults_ == nullptr) fail("Optimizer", "the default options are null");
  defaults_->check();
  for (const OptimizerParamGroup& group : param_groups) add_param_group(group);
}

void Optimizer::add_param_group(const OptimizerParamGroup& param_group) {
  TARRY_CALL("add_param_group");
  check_parameters(param_group.params(), param_groups_);
  const OptimizerOptions& base = defaults();
  const OptimizerOptions& given = param_group.has_options() ? param_group.options() : base;
  if (typeid(given) != typeid(base)) {
    fail(core::call_name(), "group {} has {}, but this optimizer takes {}", param_groups_.size(),
         type_name(typeid(given)), type_name(typeid(base)));
  }
  std::unique_ptr<OptimizerOptions> options = given.clone();
  options->inherit(base);
  options->check();
  param_groups_.emplace_back(nn::distinct(param_group.params()), std::move(options));
}

std::vector<Tensor>& Optimizer::parameters() { return first_of(param_groups_).params(); }

const std::vector<Tensor>& Optimizer::parameters() const {
  return first_of(param_groups_).params();
}

void Optimizer::add_parameters(const std::vector<Tensor>& parameters) {
  TARRY_CALL("add_parameters");
  check_parameters(parameters, param_groups_);
  for (const Tensor& parameter : nn::distinct(parameters)) this->parameters().push_back(parameter);
}

size_t Optimizer::size() const {
  size_t count = 0;
  for (const OptimizerParamGroup& group : param_groups_) count += group.params().size();
  return count;
}

void Optimizer::zero_grad(bool set_to_none) {
  TARRY_CALL("zero_grad");
  for (const OptimizerParamGroup& group : param_groups_) {
    for (const Tensor& parameter : group.params()) nn::zero_grad_of(parameter, set_to_none);
  }
}

}  // namespace tarry::optim
