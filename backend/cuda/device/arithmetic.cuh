// What the expressions of ir/ops/pointwise.def mean on the GPU. An instruction is
//
//   convert<dtype>(expression over lift(argument)...)
#pragma once

#include "numbers.cuh"

template <typename A, typename B>
constexpr bool kIsSame = false;
template <typename A>
constexpr bool kIsSame<A, A> = true;

template <typename T>
constexpr bool kIsInteger =
    kIsSame<T, u8> || kIsSame<T, i8> || kIsSame<T, i16> || kIsSame<T, i32> || kIsSame<T, i64>;
template <typename T>
constexpr bool kIsReal = kIsSame<Wide<T>, f32> || kIsSame<T, f64>;

// An integer whose arithmetic wraps. NVRTC has no option for that, and it does optimise on the
// assumption that signed numbers never overflow.
template <typename T>
struct Integer {
  T value;

  __device__ operator T() const { return value; }
  __device__ Integer operator-() const { return {T(0 - u64(value))}; }
  __device__ Integer operator+(Integer other) const { return {T(u64(value) + u64(other.value))}; }
  __device__ Integer operator-(Integer other) const { return {T(u64(value) - u64(other.value))}; }
  __device__ Integer operator*(Integer other) const { return {T(u64(value) * u64(other.value))}; }
};

template <typename T>
__device__ inline auto lift(T value) {
  if constexpr (kIsInteger<T>) {
    return Integer<T>{value};
  } else {
    return widen(value);
  }
}

// As Scalar::to: reals become integers by way of i64, whose lowest value stands for all that do not
// fit, and anything becomes a 16-bit real by way of f32.
template <typename To, typename From>
__device__ inline To convert(From value) {
  if constexpr (kIsSame<To, From>) {
    return value;
  } else if constexpr (kIsInteger<To> && kIsReal<From>) {
    const auto real = widen(value);
    return To(real >= -0x1p63F && real < 0x1p63F ? i64(real) : i64(1ULL << 63));
  } else {
    return narrow<To>(Wide<To>(widen(value)));
  }
}

template <typename T>
__device__ inline T select(bool condition, T a, T b) {
  return condition ? a : b;
}

// A comparison with NaN is false, so each of these passes on a NaN in `b` without testing for it.
template <typename T>
__device__ inline T maximum(T a, T b) {
  return a > b || a != a ? a : b;
}
template <typename T>
__device__ inline T minimum(T a, T b) {
  return a < b || a != a ? a : b;
}

template <typename T>
__device__ inline T divide(T a, T b) {
  return a / b;
}
template <typename T>
__device__ inline Integer<T> divide(Integer<T> a, Integer<T> b) {
  if (i64(b) == -1) return -a;
  return {b == 0 ? T(0) : T(a.value / b.value)};
}

template <typename T>
__device__ inline Integer<T> fmod(Integer<T> a, Integer<T> b) {
  return b == 0 ? b : a - divide(a, b) * b;
}

template <typename T>
__device__ inline Integer<T> abs(Integer<T> a) {
  return i64(a) < 0 ? -a : a;
}

template <typename T>
__device__ inline Integer<T> pow(Integer<T> base, Integer<T> exponent) {
  i64 bits = exponent;
  if (bits < 0 && abs(base) != 1) return {0};
  if (bits < 0) bits &= 1;
  Integer<T> power = {1};
  for (; bits != 0; bits >>= 1, base = base * base) {
    if (bits & 1) power = power * base;
  }
  return power;
}
