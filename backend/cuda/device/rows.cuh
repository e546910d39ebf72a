// How the row-wise kernels walk their rows.
//
// The threads along x are a team, which takes one row at a time: a warp for short rows, and the
// whole block for long ones. It holds a span of the row in registers. Each warp has a stretch of
// that, in packs of kPack elements that are dealt to its lanes in turn. So a row that is one span
// long is read once.
//
// kPack follows from the length alone. Alignment decides how a pack is moved but not who holds it,
// and so never changes the order of a sum.
#pragma once

#include "numbers.cuh"
#include "rows.h"
#include "warp.cuh"

using namespace tarry::backend::cuda::rows;

__device__ inline i64 own_team() { return i64(blockIdx.x) * blockDim.y + threadIdx.y; }
__device__ inline i64 team_count() { return i64(gridDim.x) * blockDim.y; }

template <typename T>
__device__ inline const T* row_of(const Input& input, i64 row) {
  return static_cast<const T*>(input.data) + row * input.stride;
}

// One thread's part in a walk over the spans of a row of T.
template <typename T, int kPack>
class Span {
 public:
  static constexpr int kCount = kShare<sizeof(T)>;
  using Values = Wide<T>[kCount];

  __device__ explicit Span(i64 length) : length_(length) { count(); }

  __device__ explicit operator bool() const { return start_ < length_; }
  __device__ void operator++() {
    start_ += reach();
    count();
  }
  // If so, what one walk has loaded serves the next.
  __device__ bool is_whole_row() const { return length_ <= reach(); }

  // How many of its values this thread has, and where each lies in the row.
  __device__ int held() const { return held_; }
  __device__ i64 position(int i) const { return start_ + offset(i); }

  template <typename Visit>
  __device__ void for_each(Visit visit) const {
#pragma unroll
    for (int first = 0; first < kCount; first += kPack) {
      if (first >= held_) break;
#pragma unroll
      for (int i = first; i < first + kPack; ++i) visit(i);
    }
  }

  // No value is used until all have been asked for, so that their latencies overlap.
  template <typename Stored>
  __device__ void load(Values& values, const Stored* row) const {
    const Stored* span = row + start_;
    Pack<Stored, kPack> packs[kCount / kPack] = {};
    if (is_aligned(row)) {
#pragma unroll
      for (int i = 0; i < kCount; i += kPack) {
        if (i < held_)
          packs[i / kPack] = *reinterpret_cast<const Pack<Stored, kPack>*>(span + offset(i));
      }
    } else {
      for_each([&](int i) { packs[i / kPack].elements[i % kPack] = span[offset(i)]; });
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = widen(packs[i / kPack].elements[i % kPack]);
  }

  // Stores value(i) for each i held. The rows of a result or a temporary are always aligned.
  template <typename Stored, typename Value>
  __device__ void store(Stored* row, Value value) const {
#pragma unroll
    for (int first = 0; first < kCount; first += kPack) {
      if (first >= held_) break;
      Pack<Stored, kPack> pack;
#pragma unroll
      for (int i = 0; i < kPack; ++i) pack.elements[i] = narrow<Stored>(value(first + i));
      *reinterpret_cast<Pack<Stored, kPack>*>(row + start_ + offset(first)) = pack;
    }
  }

 private:
  __device__ static int reach() { return kCount * blockDim.x; }
  __device__ static int start_of_warp() { return threadIdx.x / kWarp * kWarp * kCount; }
  __device__ static int lane() { return threadIdx.x % kWarp; }
  // A thread's values are constant distances apart, so one register addresses them all.
  __device__ static i64 offset(int i) {
    return i64(start_of_warp() + lane() * kPack) + (i / kPack * kWarp * kPack + i % kPack);
  }
  template <typename Stored>
  __device__ static bool is_aligned(const Stored* row) {
    return kPack == 1 || reinterpret_cast<u64>(row) % alignof(Pack<Stored, kPack>) == 0;
  }

  __device__ void count() {
    const i64 left = length_ - start_ - start_of_warp();
    const u32 packs = u32(min(max(left, i64(0)), i64(kWarp * kCount))) / kPack;
    held_ = (packs + kWarp - 1 - lane()) / kWarp * kPack;
  }

  i64 length_;
  i64 start_ = 0;
  int held_;
};
