// What a checkpoint holds, as plain data. A tensor is only described; its elements lie elsewhere.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <tarry/scalar_type.h>

namespace tarry::core::formats {

// Of containers within containers.
inline constexpr int kMaxDepth = 100;

struct DtypeNames {
  ScalarType dtype;
  std::string_view python;   // In the module torch.
  std::string_view storage;  // Likewise.
  std::string_view safetensors;
};

inline constexpr DtypeNames kDtypeNames[] = {{kBool, "bool", "BoolStorage", "BOOL"},
                                             {kUInt8, "uint8", "ByteStorage", "U8"},
                                             {kInt8, "int8", "CharStorage", "I8"},
                                             {kInt16, "int16", "ShortStorage", "I16"},
                                             {kInt32, "int32", "IntStorage", "I32"},
                                             {kInt64, "int64", "LongStorage", "I64"},
                                             {kFloat16, "float16", "HalfStorage", "F16"},
                                             {kBFloat16, "bfloat16", "BFloat16Storage", "BF16"},
                                             {kFloat32, "float32", "FloatStorage", "F32"},
                                             {kFloat64, "float64", "DoubleStorage", "F64"}};
static_assert(std::size(kDtypeNames) == std::size(kAllScalarTypes));

const DtypeNames& names_of(ScalarType dtype);
std::optional<ScalarType> dtype_named(std::string_view DtypeNames::*column, std::string_view name);

struct StorageInfo {
  std::string key;  // Its elements are the record data/KEY.
  ScalarType dtype = kFloat32;
  int64_t numel = 0;
  std::string location;  // "cpu", "cuda:0" and so on.

  uint64_t bytes() const { return static_cast<uint64_t>(numel) * elementSize(dtype); }
};

struct TensorInfo {
  StorageInfo storage;
  int64_t offset = 0;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  bool requires_grad = false;
};

// The number of elements. Throws unless a tensor can have these sizes.
int64_t checked_numel(const std::vector<int64_t>& sizes);
// Throws unless the tensor can exist, and views only elements of its storage.
void check_tensor(const TensorInfo& tensor);

struct Value;
struct Item;
struct Attribute;

struct DeviceName {
  std::string name;
};
struct List {
  std::vector<Value> elements;
};
struct Tuple {
  std::vector<Value> elements;
};
struct Dict {
  std::vector<Item> items;
};
// One of LibTorch's archives, which is the state of a TorchScript module.
struct Object {
  std::vector<Attribute> attributes;
};

struct Value {
  std::variant<std::monostate, bool, int64_t, double, std::string, DeviceName, TensorInfo, List,
               Tuple, Dict, Object>
      content;
};

struct Item {
  Value key;
  Value value;
};

// Only written: nothing that reads a file depends on it.
enum class Role : uint8_t { kPlain, kParameter, kBuffer };

struct Attribute {
  std::string name;
  Value value;
  Role role = Role::kPlain;
};

void for_each_tensor(const Value& value, const std::function<void(const TensorInfo&)>& visit);

// Joins lambdas into one visitor.
template <typename... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};
template <typename... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

}  // namespace tarry::core::formats
