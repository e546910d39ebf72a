// Modules to and from archives and dictionaries of tensors.
#include <tarry/autograd.h>
#include <tarry/nn/module.h>
#include <tarry/serialize.h>

#include "core/autograd/placement.h"
#include "core/distributed/parameters.h"
#include "core/ops/compose.h"
#include "core/record/record.h"

namespace tarry {

using core::call_name;
using core::describe;
using serialize::InputArchive;
using serialize::OutputArchive;
using serialize::StateDict;

namespace {

// Each of a module's tensors, and the elements that it had.
using Snapshot = std::vector<std::pair<Tensor, Tensor>>;

// A file may tie tensors that the module keeps apart.
void untie_newly_tied(const Snapshot& before) {
  std::map<const void*, const Tensor*> first_elements;  // By loaded storage.
  for (const auto& [tensor, elements] : before) {
    const Tensor* first =
        first_elements.emplace(core::array_of(tensor).storage.get(), &elements).first->second;
    if (!first->is_alias_of(elements)) tensor.set_data(tensor.detach().clone());
  }
}

// A file knows nothing of placements, nor of ties between the pieces that they make.
void spread_as_before(const Snapshot& before) {
  std::map<core::Origin, Tensor> spread;
  for (const auto& [tensor, elements] : before) {
    if (!core::is_distributed(core::array_of(elements)) || tensor.sizes() != elements.sizes())
      continue;
    const auto [first, is_new] = spread.try_emplace(core::origin_of(elements), tensor.detach());
    if (is_new) core::place_like(elements, first->second);
    tensor.set_data(first->second);
  }
}

// Loading points a tensor at new elements and leaves the old ones alone, so undoing it is free.
void all_or_nothing(const nn::Module& module, const std::function<void()>& load) {
  Snapshot before;
  for (const auto& tensors : {module.parameters(), module.buffers()}) {
    for (const Tensor& tensor : tensors) before.emplace_back(tensor, tensor.detach());
  }
  try {
    load();
    untie_newly_tied(before);
    spread_as_before(before);
  } catch (...) {
    for (const auto& [tensor, elements] : before) tensor.set_data(elements);
    throw;
  }
}

// A tensor with no elements is a placeholder, and takes any sizes.
void load_member(InputArchive& archive, const std::string& key, const Tensor& member) {
  Tensor saved;
  archive.read(key, saved);
  if (saved.dtype() != member.dtype() || (saved.sizes() != member.sizes() && member.numel() > 0)) {
    fail("load", "{} is {}, but the module's is {}", archive.describe(key), describe(saved),
         describe(member));
  }
  member.set_data(saved);
}

bool has_state(const nn::Module& module) {
  return !module.parameters().empty() || !module.buffers().empty();
}

std::string listed(std::string_view heading, const std::vector<std::string>& items) {
  constexpr size_t kMostShown = 8;
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), kMostShown); ++i) {
    text += i == 0 ? fmt::format("; {}: {}", heading, items[i]) : ", " + items[i];
  }
  if (items.size() > kMostShown) text += fmt::format(" and {} more", items.size() - kMostShown);
  return text;
}

}  // namespace

void nn::Module::save(OutputArchive& archive) const {
  for (const auto& item : named_parameters(false)) archive.write(item.key(), *item);
  for (const auto& item : named_buffers(false)) archive.write(item.key(), *item, true);
  for (const auto& child : children_) {
    if (!child.value()->is_serializable()) continue;
    OutputArchive nested(archive.compilation_unit());
    child.value()->save(nested);
    archive.write(child.key(), nested);
  }
}

void nn::Module::load(InputArchive& archive) {
  all_or_nothing(*this, [&] {
    for (const auto& item : named_parameters(false)) load_member(archive, item.key(), *item);
    for (const auto& item : named_buffers(false)) load_member(archive, item.key(), *item);
    for (const auto& child : children_) {
      Module& module = *child.value();
      if (!module.is_serializable()) continue;
      // Python's files have no trace of a module without tensors.
      InputArchive nested;
      if (has_state(module)) {
        archive.read(child.key(), nested);
      } else if (!archive.try_read(child.key(), nested)) {
        continue;
      }
      module.load(nested);
    }
  });
}

StateDict nn::Module::state_dict() const {
  TARRY_CALL("state_dict");
  StateDict state;
  for (const StateDict& own : {named_parameters(false), named_buffers(false)}) {
    for (const auto& item : own) state.insert(item.key(), item->detach());
  }
  for (const auto& child : children_) {
    for (const auto& item : child.value()->state_dict()) {
      state.insert(child.key() + '.' + item.key(), *item);
    }
  }
  return state;
}

nn::IncompatibleKeys nn::Module::load_state_dict(const StateDict& state, bool strict) {
  TARRY_CALL("load_state_dict");
  const StateDict own = state_dict();
  IncompatibleKeys keys;
  std::vector<std::string> misfits;
  for (const auto& item : own) {
    if (!state.contains(item.key())) keys.missing_keys.push_back(item.key());
  }
  for (const auto& item : state) {
    const Tensor* member = own.find(item.key());
    if (member == nullptr) {
      keys.unexpected_keys.push_back(item.key());
    } else if (member->sizes() != item->sizes()) {
      misfits.push_back(
          fmt::format("{} is {} and not {}", item.key(), describe(*item), describe(*member)));
    }
  }
  std::string problems = listed("wrong sizes", misfits);
  if (strict) {
    problems += listed("missing", keys.missing_keys) + listed("unexpected", keys.unexpected_keys);
  }
  if (!problems.empty()) fail(call_name(), "the tensors do not fit {}{}", name(), problems);

  // Whatever can fail comes before the first write.
  const NoGradGuard no_grad;
  std::vector<std::pair<Tensor, Tensor>> copies;
  for (const auto& item : state) {
    if (const Tensor* member = own.find(item.key())) {
      core::check_writable(core::array_of(*member));
      copies.emplace_back(*member, item->to(member->options(), false, /*copy=*/true));
    }
  }
  for (const auto& [member, value] : copies) member.copy_(value);
  return keys;
}

OutputArchive& serialize::operator<<(OutputArchive& archive,
                                     const std::shared_ptr<nn::Module>& module) {
  if (module == nullptr) fail("save", "the module is null");
  module->save(archive);
  return archive;
}

InputArchive& serialize::operator>>(InputArchive& archive,
                                    const std::shared_ptr<nn::Module>& module) {
  if (module == nullptr) fail("load", "the module is null");
  all_or_nothing(*module, [&] { module->load(archive); });  // An override may fail after the base.
  return archive;
}

}  // namespace tarry
