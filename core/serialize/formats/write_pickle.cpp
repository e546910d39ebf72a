// Spells a value with the few instructions that both LibTorch's reader and Python's safe one know.
#include <algorithm>
#include <map>
#include <utility>

#include "core/serialize/formats/bytes.h"
#include "core/serialize/formats/opcodes.h"
#include "core/serialize/formats/pickle.h"

namespace tarry::core::formats {
namespace {

using enum Opcode;

// A TorchScript type, such as "List[int]".
using Type = std::string;

Type common_type(const std::vector<Type>& types, const char* if_none) {
  if (types.empty()) return if_none;
  return std::ranges::count(types, types[0]) == std::ssize(types) ? types[0] : "Any";
}

std::string literal(std::string_view text) {
  std::string spelled = "\"";
  for (const unsigned char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    spelled +=
        is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return spelled + '"';
}

std::string names_with(Role role, const Object& object) {
  std::string names;
  for (const Attribute& attribute : object.attributes) {
    if (attribute.role == role) names += literal(attribute.name) + ", ";
  }
  return names;
}

// Each write() returns the type of what it wrote.
class Writer {
 public:
  explicit Writer(bool tags_containers) : tags_containers_(tags_containers) {}

  Pickled finish(const Value& root) && {
    emit(kProto, uint8_t{2});
    write(root);
    emit(kStop);
    return std::move(result_);
  }

 private:
  template <typename... Numbers>
  void emit(Opcode opcode, Numbers... operands) {
    append_number(result_.pickle, opcode);
    (append_number(result_.pickle, operands), ...);
  }

  void global(std::string_view module, std::string_view name) {
    emit(kGlobal);
    result_.pickle += fmt::format("{}\n{}\n", module, name);
  }

  // `body` writes the elements, or the arguments.
  void tuple(const std::function<void()>& body) {
    emit(kMark);
    body();
    emit(kTuple);
  }
  void call(std::string_view module, std::string_view name, const std::function<void()>& body) {
    global(module, name);
    tuple(body);
    emit(kReduce);
  }

  Type write(const Value& value) {
    return std::visit([this](const auto& content) { return this->write(content); }, value.content);
  }

  Type write(std::monostate /*none*/) {
    emit(kNone);
    return "NoneType";
  }

  Type write(bool flag) {
    emit(flag ? kNewTrue : kNewFalse);
    return "bool";
  }

  Type write(int64_t number) {
    if (std::in_range<int32_t>(number)) {
      emit(kBinInt, static_cast<int32_t>(number));
    } else {
      emit(kLong1, uint8_t{sizeof number}, number);
    }
    return "int";
  }

  Type write(double number) {
    emit(kBinFloat, __builtin_bswap64(std::bit_cast<uint64_t>(number)));
    return "float";
  }

  Type write(const std::string& text) {
    if (!std::in_range<uint32_t>(text.size())) refuse("a string has 4 GiB or more");
    emit(kBinUnicode, static_cast<uint32_t>(text.size()));
    result_.pickle += text;
    return "str";
  }

  Type write(const DeviceName& device) {
    call("torch", "device", [&] { write(device.name); });
    return "Device";
  }

  // LibTorch's reader shares a storage only if the pickle refers back to it.
  void write(const StorageInfo& storage) {
    const auto [slot, is_new] = slots_.emplace(storage.key, static_cast<uint32_t>(slots_.size()));
    if (!is_new) return emit(kLongBinGet, slot->second);
    tuple([&] {
      write(std::string("storage"));
      global("torch", names_of(storage.dtype).storage);
      write(storage.key);
      write(storage.location);
      write(storage.numel);
    });
    emit(kBinPersId);
    emit(kLongBinPut, slot->second);
  }

  Type write(const TensorInfo& tensor) {
    call("torch._utils", "_rebuild_tensor_v2", [&] {
      write(tensor.storage);
      write(tensor.offset);
      tuple([&] { write_each(tensor.sizes); });
      tuple([&] { write_each(tensor.strides); });
      write(tensor.requires_grad);
      call("collections", "OrderedDict", [] {});
    });
    return "Tensor";
  }

  template <typename Element>
  std::vector<Type> write_each(const std::vector<Element>& elements) {
    std::vector<Type> types;
    types.reserve(elements.size());
    for (const Element& element : elements) types.push_back(write(element));
    return types;
  }

  Type write(const Tuple& values) {
    std::string types;
    tuple([&] {
      for (const Type& type : write_each(values.elements)) {
        types += (types.empty() ? "" : ", ") + type;
      }
    });
    return fmt::format("Tuple[{}]", types.empty() ? "()" : types);
  }

  Type tagged(const std::function<Type()>& write_container) {
    if (!tags_containers_) return write_container();
    Type type;
    call("torch.jit._pickle", "restore_type_tag", [&] { write(type = write_container()); });
    return type;
  }

  Type write(const List& list) {
    return tagged([&] {
      emit(kEmptyList);
      emit(kMark);
      const std::vector<Type> types = write_each(list.elements);
      emit(kAppends);
      return fmt::format("List[{}]", common_type(types, "Any"));
    });
  }

  Type write(const Dict& dict) {
    return tagged([&] {
      std::vector<Type> keys;
      std::vector<Type> values;
      emit(kEmptyDict);
      emit(kMark);
      for (const Item& item : dict.items) {
        keys.push_back(write(item.key));
        values.push_back(write(item.value));
      }
      emit(kSetItems);
      return fmt::format("Dict[{}, {}]", common_type(keys, "str"), common_type(values, "Any"));
    });
  }

  // Each object has a class of its own, which lists its attributes.
  Type write(const Object& object) {
    const std::string name = fmt::format("Archive{}", class_count_++);
    std::string source = fmt::format(
        "class {}(Module):\n  __parameters__ = [{}]\n  __buffers__ = [{}]\n  __annotations__ = "
        "[]\n",
        name, names_with(Role::kParameter, object), names_with(Role::kBuffer, object));
    global("__torch__", name);
    emit(kEmptyTuple);
    emit(kNewObj);
    emit(kEmptyDict);
    emit(kMark);
    for (const Attribute& attribute : object.attributes) {
      write(attribute.name);
      source += fmt::format("  __annotations__[{}] = {}\n", literal(attribute.name),
                            write(attribute.value));
    }
    emit(kSetItems);
    emit(kBuild);
    result_.classes += source;
    return "__torch__." + name;
  }

  bool tags_containers_;  // LibTorch's archives need it, and Python's safe reader refuses it.
  Pickled result_;
  std::map<std::string, uint32_t> slots_;
  int class_count_ = 0;
};

}  // namespace

Pickled write_pickle(const Value& value) {
  return Writer(std::holds_alternative<Object>(value.content)).finish(value);
}

}  // namespace tarry::core::formats
