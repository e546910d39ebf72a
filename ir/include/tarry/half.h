// The two 16-bit floating-point types. They only store: arithmetic goes through float.
//
//   tarry::BFloat16 b = 1.5f;
//   float twice = b * 2;
#pragma once

#include <cstdint>
#include <cstring>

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

}  // namespace detail

// IEEE 754 binary16.
struct Half {
  uint16_t x;

  Half() = default;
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
struct BFloat16 {
  uint16_t x;

  BFloat16() = default;
  BFloat16(float value) {
    const uint32_t bits = detail::bits_of(value);
    const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    x = static_cast<uint16_t>(is_nan ? 0x7FC0U : detail::round_off(bits, 16));
  }

  operator float() const { return detail::float_of(uint32_t{x} << 16); }
};

}  // namespace tarry
