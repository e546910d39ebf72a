// A value of any of the types that autograd contexts, archives and users' ops pass around. Asking
// for another type than it holds throws.
//
//   tarry::IValue limit = 2.5;
//   if (limit.isDouble()) x.clamp_max_(limit.toDouble());
#pragma once

#include <iosfwd>
#include <string>
#include <utility>
#include <variant>

#include <tarry/tensor.h>

namespace tarry {

class IValue;
class GenericDict;
using GenericList = std::vector<IValue>;

namespace ivalue {
class Tuple;
}

class IValue {
 public:
  IValue() = default;
  IValue(std::nullopt_t /*none*/) {}
  IValue(bool value) : value_(value) {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  IValue(T value) : value_(static_cast<int64_t>(value)) {}
  IValue(double value) : value_(value) {}
  IValue(const Scalar& value);
  IValue(ScalarType dtype) : IValue(static_cast<int64_t>(dtype)) {}
  IValue(Device device) : value_(device) {}
  IValue(std::string text) : value_(std::move(text)) {}
  IValue(const char* text) : value_(std::string(text)) {}
  IValue(Tensor tensor) : value_(std::move(tensor)) {}
  IValue(GenericList list) : value_(std::make_shared<GenericList>(std::move(list))) {}
  IValue(std::shared_ptr<ivalue::Tuple> tuple) : value_(std::move(tuple)) {}
  IValue(GenericDict dict);
  template <typename T>
  IValue(const std::vector<T>& list) : IValue(GenericList(list.begin(), list.end())) {}
  template <typename T>
  IValue(ArrayRef<T> list) : IValue(GenericList(list.begin(), list.end())) {}
  template <typename T>
  IValue(const List<T>& list) : IValue(GenericList(list.begin(), list.end())) {}
  template <typename T>
  IValue(const std::optional<T>& value) : IValue(value ? IValue(*value) : IValue()) {}
  IValue(const void*) = delete;  // It would pass for a bool.

  bool isNone() const { return is<std::monostate>(); }
  bool isBool() const { return is<bool>(); }
  bool isInt() const { return is<int64_t>(); }
  bool isDouble() const { return is<double>(); }
  bool isScalar() const { return isBool() || isInt() || isDouble(); }
  bool isDevice() const { return is<Device>(); }
  bool isString() const { return is<std::string>(); }
  bool isTensor() const { return is<Tensor>(); }
  bool isList() const { return is<Shared<GenericList>>(); }
  bool isTuple() const { return is<Shared<ivalue::Tuple>>(); }
  bool isGenericDict() const { return is<Shared<GenericDict>>(); }
  bool isIntList() const { return is_list_of<int64_t>(); }
  bool isDoubleList() const { return is_list_of<double>(); }
  bool isTensorList() const { return is_list_of<Tensor>(); }
  // "Int", "Tensor" and so on.
  std::string tagKind() const;

  bool toBool() const { return get<bool>("Bool"); }
  int64_t toInt() const { return get<int64_t>("Int"); }
  double toDouble() const { return get<double>("Double"); }
  Scalar toScalar() const;
  ScalarType toScalarType() const;
  Device toDevice() const { return get<Device>("Device"); }
  const std::string& toStringRef() const { return get<std::string>("String"); }
  std::string_view toStringView() const { return toStringRef(); }
  const Tensor& toTensor() const& { return get<Tensor>("Tensor"); }
  Tensor toTensor() && { return get<Tensor>("Tensor"); }
  GenericList toList() const { return list(); }
  ArrayRef<IValue> toListRef() const { return list(); }
  std::shared_ptr<ivalue::Tuple> toTuple() const { return get<Shared<ivalue::Tuple>>("Tuple"); }
  const ivalue::Tuple& toTupleRef() const { return *toTuple(); }
  GenericDict toGenericDict() const;
  std::vector<int64_t> toIntVector() const { return to<std::vector<int64_t>>(); }
  std::vector<double> toDoubleVector() const { return to<std::vector<double>>(); }
  std::vector<Tensor> toTensorVector() const { return to<std::vector<Tensor>>(); }
  // Copies, so a change to one does not reach this value.
  List<int64_t> toIntList() const { return List<int64_t>(toIntVector()); }
  List<double> toDoubleList() const { return List<double>(toDoubleVector()); }
  List<Tensor> toTensorList() const { return List<Tensor>(toTensorVector()); }

  template <typename T>
  T to() const {
    return convert(static_cast<T*>(nullptr));
  }
  template <typename T>
  std::optional<T> toOptional() const {
    return to<std::optional<T>>();
  }

  // Tensors are equal if they are the same tensor, and containers if their elements are equal.
  bool operator==(const IValue& other) const;
  bool operator!=(const IValue& other) const { return !(*this == other); }

  // A friend, or else all that converts to an IValue would print as one.
  friend std::ostream& operator<<(std::ostream& out, const IValue& value) {
    value.print(out);
    return out;
  }

 private:
  template <typename T>
  using Shared = std::shared_ptr<T>;

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(value_);
  }
  template <typename T>
  bool is_list_of() const {
    if (!isList()) return false;
    for (const IValue& element : list()) {
      if (!element.is<T>()) return false;
    }
    return true;
  }
  template <typename T>
  const T& get(const char* kind) const {
    if (!is<T>()) refuse(kind);
    return *std::get_if<T>(&value_);
  }
  const GenericList& list() const { return *get<Shared<GenericList>>("GenericList"); }
  void print(std::ostream& out) const;
  [[noreturn]] void refuse(const char* kind) const;

