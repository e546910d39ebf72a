#include "core/record/record.h"
#include "core/serialize/contents.h"
#include "core/tensor/impl.h"

namespace tarry::core {
namespace {

using namespace formats;

// A process drives one GPU, so the index that was saved is of no use.
Device device_at(const std::string& location) {
  if (location == "cpu") return kCPU;
  if (!location.starts_with("cuda")) {
    refuse("a tensor was saved from {}; name a device to load it to", quote(location));
  }
  try {
    return open_device(kCUDA);
  } catch (const Error& error) {
    refuse("a tensor was saved from a GPU; name the CPU as the device to load it to. {}",
           error.what());
  }
}

class Loader {
 public:
  Loader(const Input& input, std::optional<Device> device) : file_(input), device_(device) {}

  IValue value() { return value_of(file_.value()); }

  std::shared_ptr<Archive> archive() {
    const Value& root = file_.value();
    if (std::holds_alternative<TensorInfo>(root.content)) return numbered({root});
    if (const auto* list = std::get_if<List>(&root.content)) return numbered(list->elements);
    if (const auto* dict = std::get_if<Dict>(&root.content)) return nested_at_dots(*dict);
    if (const auto* object = std::get_if<Object>(&root.content)) return archive_of(*object);
    refuse("it holds no archive, tensor, list or dictionary; use pickle_load");
  }

 private:
  IValue value_of(const Value& value) {
    return std::visit(Overloaded{
                          [](std::monostate /*none*/) { return IValue(); },
                          [](const DeviceName& device) { return IValue(Device(device.name)); },
                          [&](const TensorInfo& tensor) { return IValue(tensor_of(tensor)); },
                          [&](const List& list) { return IValue(values_of(list.elements)); },
                          [&](const Tuple& tuple) {
                            return IValue(ivalue::Tuple::create(values_of(tuple.elements)));
                          },
                          [&](const Dict& dict) { return IValue(dict_of(dict)); },
                          [](const Object& /*object*/) -> IValue {
                            refuse("it holds an archive where a plain value is wanted; use load");
                          },
                          [](const auto& plain) { return IValue(plain); },
                      },
                      value.content);
  }

  GenericList values_of(const std::vector<Value>& values) {
    GenericList list;
    list.reserve(values.size());
    for (const Value& value : values) list.push_back(value_of(value));
    return list;
  }

  GenericDict dict_of(const Dict& dict) {
    GenericDict result;
    for (const Item& item : dict.items) {
      result.insert_or_assign(value_of(item.key), value_of(item.value));
    }
    return result;
  }

  Tensor tensor_of(const TensorInfo& info) {
    const StorageInfo& saved = info.storage;
    std::shared_ptr<Storage>& storage = storages_[saved.key];
    if (!storage) {
      const Device device = device_ ? *device_ : device_at(saved.location);
      storage = array_from(file_.read(saved), {saved.dtype, {saved.numel}}, device).storage;
    }
    Array array{storage, DimVector(info.sizes), DimVector(info.strides)};
    if (array.numel() > 0) array.offset = info.offset;
    return make_tensor(std::move(array)).requires_grad_(info.requires_grad);
  }

  std::shared_ptr<Archive> archive_of(const Object& object) {
    auto archive = std::make_shared<Archive>();
    for (const Attribute& attribute : object.attributes) {
      const auto* nested = std::get_if<Object>(&attribute.value.content);
      archive->set(attribute.name, nested ? Archive::Entry{{}, archive_of(*nested)}
                                          : Archive::Entry{value_of(attribute.value)});
    }
    return archive;
  }

  std::shared_ptr<Archive> numbered(const std::vector<Value>& values) {
    auto archive = std::make_shared<Archive>();
    for (size_t i = 0; i < values.size(); ++i) {
      archive->set(std::to_string(i), {value_of(values[i])});
    }
    return archive;
  }

  // "head.weight" becomes "weight" within "head".
  std::shared_ptr<Archive> nested_at_dots(const Dict& dict) {
    auto root = std::make_shared<Archive>();
    for (const Item& item : dict.items) {
      const auto* key = std::get_if<std::string>(&item.key.content);
      if (key == nullptr) refuse("a key of its dictionary is no string; use pickle_load");
      if (std::ranges::count(*key, '.') > kMaxDepth) {
        refuse("the key {} nests more than {} deep", quote(*key), kMaxDepth);
      }
      Archive* parent = root.get();
      size_t start = 0;
      for (size_t dot = 0; (dot = key->find('.', start)) != std::string::npos; start = dot + 1) {
        parent = &child_of(*parent, key->substr(start, dot - start));
      }
      parent->set(key->substr(start), {value_of(item.value)});
    }
    return root;
  }

  static Archive& child_of(Archive& parent, const std::string& name) {
    if (!parent.entries.contains(name)) parent.set(name, {{}, std::make_shared<Archive>()});
    Archive* child = parent.entries[name].nested.get();
    if (child == nullptr) refuse("{} is both a value and a prefix of keys", quote(name));
    return *child;
  }

  TorchFile file_;
  std::optional<Device> device_;
  std::map<std::string, std::shared_ptr<Storage>> storages_;
};

}  // namespace

Array array_from(std::string bytes, const ir::Type& type, Device device) {
  if (type.dtype == kBool) {  // Kernels count on zeros and ones.
    for (char& byte : bytes) byte = static_cast<char>(byte != 0);
  }
  return upload(type, bytes.data(), open_device(device));
}

IValue read_value(const Input& input, std::optional<Device> device) {
  return Loader(input, device).value();
}

std::shared_ptr<Archive> read_archive(const Input& input, std::optional<Device> device) {
  return Loader(input, device).archive();
}

}  // namespace tarry::core
