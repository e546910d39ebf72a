#include <map>

#include "core/record/record.h"
#include "core/serialize/contents.h"
#include "core/tensor/impl.h"

namespace tarry::core {
namespace {

using namespace formats;

class Describer {
 public:
  template <typename Contents>
  void write(const Contents& contents, const Output& output) {
    const auto elements_of = [&](const StorageInfo& info) {
      return bytes_of({storages_[std::stoul(info.key)], {info.numel}, {1}});
    };
    write_torch_file(describe(contents, 0), elements_of, output);
  }

 private:
  static void check_depth(int depth) {
    if (depth > kMaxDepth) refuse("it contains itself, or nests more than {} deep", kMaxDepth);
  }

  Value describe(const Archive& archive, int depth) {
    check_depth(depth);
    Object object;
    for (const auto& entry : archive.entries) {
      Value value =
          entry->nested ? describe(*entry->nested, depth + 1) : describe(entry->value, depth + 1);
      object.attributes.push_back({entry.key(), std::move(value), entry->role});
    }
    return {std::move(object)};
  }

  Value describe(const IValue& value, int depth) {
    check_depth(depth);
    if (value.isNone()) return {};
    if (value.isBool()) return {value.toBool()};
    if (value.isInt()) return {value.toInt()};
    if (value.isDouble()) return {value.toDouble()};
    if (value.isString()) return {value.toStringRef()};
    if (value.isDevice()) return {DeviceName{value.toDevice().str()}};
    if (value.isTensor()) return {describe_tensor(value.toTensor())};
    if (value.isList()) return {List{describe_each(value.toListRef(), depth)}};
    if (value.isTuple()) return {Tuple{describe_each(value.toTupleRef().elements(), depth)}};
    Dict dict;
    for (const auto& entry : value.toGenericDict()) {
      dict.items.push_back({describe(entry.key(), depth + 1), describe(entry.value(), depth + 1)});
    }
    return {std::move(dict)};
  }

  std::vector<Value> describe_each(ArrayRef<IValue> values, int depth) {
    std::vector<Value> described;
    described.reserve(values.size());
    for (const IValue& value : values) described.push_back(describe(value, depth + 1));
    return described;
  }

  // As in LibTorch, a view is saved with all of its storage.
  TensorInfo describe_tensor(const Tensor& tensor) {
    if (!tensor.defined()) refuse("one of its tensors is undefined");
    const Array& array = array_of(tensor);
    const auto [key, is_new] = keys_.emplace(array.storage.get(), storages_.size());
    if (is_new) storages_.push_back(array.storage);
    TensorInfo info{
        {std::to_string(key->second), array.dtype(), array.storage->numel, tensor.device().str()},
        array.offset,
        tensor.sizes().vec(),
        tensor.strides().vec(),
        tensor.requires_grad()};
    check_tensor(info);
    return info;
  }

  std::vector<std::shared_ptr<Storage>> storages_;  // A storage's key is its place here.
  std::map<const Storage*, size_t> keys_;
};

}  // namespace

std::string bytes_of(const Array& array) {
  std::string bytes(array.type().bytes(), '\0');
  download(array, bytes.data());
  return bytes;
}

void write_contents(const IValue& value, const Output& output) { Describer().write(value, output); }

void write_contents(const Archive& archive, const Output& output) {
  Describer().write(archive, output);
}

}  // namespace tarry::core
