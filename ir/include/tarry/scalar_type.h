// Element types.
//
//   tarry::zeros({2, 3}, tarry::kBFloat16);
//   tarry::elementSize(tarry::kInt64);  // 8
#pragma once

#include <cstddef>
#include <cstdint>

#include <tarry/half.h>

namespace tarry {

// Numbered as in LibTorch.
enum class ScalarType : int8_t {
  Byte = 0,
  Char = 1,
  Short = 2,
  Int = 3,
  Long = 4,
  Half = 5,
  Float = 6,
  Double = 7,
  Bool = 11,
  BFloat16 = 15,
};
using Dtype = ScalarType;

inline constexpr ScalarType kBool = ScalarType::Bool;
inline constexpr ScalarType kUInt8 = ScalarType::Byte, kByte = kUInt8;
inline constexpr ScalarType kInt8 = ScalarType::Char, kChar = kInt8;
inline constexpr ScalarType kInt16 = ScalarType::Short, kShort = kInt16;
inline constexpr ScalarType kInt32 = ScalarType::Int, kInt = kInt32;
inline constexpr ScalarType kInt64 = ScalarType::Long, kLong = kInt64;
inline constexpr ScalarType kFloat16 = ScalarType::Half, kHalf = kFloat16;
inline constexpr ScalarType kBFloat16 = ScalarType::BFloat16;
inline constexpr ScalarType kFloat32 = ScalarType::Float, kFloat = kFloat32;
inline constexpr ScalarType kFloat64 = ScalarType::Double, kDouble = kFloat64;

inline constexpr ScalarType kAllScalarTypes[] = {kBool,  kUInt8,   kInt8,     kInt16,   kInt32,
                                                 kInt64, kFloat16, kBFloat16, kFloat32, kFloat64};

// Calls `visitor` with a zero of the C++ type that stores `type`.
template <typename Visitor>
constexpr decltype(auto) visit_scalar_type(ScalarType type, Visitor&& visitor) {
  switch (type) {
    case kBool: return visitor(bool{});
    case kUInt8: return visitor(uint8_t{});
    case kInt8: return visitor(int8_t{});
    case kInt16: return visitor(int16_t{});
    case kInt32: return visitor(int32_t{});
    case kInt64: return visitor(int64_t{});
    case kFloat16: return visitor(Half{});
    case kBFloat16: return visitor(BFloat16{});
    case kFloat32: return visitor(float{});
    case kFloat64: break;
  }
  return visitor(double{});
}

constexpr size_t elementSize(ScalarType type) {
  return visit_scalar_type(type, [](auto zero) { return sizeof zero; });
}

constexpr bool isReducedFloatingType(ScalarType type) {
  return type == kFloat16 || type == kBFloat16;
}

constexpr bool isFloatingType(ScalarType type) {
  return type == kFloat32 || type == kFloat64 || isReducedFloatingType(type);
}

constexpr bool isIntegralType(ScalarType type, bool include_bool) {
  return type == kBool ? include_bool : !isFloatingType(type);
}

}  // namespace tarry
