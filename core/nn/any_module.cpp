#include <tarry/nn/any_module.h>

#include <tarry/nn/layers.h>

#include "core/record/call.h"
#include "core/type_name.h"
#include "ir/fail.h"

namespace tarry::nn {

const std::shared_ptr<Module>& AnyModule::ptr() const {
  if (is_empty()) fail("AnyModule", "it holds no module");
  return module_;
}

void AnyModule::check_arguments(const Module& module, const Arguments& arguments,
                                ArrayRef<const std::type_info*> expected) {
  if (arguments.size() != expected.size()) {
    fail("forward", "{} takes {} arguments, but got {}; defaults do not apply in a container",
         module.name(), expected.size(), arguments.size());
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (arguments[i].type() == *expected[i]) continue;
    fail("forward", "argument {} of {} must be of type {}, but is of type {}", i, module.name(),
         type_name(*expected[i]), type_name(arguments[i].type()));
  }
}

void AnyModule::check_result(const std::any& result, const std::type_info& expected) {
  if (result.type() == expected) return;
  fail("forward", "the result is of type {0}, not {1}; call forward<{0}>()",
       type_name(result.type()), type_name(expected));
}

std::any AnyModule::run(Arguments arguments) const {
  return run_from(__builtin_return_address(0), std::move(arguments));
}

// A built-in layer would take the invoker, which is in a header, for its caller. The user's own
// modules have better lines than `call_site`, so they run outside any call.
std::any AnyModule::run_from(const void* call_site, Arguments arguments) const {
  const auto* layer = dynamic_cast<const Layer*>(ptr().get());
  if (layer == nullptr) return invoke_(*module_, arguments);
  const core::CallScope scope({layer->kind(), call_site});
  return invoke_(*module_, arguments);
}

}  // namespace tarry::nn
