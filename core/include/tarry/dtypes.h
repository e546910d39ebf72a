// The default dtype, the rules for mixing dtypes, and what Tensor::dtype() returns.
//
//   tarry::set_default_dtype(tarry::kFloat64);
//   tarry::promote_types(tarry::kInt64, tarry::kFloat16);  // kFloat16
#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include <tarry/scalar_type.h>

namespace tarry {
namespace detail {

template <typename T>
constexpr std::optional<ScalarType> scalar_type_of() {
  for (const ScalarType type : kAllScalarTypes) {
    const auto matches = [](auto zero) { return std::is_same_v<decltype(zero), T>; };
    if (visit_scalar_type(type, matches)) return type;
  }
  return std::nullopt;
}

}  // namespace detail

template <typename T>
struct CppTypeToScalarType {
  static_assert(detail::scalar_type_of<std::remove_cv_t<T>>(), "tensors do not hold this type");
  static constexpr ScalarType value = *detail::scalar_type_of<std::remove_cv_t<T>>();
};

// A ScalarType in all but print, where it is "float" and the ScalarType is "Float".
class TypeMeta {
 public:
  constexpr explicit TypeMeta(ScalarType type) : type_(type) {}
  constexpr TypeMeta& operator=(ScalarType type) {
    type_ = type;
    return *this;
  }
  static constexpr TypeMeta fromScalarType(ScalarType type) { return TypeMeta(type); }
  template <typename T>
  static constexpr TypeMeta Make() {
    return TypeMeta(CppTypeToScalarType<T>::value);
  }

  constexpr operator ScalarType() const { return type_; }
  constexpr ScalarType toScalarType() const { return type_; }
  constexpr size_t itemsize() const { return elementSize(type_); }
  std::string_view name() const;

 private:
  ScalarType type_;
};

constexpr TypeMeta scalarTypeToTypeMeta(ScalarType type) { return TypeMeta(type); }
constexpr ScalarType typeMetaToScalarType(TypeMeta type) { return type; }

// The dtype of reals for which none is named: those of factories and modules, and the results of
// ops such as sqrt on integers. It holds for all threads, and starts as f32.
void set_default_dtype(ScalarType dtype);
TypeMeta get_default_dtype();
inline ScalarType get_default_dtype_as_scalartype() { return get_default_dtype(); }

ScalarType promote_types(ScalarType a, ScalarType b);
inline ScalarType promoteTypes(ScalarType a, ScalarType b) { return promote_types(a, b); }

// Whether a result may be stored in place as `to`: never in a lower category (bool, integer, real).
bool can_cast(ScalarType from, ScalarType to);

}  // namespace tarry
