#include "core/distributed/checkpoint/optimizer_state.h"

#include <charconv>

namespace tarry::core::checkpoint {
namespace {

const std::string kRoot = "optimizer";
const std::string kMark = "tarry.tensor";

// Takes a value that is no list, and its path.
using Mapping = std::function<IValue(const IValue&, const std::string&)>;

IValue mapped(const IValue& value, const std::string& path, const Mapping& map) {
  if (!value.isList()) return map(value, path);
  GenericList list;
  for (const IValue& item : value.toListRef()) {
    list.push_back(mapped(item, fmt::format("{}/{}", path, list.size()), map));
  }
  return list;
}

Archive mapped(const Archive& archive, const std::string& path, const Mapping& map) {
  Archive result;
  for (const auto& entry : archive.entries) {
    const std::string inner = path + '/' + entry.key();
    if (entry->nested) {
      result.set(entry.key(), {{}, std::make_shared<Archive>(mapped(*entry->nested, inner, map))});
    } else {
      result.set(entry.key(), {mapped(entry->value, inner, map)});
    }
  }
  return result;
}

// The built-in optimizers number their parameters from 1.
Tensor parameter_of(std::string_view name, const optim::Optimizer& optimizer) {
  const std::string prefix = kRoot + "/state/";
  size_t number = 0;
  if (name.starts_with(prefix)) {
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  }
  for (const optim::OptimizerParamGroup& group : optimizer.param_groups()) {
    if (number == 0) break;
    if (number <= group.params().size()) return group.params()[number - 1];
    number -= group.params().size();
  }
  return {};
}

}  // namespace

Archive split_optimizer(const optim::Optimizer& optimizer, serialize::StateDict& tensors) {
  serialize::OutputArchive archive;
  optimizer.save(archive);
  return mapped(Archives::contents(archive), kRoot,
                [&](const IValue& value, const std::string& path) -> IValue {
                  if (!value.isTensor()) return value;
                  tensors.insert(path, value.toTensor());
                  return ivalue::Tuple::create(GenericList{kMark, path});
                });
}

std::shared_ptr<Archive> join_optimizer(const Archive& skeleton, const optim::Optimizer& optimizer,
                                        const TensorReader& read) {
  return std::make_shared<Archive>(
      mapped(skeleton, kRoot, [&](const IValue& value, const std::string& /*path*/) -> IValue {
        if (!value.isTuple()) return value;
        const GenericList& pair = value.toTupleRef().elements();
        if (pair.size() != 2 || pair[0] != IValue(kMark)) return value;
        const std::string& name = pair[1].toStringRef();
        return read(name, parameter_of(name, optimizer));
      }));
}

}  // namespace tarry::core::checkpoint
