// The two 16-bit floating-point types. They only store: arithmetic goes through float.
//
//   tarry::BFloat16 b = 1.5f;
//   float twice = b * 2;
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>

namespace tarry {
namespace detail {

inline uint32_t bits_of(float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline float float_of(uint32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// Drops the low `shift` bits, rounding to nearest and ties to even.
inline uint32_t round_off(uint32_t bits, uint32_t shift) {
  return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1U)) >> shift;
}

// What the two types have in common.
template <typename Self>
struct Real16 {
  struct from_bits_t {};
  static constexpr from_bits_t from_bits() { return {}; }

  friend Self& operator+=(Self& self, Self other) { return self = self + other; }
  friend Self& operator-=(Self& self, Self other) { return self = self - other; }
  friend Self& operator*=(Self& self, Self other) { return self = self * other; }
  friend Self& operator/=(Self& self, Self other) { return self = self / other; }
};

// The limits of a type with a sign, then an exponent, then kFraction bits.
template <typename T, int kFraction>
struct Limits16 : std::numeric_limits<float> {
  static constexpr bool is_iec559 = kFraction == 10;
  static constexpr int digits = kFraction + 1;
  static constexpr int digits10 = kFraction * 3 / 10;
  static constexpr int max_digits10 = 2 + digits * 3 / 10;
  static constexpr int max_exponent = 1 << (14 - kFraction);
  static constexpr int min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = max_exponent * 3 / 10;
  static constexpr int min_exponent10 = (min_exponent - 1) * 3 / 10;

  static constexpr T min() { return with_bits(1 << kFraction); }
  static constexpr T max() { return with_bits(kInfinity - 1); }
  static constexpr T lowest() { return with_bits(0x8000 | (kInfinity - 1)); }
  static constexpr T epsilon() { return two_to_the(-kFraction); }
  static constexpr T round_error() { return two_to_the(-1); }
  static constexpr T infinity() { return with_bits(kInfinity); }
  static constexpr T quiet_NaN() { return with_bits(kInfinity | 1 << (kFraction - 1)); }
  static constexpr T signaling_NaN() { return with_bits(kInfinity | 1 << (kFraction - 2)); }
  static constexpr T denorm_min() { return with_bits(1); }

 private:
  static constexpr int kInfinity = 0x8000 - (1 << kFraction);

  static constexpr T with_bits(int bits) { return T(static_cast<uint16_t>(bits), T::from_bits()); }
  static constexpr T two_to_the(int power) {
    return with_bits((max_exponent - 1 + power) << kFraction);
  }
};

}  // namespace detail

// IEEE 754 binary16.
struct Half : detail::Real16<Half> {
  uint16_t x;

  Half() = default;
  constexpr Half(uint16_t bits, from_bits_t /*tag*/) : x(bits) {}
  Half(float value) {
    const uint32_t sign = (detail::bits_of(value) >> 16) & 0x8000U;
    const uint32_t magnitude = detail::bits_of(value) & 0x7FFFFFFFU;
    const uint32_t exponent = magnitude >> 23;
    uint32_t rest = 0;
    if (magnitude > 0x7F800000U) {
      rest = 0x7E00U;
    } else if (exponent > kBiasGap + 30) {
      rest = 0x7C00U;
    } else if (exponent > kBiasGap) {
      rest = detail::round_off(magnitude - (kBiasGap << 23), 13);
    } else if (exponent >= kBiasGap - 10) {  // Subnormal: the leading one becomes explicit.
      rest = detail::round_off((magnitude & 0x7FFFFFU) | 0x800000U, kBiasGap + 14 - exponent);
    }
    x = static_cast<uint16_t>(sign | rest);
  }

  operator float() const {
    const uint32_t sign = (x & 0x8000U) << 16;
    const uint32_t rest = x & 0x7FFFU;
    if (rest >= 0x7C00U) return detail::float_of(sign | 0x7F800000U | (rest << 13));
    if (rest >= 0x0400U) return detail::float_of(sign | ((rest << 13) + (kBiasGap << 23)));
    return detail::float_of(sign | detail::bits_of(static_cast<float>(rest) * 0x1p-24F));
  }

 private:
  static constexpr uint32_t kBiasGap = 127 - 15;
};

// The upper half of a float.
struct BFloat16 : detail::Real16<BFloat16> {
  uint16_t x;

  BFloat16() = default;
  constexpr BFloat16(uint16_t bits, from_bits_t /*tag*/) : x(bits) {}
  BFloat16(float value) {
    const uint32_t bits = detail::bits_of(value);
    const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    x = static_cast<uint16_t>(is_nan ? 0x7FC0U : detail::round_off(bits, 16));
  }

  operator float() const { return detail::float_of(uint32_t{x} << 16); }
};

}  // namespace tarry

template <>
class std::numeric_limits<tarry::Half> : public tarry::detail::Limits16<tarry::Half, 10> {};
template <>
class std::numeric_limits<tarry::BFloat16> : public tarry::detail::Limits16<tarry::BFloat16, 7> {};
