// The bodies of iota, uniform and normal, for map.cuh. They give the CPU's numbers.
#pragma once

#include "arithmetic.cuh"
#include "layout.cuh"

// Number is f64 or i64.
template <typename T, typename Number>
struct Iota {
  T* y;
  Number start;
  Number step;

  static constexpr int kWidth = 16 / sizeof(T);

  template <int kCount>
  __device__ void run(i64 at) const {
    Pack<T, kCount> pack;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      pack.elements[i] = convert<T>(lift(start) + lift(Number(at + i)) * lift(step));
    }
    store(y + at, pack);
  }
};

// Philox4x32-10, from Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3" (2011).
__device__ inline uint4 philox(u64 counter, u64 key) {
  uint4 words = {u32(counter), u32(counter >> 32), 0, 0};
  u32 key0 = u32(key);
  u32 key1 = u32(key >> 32);
#pragma unroll
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
    const u64 first = u64(0xD2511F53U) * words.x;
    const u64 second = u64(0xCD9E8D57U) * words.z;
    words = {u32(second >> 32) ^ words.y ^ key0, u32(second), u32(first >> 32) ^ words.w ^ key1,
             u32(first)};
  }
  return words;
}

template <typename Real>
__device__ inline Real fraction(u32 high, u32 low) {
  if constexpr (kIsSame<Real, f32>) {
    return f32(high >> 8) * 0x1p-24F;
  } else {
    return f64(u64(high) << 21 | low >> 11) * 0x1p-53;
  }
}

// Where in Philox's stream each element is.
struct InOrder {
  u64 seed;
  u64 offset;

  __device__ uint4 words(i64 at) const { return philox(offset + at, seed); }
};

struct Placed {
  const u64* key;
  const u64* positions;

  __device__ uint4 words(i64 at) const { return philox(key[1] + positions[at], key[0]); }
};

template <typename T, bool kIsNormal, typename Stream>
struct Random {
  T* y;
  Stream stream;

  static constexpr int kWidth = 1;  // Arithmetic bounds it, not memory.

  template <int>
  __device__ void run(i64 at) const {
    using Real = Wide<T>;
    const uint4 words = stream.words(at);
    const Real u = fraction<Real>(words.x, words.y);
    if constexpr (kIsNormal) {
      const Real v = fraction<Real>(words.z, words.w);
      y[at] = narrow<T>(sqrt(-2 * log(1 - u)) * cospi(2 * v));
    } else {
      // Rounding to 16 bits must not reach 1.
      constexpr Real kLimit = kIsSame<T, f16> ? 1 - 0x1p-11F : kIsSame<T, bf16> ? 1 - 0x1p-8F : 1;
      y[at] = narrow<T>(minimum(u, kLimit));
    }
  }
};
