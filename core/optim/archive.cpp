// An optimizer's archive is laid out as LibTorch's, so that each reads the other's:
//
//   pytorch_version                  "1.5.0", the version of this layout
//   state: ID: ...                   a parameter's state, if it has one
//   param_groups:
//     param_groups/size
//     param_groups/I:
//       params/size
//       params/J                     the parameter's ID, which may be any number
//       options: ...
#include <tarry/factories.h>
#include <tarry/optim/optimizer.h>
#include <tarry/serialize.h>

#include <utility>

#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry::optim {
namespace {

using serialize::InputArchive;
using serialize::OutputArchive;

constexpr const char* kVersion = "1.5.0";

std::string key_of(std::string_view list, size_t place) {
  return fmt::format("{}/{}", list, place);
}

void write_size(OutputArchive& archive, const std::string& list, size_t size) {
  archive.write(list + "/size", tensor(static_cast<int64_t>(size), kCPU));
}

void expect_size(InputArchive& archive, const std::string& list, size_t size,
                 std::string_view items) {
  Tensor saved;
  archive.read(list + "/size", saved);
  if (const auto count = saved.item<int64_t>(); std::cmp_not_equal(count, size)) {
    fail(core::call_name(), "the archive has {} {}, but the optimizer has {}", count, items, size);
  }
}

template <typename Record>
void write_record(OutputArchive& archive, const std::string& key, const Record& record) {
  OutputArchive nested;
  record.serialize(nested);
  archive.write(key, nested);
}

InputArchive nested_in(InputArchive& archive, const std::string& key) {
  InputArchive nested;
  archive.read(key, nested);
  return nested;
}

void check_version(InputArchive& archive) {
  IValue version;
  if (!archive.try_read("pytorch_version", version) || !version.isString()) {
    fail(core::call_name(), "the archive is not an optimizer's, or is from before LibTorch 1.5");
  }
  if (version.toStringRef() != kVersion) {
    fail(core::call_name(), "the archive's layout has version {}, but only {} is known",
         version.toStringRef(), kVersion);
  }
}

// Adds the states of a group's parameters to `states`.
void read_states(InputArchive& saved_group, InputArchive& saved_states,
                 const std::vector<Tensor>& parameters, const OptimizerParamState& blank,
                 Optimizer::State& states) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    IValue id;
    saved_group.read(key_of("params", i), id);
    InputArchive saved;
    if (!saved_states.try_read(id.toStringRef(), saved)) continue;
    std::unique_ptr<OptimizerParamState> state = blank.clone();
    state->serialize(saved);
    state->check(parameters[i], parameters);
    states[parameters[i].unsafeGetTensorImpl()] = std::move(state);
  }
}

}  // namespace

void detail::save(OutputArchive& archive, const Optimizer& optimizer) {
  TARRY_CALL("Optimizer::save");
  OutputArchive states;
  OutputArchive groups;
  write_size(groups, "param_groups", optimizer.param_groups().size());
  size_t count = 0;
  for (size_t i = 0; i < optimizer.param_groups().size(); ++i) {
    const OptimizerParamGroup& group = optimizer.param_groups()[i];
    OutputArchive saved;
    write_size(saved, "params", group.params().size());
    for (size_t j = 0; j < group.params().size(); ++j) {
      const std::string id = std::to_string(++count);
      saved.write(key_of("params", j), IValue(id));
      const auto state = optimizer.state().find(group.params()[j].unsafeGetTensorImpl());
      if (state != optimizer.state().end() && state->second) {
        write_record(states, id, *state->second);
      }
    }
    write_record(saved, "options", group.options());
    groups.write(key_of("param_groups", i), saved);
  }
  archive.write("pytorch_version", IValue(kVersion));
  archive.write("state", states);
  archive.write("param_groups", groups);
}

void detail::load(InputArchive& archive, Optimizer& optimizer, const OptimizerParamState& blank) {
  TARRY_CALL("Optimizer::load");
  check_version(archive);
  InputArchive saved_states = nested_in(archive, "state");
  InputArchive saved_groups = nested_in(archive, "param_groups");
  std::vector<OptimizerParamGroup>& groups = optimizer.param_groups();
  expect_size(saved_groups, "param_groups", groups.size(), "groups");

  Optimizer::State states;
  std::vector<InputArchive> saved_options;
  for (size_t i = 0; i < groups.size(); ++i) {
    InputArchive saved = nested_in(saved_groups, key_of("param_groups", i));
    expect_size(saved, "params", groups[i].params().size(),
                fmt::format("parameters in group {}", i));
    const std::unique_ptr<OptimizerOptions> trial = groups[i].options().clone();
    trial->serialize(saved_options.emplace_back(nested_in(saved, "options")));
    trial->check();
    read_states(saved, saved_states, groups[i].params(), blank, states);
  }

  // Nothing can fail now. The options are read in place, since programs keep references to them.
  for (size_t i = 0; i < groups.size(); ++i) groups[i].options().serialize(saved_options[i]);
  optimizer.state() = std::move(states);
}

OutputArchive& operator<<(OutputArchive& archive, const Optimizer& optimizer) {
  optimizer.save(archive);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, Optimizer& optimizer) {
  optimizer.load(archive);
  return archive;
}

}  // namespace tarry::optim
