// The dtypes, under the names that the graph's text form gives them, and what all kernels share.
#pragma once

#include "ptx.cuh"

using u8 = unsigned char;
using i8 = signed char;
using i16 = short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
struct f16 {
  unsigned short bits;
};
struct bf16 {
  unsigned short bits;
};

// 16-bit reals compute in f32, and every other dtype in itself.
template <typename T>
__device__ inline T widen(T value) {
  return value;
}
__device__ inline f32 widen(f16 value) { return f16_to_float(value.bits); }
__device__ inline f32 widen(bf16 value) { return __uint_as_float(u32(value.bits) << 16); }

template <typename T>
using Wide = decltype(widen(T{}));

template <typename T>
__device__ inline T narrow(Wide<T> value) {
  return value;
}
template <>
__device__ inline f16 narrow<f16>(f32 value) {
  return {float_to_f16(value)};
}
template <>
__device__ inline bf16 narrow<bf16>(f32 value) {
  return {float_to_bf16(value)};
}

__device__ inline f32 infinity() { return __uint_as_float(0x7F800000); }

// Elements that move in one access of up to 16 bytes.
template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
  T elements[kCount];
};

// As in backend/device.h. It lies in the host's memory.
struct BadIndex {
  bool found;
  i64 index;
  i64 size;
};

// Clamps an index into [0, size), which must not be empty, and reports it if it was not there. An
// assertion would end the device for the whole process.
__device__ inline i64 checked_index(i64 index, i64 size, BadIndex* report) {
  if (index >= 0 && index < size) return index;
  report->index = index;
  report->size = size;
  report->found = true;
  return index < 0 ? 0 : size - 1;
}
