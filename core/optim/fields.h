// From one list of its fields, an options struct or a state gets all that is done to each of them.
//
//   constexpr std::tuple kState{FIELD(step), FIELD(sum)};
//   DEFINE_STATE(AdagradParamState, kState)
#pragma once

#include <tarry/optim/optimizer.h>
#include <tarry/serialize.h>

#include <deque>

namespace tarry::optim::detail {

template <typename Access>
struct Field {
  const char* name;  // Its key in an archive.
  Access of;
};

// These take the types that fields have, in the forms that LibTorch's archives give them.
using Betas = std::tuple<double, double>;
using Tensors = std::deque<Tensor>;

template <typename T>
IValue encode(const T& value) {
  return value;
}
IValue encode(const Betas& betas);
IValue encode(const Tensors& tensors);

template <typename T>
void decode(const IValue& saved, T& value) {
  value = saved.to<T>();
}
void decode(const IValue& saved, Betas& betas);
void decode(const IValue& saved, Tensors& tensors);

template <typename T>
bool are_equal(const T& a, const T& b) {
  return a == b;
}
bool are_equal(const Tensor& a, const Tensor& b);
bool are_equal(const Tensors& a, const Tensors& b);

// An undefined tensor is left out.
void write_field(serialize::OutputArchive& archive, const char* name, const IValue& value);
// Passes the value to `take`, and adds the field's name to any error.
void read_field(serialize::InputArchive& archive, const char* name, bool is_required,
                const std::function<void(const IValue&)>& take);

// Throws unless `value` is undefined, or has these sizes and the dtype of `parameter`.
void check_field(const char* name, const Tensor& value, IntArrayRef sizes, const Tensor& parameter);
// For a count of steps.
void check_field(const char* name, int64_t value, IntArrayRef sizes, const Tensor& parameter);

template <typename Fields, typename Visit>
void for_each(const Fields& fields, Visit visit) {
  std::apply([&](const auto&... field) { (visit(field), ...); }, fields);
}

template <typename Fields, typename Record>
void write_fields(const Fields& fields, const Record& record, serialize::OutputArchive& archive) {
  for_each(fields, [&](auto field) { write_field(archive, field.name, encode(field.of(record))); });
}

template <typename Fields, typename Record>
void read_fields(const Fields& fields, Record& record, serialize::InputArchive& archive) {
  for_each(fields, [&](auto field) {
    auto& value = field.of(record);
    read_field(archive, field.name, !std::is_same_v<decltype(value), Tensor&>,
               [&](const IValue& saved) { decode(saved, value); });
  });
}

template <typename Fields, typename Record>
bool have_equal_fields(const Fields& fields, const Record& a, const Record& b) {
  bool all = true;
  for_each(fields, [&](auto field) { all = all && are_equal(field.of(a), field.of(b)); });
  return all;
}

template <typename Fields, typename Options>
void inherit_fields(const Fields& fields, Options& options, const Options& unset,
                    const OptimizerOptions& defaults) {
  for_each(fields, [&](auto field) {
    if (field.of(options) != field.of(unset)) return;
    field.of(options) = field.of(static_cast<const Options&>(defaults));
  });
}

template <typename Fields, typename State>
void check_fields(const Fields& fields, const State& state, const Tensor& parameter) {
  for_each(fields, [&](auto field) {
    check_field(field.name, field.of(state), parameter.sizes(), parameter);
  });
}

}  // namespace tarry::optim::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define FIELD(name)                                            \
  detail::Field {                                              \
#name, [](auto& record) -> auto& { return record.name(); } \
  }

#define DEFINE_FIELDS(Type, fields)                                                               \
  void Type::serialize(serialize::InputArchive& archive) { read_fields(fields, *this, archive); } \
  void Type::serialize(serialize::OutputArchive& archive) const {                                 \
    write_fields(fields, *this, archive);                                                         \
  }                                                                                               \
  bool Type::operator==(const Type& other) const { return have_equal_fields(fields, *this, other); }

// `unset` has the initial value of each field.
#define DEFINE_OPTIONS(Type, fields, unset)              \
  DEFINE_FIELDS(Type, fields)                            \
  void Type::inherit(const OptimizerOptions& defaults) { \
    inherit_fields(fields, *this, unset, defaults);      \
  }

// For a state whose tensors have their parameter's type.
#define DEFINE_STATE(Type, fields)                                        \
  DEFINE_FIELDS(Type, fields)                                             \
  void Type::check(const Tensor& parameter, TensorList /*group*/) const { \
    check_fields(fields, *this, parameter);                               \
  }

#define DEFINE_SAVE_AND_LOAD(Name)                                                           \
  void Name::save(serialize::OutputArchive& archive) const { detail::save(archive, *this); } \
  void Name::load(serialize::InputArchive& archive) {                                        \
    detail::load(archive, *this, Name##ParamState());                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
