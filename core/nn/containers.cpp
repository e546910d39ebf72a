#include <tarry/nn/containers.h>

#include "core/type_name.h"
#include "ir/fail.h"

namespace tarry::nn {

void detail::refuse_child(const Module& parent, size_t index, const std::type_info& wanted) {
  const auto children = parent.children();
  if (index >= children.size()) {
    fail(parent.name(), "index {} is out of range for {} modules", index, children.size());
  }
  fail(parent.name(), "module {} is a {}, not a {}", index, children[index]->name(),
       type_name(wanted));
}

std::any SequentialImpl::run(AnyModule::Arguments arguments) const {
  if (is_empty()) fail("Sequential", "forward() needs at least one module");
  const void* call_site = __builtin_return_address(0);
  for (const AnyModule& module : *this) {
    arguments = AnyModule::pack(module.run_from(call_site, std::move(arguments)));
  }
  return std::move(arguments.front());
}

}  // namespace tarry::nn
