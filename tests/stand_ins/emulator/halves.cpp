// PTX's cvt.rn between float and the 16-bit formats. Like it, they give 0x7fff for every NaN.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "tests/stand_ins/emulator/kernel_abi.h"

namespace {

constexpr uint16_t kNaN = 0x7fff;
constexpr uint32_t kF16Infinity = 0x7c00;
constexpr uint32_t kF16SmallestNormal = 0x0400;
constexpr int kF16DroppedBits = 13;
constexpr uint32_t kF16BiasDifference = (127 - 15) << 23;

uint32_t shift_to_nearest_even(uint32_t bits, int shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

}  // namespace

float stand_in_f16_to_float(unsigned short bits) {
  const uint32_t magnitude = bits & 0x7fff;
  if (magnitude > kF16Infinity) return NAN;
  float value = std::bit_cast<float>((magnitude << kF16DroppedBits) + kF16BiasDifference);
  if (magnitude == kF16Infinity) value = INFINITY;
  if (magnitude < kF16SmallestNormal) value = magnitude * 0x1p-24F;
  return bits == magnitude ? value : -value;
}

unsigned short stand_in_float_to_f16(float value) {
  if (std::isnan(value)) return kNaN;
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const float magnitude = std::fabs(value);
  if (magnitude < 0x1p-14F) return sign | std::lrint(magnitude * 0x1p24F);
  const uint32_t bits = std::bit_cast<uint32_t>(magnitude) - kF16BiasDifference;
  return sign | std::min(shift_to_nearest_even(bits, kF16DroppedBits), kF16Infinity);
}

unsigned short stand_in_float_to_bf16(float value) {
  return std::isnan(value) ? kNaN : shift_to_nearest_even(std::bit_cast<uint32_t>(value), 16);
}
