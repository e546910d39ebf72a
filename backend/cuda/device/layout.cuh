// Finds and moves the elements of strided arrays.
#pragma once

#include "numbers.cuh"

__device__ inline u32 high_product(u32 a, u32 b) { return __umulhi(a, b); }
__device__ inline u64 high_product(u64 a, u64 b) { return __umul64hi(a, b); }

// Where arrays of one shape keep each element. Index is u32 or u64, with its top bit to spare.
// kernels/layout.h makes these on the host.
template <typename Index, int kRank, int kArrays>
struct Layout {
  struct Offsets {
    Index of[kArrays];
  };

  // Innermost first.
  struct Dimension {
    u64 size;
    u64 multiplier;
    u64 shift;
    u64 strides[kArrays];

    __device__ Index divide(Index number) const {
      return (high_product(number, Index(multiplier)) + number) >> u32(shift);
    }
  } dimensions[kRank];

  // From one element to the next along the innermost dimension.
  __device__ Index step(int array) const { return Index(dimensions[0].strides[array]); }

  // Elements count in row-major order.
  __device__ Offsets locate(i64 element) const {
    Offsets offsets = {};
    Index rest = Index(element);
#pragma unroll
    for (int dim = 0; dim < kRank; ++dim) {
      const Dimension& dimension = dimensions[dim];
      const Index outer = dim + 1 < kRank ? dimension.divide(rest) : 0;
      const Index position = rest - outer * Index(dimension.size);
#pragma unroll
      for (int i = 0; i < kArrays; ++i) offsets.of[i] += position * Index(dimension.strides[i]);
      rest = outer;
    }
    return offsets;
  }
};

// Without a step, the elements are neighbours and the host has seen that they are aligned.
template <int kCount, typename T>
__device__ inline Pack<T, kCount> load(const T* first) {
  return *reinterpret_cast<const Pack<T, kCount>*>(first);
}

template <int kCount, typename T>
__device__ inline void store(T* first, const Pack<T, kCount>& pack) {
  *reinterpret_cast<Pack<T, kCount>*>(first) = pack;
}

template <int kCount, typename T, typename Index>
__device__ inline bool is_one_access(const T* first, Index step) {
  return kCount == 1 || (step == 1 && u64(first) % alignof(Pack<T, kCount>) == 0);
}

template <int kCount, typename T, typename Index>
__device__ inline Pack<T, kCount> load(const T* first, Index step) {
  if (is_one_access<kCount>(first, step)) return load<kCount>(first);
  Pack<T, kCount> pack;
  pack.elements[0] = *first;
#pragma unroll
  for (int i = 1; i < kCount; ++i) {
    pack.elements[i] = step == 0 ? pack.elements[0] : first[i * step];
  }
  return pack;
}

template <int kCount, typename T, typename Index>
__device__ inline void store(T* first, const Pack<T, kCount>& pack, Index step) {
  if (is_one_access<kCount>(first, step)) return store(first, pack);
#pragma unroll
  for (int i = 0; i < kCount; ++i) first[i * step] = pack.elements[i];
}