  // The pointer only picks the overload.
  template <typename T>
  T convert(T* /*type*/) const {
    if constexpr (std::is_same_v<T, IValue>) {
      return *this;
    } else if constexpr (std::is_same_v<T, bool>) {
      return toBool();
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(toInt());
    } else {
      static_assert(std::is_floating_point_v<T>, "an IValue does not hold this type");
      return static_cast<T>(toDouble());
    }
  }
  Scalar convert(Scalar* /*type*/) const { return toScalar(); }
  ScalarType convert(ScalarType* /*type*/) const { return toScalarType(); }
  Device convert(Device* /*type*/) const { return toDevice(); }
  std::string convert(std::string* /*type*/) const { return toStringRef(); }
  Tensor convert(Tensor* /*type*/) const { return toTensor(); }
  template <typename T>
  std::optional<T> convert(std::optional<T>* /*type*/) const {
    return isNone() ? std::optional<T>() : to<T>();
  }
  template <typename T>
  std::vector<T> convert(std::vector<T>* /*type*/) const {
    std::vector<T> elements;
    for (const IValue& element : list()) elements.push_back(element.to<T>());
    return elements;
  }

  std::variant<std::monostate, bool, int64_t, double, Device, std::string, Tensor,
               Shared<GenericList>, Shared<ivalue::Tuple>, Shared<GenericDict>>
      value_;
};

class ivalue::Tuple {
 public:
  explicit Tuple(GenericList elements) : elements_(std::move(elements)) {}
  static std::shared_ptr<Tuple> create(GenericList elements) {
    return std::make_shared<Tuple>(std::move(elements));
  }

  const GenericList& elements() const { return elements_; }
  size_t size() const { return elements_.size(); }

 private:
  GenericList elements_;
};

// Keeps its entries in the order of their insertion. Copies share them.
class GenericDict {
 public:
  class Entry {
   public:
    Entry(IValue key, IValue value) : key_(std::move(key)), value_(std::move(value)) {}
    const IValue& key() const { return key_; }
    const IValue& value() const { return value_; }

   private:
    IValue key_;
    IValue value_;
  };

  GenericDict();

  const Entry* begin() const;
  const Entry* end() const;
  size_t size() const { return static_cast<size_t>(end() - begin()); }
  bool empty() const { return size() == 0; }

  // A key is none, a number or a string.
  const Entry* find(const IValue& key) const;
  bool contains(const IValue& key) const { return find(key) != end(); }
  IValue at(const IValue& key) const;
  // Leaves an entry that is already there as it is.
  std::pair<const Entry*, bool> insert(IValue key, IValue value);
  void insert_or_assign(IValue key, IValue value);

 private:
  struct Table;
  std::shared_ptr<Table> table_;
};

}  // namespace tarry
