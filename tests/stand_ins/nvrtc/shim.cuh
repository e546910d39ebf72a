// What NVRTC gives device code without any header, for the host compiler. Every program pays for
// parsing this, so it includes nothing of the standard library.
#pragma once

#include "kernel_abi.h"

// The sanitizer misses a struct that goes straight between memory and a call, so calls are inlined.
#define __global__ __attribute__((visibility("default"), flatten))
#define __device__
#define __host__
#define __constant__ const
#define __shared__ static
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((condition) ? void() : __builtin_trap())

using size_t = decltype(sizeof 0);
using ptrdiff_t = long;
using uint3 = StandInIndex;
using dim3 = StandInIndex;

// It never changes for any one thread, and the compiler does not instrument reads of a constant.
extern "C" const StandInPlace stand_in_place;
#define threadIdx stand_in_place.thread
#define blockIdx stand_in_place.block
#define blockDim stand_in_place.block_size
#define gridDim stand_in_place.grid_size
constexpr int warpSize = 32;

#define STAND_IN_VECTORS(name, T)                              \
  struct alignas(2 * sizeof(T)) name##2 {                      \
    T x, y;                                                    \
  };                                                           \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { \
    T x, y, z, w;                                              \
  };                                                           \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }   \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
STAND_IN_VECTORS(uchar, unsigned char)
STAND_IN_VECTORS(ushort, unsigned short)
STAND_IN_VECTORS(int, int)
STAND_IN_VECTORS(uint, unsigned)
STAND_IN_VECTORS(longlong, long long)
STAND_IN_VECTORS(ulonglong, unsigned long long)
STAND_IN_VECTORS(float, float)
STAND_IN_VECTORS(double, double)

namespace stand_in {

template <class T>
struct Identity {
  using Type = T;
};
// Keeps a parameter out of deduction, so that its argument converts.
template <class T>
using Like = typename Identity<T>::Type;

// The only forms of entry point that the emulator can call.
constexpr size_t parameter_bytes(void (&)()) { return 0; }
template <class Parameters>
constexpr size_t parameter_bytes(void (&)(const Parameters&)) {
  return sizeof(Parameters);
}

inline unsigned lane() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}

// CUDA has no shuffle of less than an int, so smaller values are promoted.
template <class T>
auto shuffle(unsigned mask, T value, unsigned source) {
  union {
    unsigned long long bits;
    decltype(+value) number;
  } word = {0};
  word.number = value;
  word.bits = stand_in_shuffle(mask, word.bits, source);
  return word.number;
}

// Threads run one at a time, so an atomic needs only to be announced as one.
template <class T, class Update>
__attribute__((no_sanitize_thread)) T atomic(T* address, Update update) {
  stand_in_atomic(address, sizeof(T));
  const T old = *address;
  *address = update(old);
  return old;
}

}  // namespace stand_in

inline void __syncthreads(int line = __builtin_LINE()) { stand_in_sync_block(line, false); }
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
  return stand_in_sync_block(line, vote);
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
  return stand_in_sync_block(line, vote) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
  return stand_in_sync_block(line, !vote) == 0;
}
inline void __syncwarp(unsigned mask = ~0U) { stand_in_ballot(mask, false); }
inline unsigned __ballot_sync(unsigned mask, int vote) { return stand_in_ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return stand_in_ballot(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return stand_in_ballot(mask, !vote) == 0; }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline void __trap() { __builtin_trap(); }

// A warp is cut into groups of `width` lanes. A lane whose source is out of reach keeps its value.
template <class T>
auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return stand_in::shuffle(mask, value, (stand_in::lane() & -width) | (source & (width - 1)));
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = stand_in::lane();
  return stand_in::shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = stand_in::lane();
  return stand_in::shuffle(mask, value, lane % width + delta < width ? lane + delta : lane);
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int flips, int width = warpSize) {
  const unsigned lane = stand_in::lane();
  const unsigned source = (lane ^ flips) % warpSize;
  return stand_in::shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

#define STAND_IN_ATOMIC(name, result)                                \
  template <class T>                                                 \
  T name(T* address, stand_in::Like<T> x) {                          \
    return stand_in::atomic(address, [=](T old) { return result; }); \
  }
STAND_IN_ATOMIC(atomicAdd, old + x)
STAND_IN_ATOMIC(atomicSub, old - x)
STAND_IN_ATOMIC(atomicMin, x < old ? x : old)
STAND_IN_ATOMIC(atomicMax, x > old ? x : old)
STAND_IN_ATOMIC(atomicAnd, (old & x))
STAND_IN_ATOMIC(atomicOr, old | x)
STAND_IN_ATOMIC(atomicXor, old ^ x)
STAND_IN_ATOMIC(atomicInc, old >= x ? 0 : old + 1)
STAND_IN_ATOMIC(atomicExch, x)
template <class T>
T atomicCAS(T* address, stand_in::Like<T> expected, stand_in::Like<T> x) {
  return stand_in::atomic(address, [=](T old) { return old == expected ? x : old; });
}
#define atomicAdd_system atomicAdd
#define atomicCAS_system atomicCAS
#define atomicExch_system atomicExch

template <class T>
T __ldg(const T* address) {
  return *address;
}
#define __ldcg __ldg
#define __ldcs __ldg

extern "C" void __tsan_read_range(void*, long);
extern "C" void __tsan_write_range(void*, long);
inline void* memcpy(void* to, const void* from, size_t bytes) {
  __tsan_read_range(const_cast<void*>(from), bytes);
  __tsan_write_range(to, bytes);
  return __builtin_memcpy(to, from, bytes);
}

#include "math.cuh"
