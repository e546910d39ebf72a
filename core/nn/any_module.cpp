#include <tarry/nn/any_module.h>

#include <tarry/nn/layer.h>

#include "core/record/call.h"
#include "core/type_name.h"
#include "ir/fail.h"

namespace tarry::nn {

void detail::refuse_value(const std::type_info& held, const std::type_info& wanted) {
  fail("forward", "the result is of type {0}, not {1}; call forward<{0}>()", type_name(held),
       type_name(wanted));
}

void detail::refuse_module(const Module& module, const std::type_info& wanted) {
  fail(module.name(), "this module is not a {}", type_name(wanted));
}

const std::shared_ptr<Module>& AnyModule::ptr() const {
  if (is_empty()) fail("AnyModule", "it holds no module");
  return module_;
}

const std::type_info& AnyModule::type_info() const {
  const Module& module = *ptr();
  return typeid(module);
}

AnyModule AnyModule::clone(std::optional<Device> device) const {
  AnyModule copy = *this;
  if (is_empty()) return copy;
  const core::CallOverride users_own({});
  copy.module_ = module_->clone(device);
  if (copy.type_info() != type_info()) {
    fail("clone", "the clone of a {0} is a {1}; override clone() in {0}", module_->name(),
         copy.module_->name());
  }
  return copy;
}

void AnyModule::complete_arguments(const Module& module, Arguments& arguments,
                                   ArrayRef<const std::type_info*> expected) {
  const size_t given = arguments.size();
  if (given < expected.size()) {
    for (DefaultArgument& fallback : module.forward_defaults()) {
      if (fallback.position == arguments.size()) arguments.push_back(std::move(fallback.value));
    }
  }
  if (arguments.size() != expected.size()) {
    fail("forward",
         "{} takes {} arguments, but got {}; in a container, only the defaults in "
         "FORWARD_HAS_DEFAULT_ARGS apply",
         module.name(), expected.size(), given);
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (arguments[i].type_info() == *expected[i]) continue;
    fail("forward", "argument {} of {} must be of type {}, but is of type {}", i, module.name(),
         type_name(*expected[i]), type_name(arguments[i].type_info()));
  }
}

AnyValue AnyModule::run(Arguments arguments) const {
  return run_from(__builtin_return_address(0), std::move(arguments));
}

// A built-in layer would take the invoker, which is in a header, for its caller. The user's own
// modules have better lines than `call_site`, so they run outside any call.
AnyValue AnyModule::run_from(const void* call_site, Arguments arguments) const {
  const detail::ModuleScope module_scope(ptr().get());
  if (const auto* layer = dynamic_cast<const BuiltInLayer*>(ptr().get())) {
    const core::CallScope scope({layer->kind(), call_site});
    return invoke_(*module_, arguments);
  }
  const core::CallOverride users_own({});
  return invoke_(*module_, arguments);
}

}  // namespace tarry::nn
