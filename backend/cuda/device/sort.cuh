// A merge sort in which each key finds its own place, by a search of the run beside its own. The
// keys of a line all differ, since each holds its position.
#pragma once

#include "arithmetic.cuh"
#include "sort.h"

template <typename Key, typename Index>
__device__ inline Index count_below(const Key* keys, Index count, Key key) {
  Index low = 0;
  while (low < count) {
    const Index middle = (low + count) >> 1;
    if (keys[middle] < key) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

// Where the key at `at` goes when sorted runs of `run` keys, a power of two, merge in pairs.
template <typename Key, typename Index>
__device__ inline Index merged_place(const Key* line, Index length, Index at, Index run) {
  const Index other = (at & -run) ^ run;
  return (at & ~run) + count_below(line + other, min(run, length - other), line[at]);
}

// A key is an index above its position, so equal indices come together and keep their order.
struct ByIndex {
  using Key = u64;

  __device__ static Key key_of(const Sort& sort, i64 element, i64 position) {
    const i64 index = checked_index(static_cast<const i64*>(sort.input)[element], sort.size,
                                    static_cast<BadIndex*>(sort.report));
    return u64(index) << sort.position_bits | position;
  }
};

template <typename T, bool kDescending>
struct ByValue {
  struct Key {
    i64 position;
    u64 rank;

    __device__ bool operator<(Key other) const {
      return rank != other.rank ? rank < other.rank : position < other.position;
    }
  };

  __device__ static Key key_of(const Sort& sort, i64 element, i64 position) {
    const u64 rank = rank_of(widen(static_cast<const T*>(sort.input)[element]));
    return {position, kDescending ? ~rank : rank};
  }

  // A number that orders as the value does.
  __device__ static u64 rank_of(Wide<T> value) {
    constexpr u64 kSign = 1ULL << 63;
    if constexpr (kIsReal<T>) {
      if (value != value) return ~0ULL;
      const u64 bits = __double_as_longlong(value == 0 ? 0.0 : f64(value));
      return bits & kSign ? ~bits : bits | kSign;
    } else {
      return u64(i64(value)) ^ kSign;
    }
  }
};

// A block takes several short lines, or one run of a long one.
template <typename Order>
__device__ inline void sort_tiles(const Sort& sort) {
  using Key = typename Order::Key;
  __shared__ Key rounds[2][kSortTile];
  const i64 runs_per_line = (sort.length + sort.run - 1) / sort.run;
  const i64 run = (i64(blockIdx.x) * blockDim.x + threadIdx.x) / sort.run;
  const i64 line = run / runs_per_line;
  const i64 start = run % runs_per_line * sort.run;
  const i64 first = line * sort.length + start;
  const int length = line < sort.lines ? min(sort.run, sort.length - start) : 0;
  int at = threadIdx.x & (sort.run - 1);
  const int home = threadIdx.x - at;
  const bool has_key = at < length;

  const Key key = has_key ? Order::key_of(sort, first + at, start + at) : Key{};
  for (int sorted = 1, round = 0; sorted < sort.run; sorted *= 2, round ^= 1) {
    if (has_key) rounds[round][home + at] = key;
    __syncthreads();
    if (has_key) at = merged_place(rounds[round] + home, length, at, sorted);
  }
  if (has_key) static_cast<Key*>(sort.keys)[first + at] = key;
}

template <typename Order>
__device__ inline void merge_runs(const Sort& sort) {
  using Key = typename Order::Key;
  const i64 element = i64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (element >= sort.lines * sort.length) return;
  const i64 at = element % sort.length;
  const Key* line = static_cast<const Key*>(sort.input) + (element - at);
  static_cast<Key*>(sort.keys)[element - at + merged_place(line, sort.length, at, sort.run)] =
      line[at];
}
