#include <tarry/ivalue.h>

#include <tarry/print.h>

#include <unordered_map>

#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry {
namespace {

struct KeyHash {
  size_t operator()(const IValue& key) const {
    if (key.isString()) return std::hash<std::string>()(key.toStringRef());
    if (key.isInt()) return std::hash<int64_t>()(key.toInt());
    if (key.isScalar()) return std::hash<double>()(key.toScalar().toDouble());
    if (key.isNone()) return 0;
    fail("Dict", "a key must be none, a number or a string, but got a {}", key.tagKind());
  }
};

bool have_same_entries(const GenericDict& a, const GenericDict& b) {
  const auto is_in_b = [&](const GenericDict::Entry& entry) {
    const GenericDict::Entry* match = b.find(entry.key());
    return match != b.end() && match->value() == entry.value();
  };
  return a.size() == b.size() && std::all_of(a.begin(), a.end(), is_in_b);
}

std::ostream& print_all(std::ostream& out, ArrayRef<IValue> values) {
  for (size_t i = 0; i < values.size(); ++i) out << (i > 0 ? ", " : "") << values[i];
  return out;
}

std::ostream& print_all(std::ostream& out, const GenericDict& entries) {
  for (const GenericDict::Entry& entry : entries) {
    out << (&entry != entries.begin() ? ", " : "") << entry.key() << ": " << entry.value();
  }
  return out;
}

// With all its digits, and a point even if it is whole.
std::string with_point(double number) {
  const std::string text = fmt::format("{:.17g}", number);
  return text.find_first_of(".en") == std::string::npos ? text + '.' : text;
}

}  // namespace

IValue::IValue(const Scalar& value) : value_(value.toLong()) {
  if (value.isBoolean()) value_ = value.toBool();
  if (value.isFloatingPoint()) value_ = value.toDouble();
}

IValue::IValue(GenericDict dict) : value_(std::make_shared<GenericDict>(std::move(dict))) {}

std::string IValue::tagKind() const {
  static constexpr std::array kNames = {"None",   "Bool",   "Int",         "Double", "Device",
                                        "String", "Tensor", "GenericList", "Tuple",  "GenericDict"};
  static_assert(kNames.size() == std::variant_size_v<decltype(value_)>);
  return kNames[value_.index()];
}

void IValue::refuse(const char* kind) const {
  fail("IValue", "{} was asked for, but it holds {}", kind, tagKind());
}

Scalar IValue::toScalar() const {
  if (isBool()) return toBool();
  if (isInt()) return toInt();
  return get<double>("Scalar");
}

ScalarType IValue::toScalarType() const {
  for (const ScalarType dtype : kAllScalarTypes) {
    if (static_cast<int64_t>(dtype) == toInt()) return dtype;
  }
  fail("IValue", "{} is not the number of a dtype", toInt());
}

GenericDict IValue::toGenericDict() const { return *get<Shared<GenericDict>>("GenericDict"); }

bool IValue::operator==(const IValue& other) const {
  if (value_.index() != other.value_.index()) return false;
  if (isBool()) return toBool() == other.toBool();
  if (isInt()) return toInt() == other.toInt();
  if (isDouble()) return toDouble() == other.toDouble();
  if (isDevice()) return toDevice() == other.toDevice();
  if (isString()) return toStringRef() == other.toStringRef();
  if (isTensor()) return toTensor().is_same(other.toTensor());
  if (isList()) return list() == other.list();
  if (isTuple()) return toTupleRef().elements() == other.toTupleRef().elements();
  return isNone() || have_same_entries(toGenericDict(), other.toGenericDict());
}

void IValue::print(std::ostream& out) const {
  TARRY_CALL("print");
  if (isNone()) out << "None";
  if (isBool()) out << (toBool() ? "True" : "False");
  if (isInt()) out << toInt();
  if (isDouble()) out << with_point(toDouble());
  if (isDevice()) out << toDevice();
  if (isString()) out << toStringRef();
  if (isTensor()) out << toTensor();
  if (isList()) print_all(out << '[', list()) << ']';
  if (isGenericDict()) print_all(out << '{', toGenericDict()) << '}';
  if (isTuple()) {
    print_all(out << '(', toTupleRef().elements()) << (toTupleRef().size() == 1 ? ",)" : ")");
  }
}

struct GenericDict::Table {
  std::vector<Entry> entries;
  std::unordered_map<IValue, size_t, KeyHash> positions;
};

GenericDict::GenericDict() : table_(std::make_shared<Table>()) {}

const GenericDict::Entry* GenericDict::begin() const { return table_->entries.data(); }
const GenericDict::Entry* GenericDict::end() const { return begin() + table_->entries.size(); }

const GenericDict::Entry* GenericDict::find(const IValue& key) const {
  const auto found = table_->positions.find(key);
  return found != table_->positions.end() ? begin() + found->second : end();
}

IValue GenericDict::at(const IValue& key) const {
  const Entry* entry = find(key);
  if (entry != end()) return entry->value();
  fail("Dict", "there is no {}", key.isString() ? "key '" + key.toStringRef() + "'" : "such key");
}

std::pair<const GenericDict::Entry*, bool> GenericDict::insert(IValue key, IValue value) {
  const auto [position, is_new] = table_->positions.try_emplace(key, size());
  if (is_new) table_->entries.emplace_back(std::move(key), std::move(value));
  return {begin() + position->second, is_new};
}

void GenericDict::insert_or_assign(IValue key, IValue value) {
  const auto [entry, is_new] = insert(key, value);
  if (!is_new) table_->entries[entry - begin()] = Entry(std::move(key), std::move(value));
}

}  // namespace tarry
