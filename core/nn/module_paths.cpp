// The paths by which dumps name modules.
#include <tarry/nn/module.h>

#include <mutex>
#include <set>

#include "core/record/call.h"

namespace tarry::nn {
namespace {

// Nodes outlive the modules that recorded them, so a path lasts as long as the process.
const char* lasting(std::string path) {
  static std::mutex mutex;
  static auto* const paths = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return paths->insert(std::move(path)).first->c_str();
}

}  // namespace

// A model is built from its leaves up, so each registration renames all that lies below.
void Module::name_paths(const std::string& name, Module& child) {
  std::set<const Module*> named{this};
  const auto visit = [&](const auto& self, const Module& parent, const std::string& key,
                         Module& module) -> void {
    if (!named.insert(&module).second) return;
    module.path_ = lasting(parent.path_ != nullptr ? parent.path_ + ('.' + key) : key);
    for (const auto& item : module.children_) self(self, module, item.key(), *item.value());
  };
  visit(visit, *this, name, child);
}

detail::ModuleScope::ModuleScope(const void* /*not_a_module*/) : outer_(core::current_module) {}

detail::ModuleScope::ModuleScope(const Module* module) : outer_(core::current_module) {
  if (module->path_ != nullptr) core::current_module = module->path_;
}

detail::ModuleScope::~ModuleScope() { core::current_module = outer_; }

}  // namespace tarry::nn
