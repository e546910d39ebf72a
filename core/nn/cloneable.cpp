#include <tarry/nn/cloneable.h>

#include <algorithm>

#include "core/nn/parameters.h"
#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry::nn {
namespace {

template <typename Members>
void check_same_names(const Module& module, const Members& original, const Members& copy) {
  const auto is_in_copy = [&](const auto& item) { return copy.contains(item.key()); };
  if (original.size() == copy.size() && std::ranges::all_of(original, is_in_copy)) return;
  fail("clone",
       "reset() of {} registers other parameters, buffers or modules than it has; register all of "
       "them there, and none in the constructor",
       module.name());
}

using Tensors = OrderedDict<std::string, Tensor>;

// The copy's members already hold its tensors, so those are filled and not replaced.
void copy_values(const Tensors& original, const Tensors& copy, std::optional<Device> device) {
  TARRY_CALL("clone");
  for (const auto& item : original) {
    if (item->defined()) copy[item.key()].set_data(detached_copy(*item, device));
  }
}

}  // namespace

std::shared_ptr<Module> CloneableModule::clone(const std::optional<Device>& device) const {
  const std::shared_ptr<CloneableModule> copy = shallow_copy();
  copy->parameters_.clear();
  copy->buffers_.clear();
  copy->children_.clear();
  copy->reset();
  check_same_names(*this, parameters_, copy->parameters_);
  check_same_names(*this, buffers_, copy->buffers_);
  check_same_names(*this, children_, copy->children_);

  copy_values(parameters_, copy->parameters_, device);
  copy_values(buffers_, copy->buffers_, device);
  for (const auto& child : children_) {
    const std::shared_ptr<Module> twin = child.value()->clone(device);
    Module& place = *copy->children_[child.key()];
    auto* cloneable = dynamic_cast<CloneableModule*>(&place);
    if (const Module& source = *twin; cloneable == nullptr || typeid(source) != typeid(place)) {
      fail("clone", "reset() of {} makes '{}' a {}, but it must be a Cloneable {}", name(),
           child.key(), place.name(), source.name());
    }
    cloneable->shallow_assign(*twin);
  }
  return copy;
}

}  // namespace tarry::nn
