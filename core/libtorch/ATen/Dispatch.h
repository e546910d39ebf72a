// Calls a lambda with `scalar_t` naming the C++ type of a dtype, and throws for any other dtype.
//
//   AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "first", [&] { use(x.data_ptr<scalar_t>()); });
#pragma once

#include <utility>

#include <tarry/check.h>

namespace c10::impl {

template <tarry::ScalarType kType>
auto zero_of() {
  if constexpr (kType == tarry::kBool) return bool{};
  if constexpr (kType == tarry::kUInt8) return uint8_t{};
  if constexpr (kType == tarry::kInt8) return int8_t{};
  if constexpr (kType == tarry::kInt16) return int16_t{};
  if constexpr (kType == tarry::kInt32) return int32_t{};
  if constexpr (kType == tarry::kInt64) return int64_t{};
  if constexpr (kType == tarry::kFloat16) return tarry::Half{};
  if constexpr (kType == tarry::kBFloat16) return tarry::BFloat16{};
  if constexpr (kType == tarry::kFloat32) return float{};
  if constexpr (kType == tarry::kFloat64) return double{};
}

template <tarry::ScalarType kType>
using ScalarTypeToCPPTypeT = decltype(zero_of<kType>());

template <tarry::ScalarType kFirst, tarry::ScalarType... kRest, typename Body>
decltype(auto) dispatch(tarry::ScalarType dtype, const char* name, const Body& body) {
  if constexpr (sizeof...(kRest) > 0) {
    if (dtype != kFirst) return dispatch<kRest...>(dtype, name, body);
  }
  TARRY_CHECK(dtype == kFirst, '[', name, "] has no code for dtype ", dtype);
  return body(zero_of<kFirst>());
}

}  // namespace c10::impl

#define TARRY_DISPATCH(types, dtype, name, ...)                                 \
  ::c10::impl::dispatch<TARRY_UNWRAP types>(dtype, name, [&](auto tarry_zero) { \
    using scalar_t [[maybe_unused]] = decltype(tarry_zero);                     \
    return __VA_ARGS__();                                                       \
  })
#define TARRY_UNWRAP(...) __VA_ARGS__
#define TARRY_REALS ::tarry::kFloat32, ::tarry::kFloat64
#define TARRY_INTEGERS \
  ::tarry::kUInt8, ::tarry::kInt8, ::tarry::kInt16, ::tarry::kInt32, ::tarry::kInt64
#define TARRY_NUMBERS TARRY_REALS, TARRY_INTEGERS

// clang-format off
#define AT_DISPATCH_FLOATING_TYPES(...)            TARRY_DISPATCH((TARRY_REALS), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(a, ...)     TARRY_DISPATCH((TARRY_REALS, a), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(a, b, ...) TARRY_DISPATCH((TARRY_REALS, a, b), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...)   AT_DISPATCH_FLOATING_TYPES_AND(::tarry::kHalf, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...)            TARRY_DISPATCH((TARRY_INTEGERS), __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(a, ...)     TARRY_DISPATCH((TARRY_INTEGERS, a), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...)                 TARRY_DISPATCH((TARRY_NUMBERS), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(a, ...)          TARRY_DISPATCH((TARRY_NUMBERS, a), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(a, b, ...)      TARRY_DISPATCH((TARRY_NUMBERS, a, b), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(a, b, c, ...)   TARRY_DISPATCH((TARRY_NUMBERS, a, b, c), __VA_ARGS__)
// clang-format on
