// A merge sort in which each key finds its own place, by a search of the run beside its own.
#pragma once

#include "numbers.cuh"
#include "sort.h"

template <typename Index>
__device__ inline Index count_below(const u64* keys, Index count, u64 key) {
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
template <typename Index>
__device__ inline Index merged_place(const u64* line, Index length, Index at, Index run) {
  const Index other = (at & -run) ^ run;
  return (at & ~run) + count_below(line + other, min(run, length - other), line[at]);
}

// A block takes several short lines, or one run of a long one.
__device__ inline void sort_tiles(const Sort& sort) {
  __shared__ u64 rounds[2][kSortTile];
  const i64 runs_per_line = (sort.length + sort.run - 1) / sort.run;
  const i64 run = (i64(blockIdx.x) * blockDim.x + threadIdx.x) / sort.run;
  const i64 line = run / runs_per_line;
  const i64 start = run % runs_per_line * sort.run;
  const i64 first = line * sort.length + start;
  const int length = line < sort.lines ? min(sort.run, sort.length - start) : 0;
  int at = threadIdx.x & (sort.run - 1);
  const int home = threadIdx.x - at;
  const bool has_key = at < length;

  u64 key = 0;
  if (has_key) {
    const i64 index = checked_index(static_cast<const i64*>(sort.input)[first + at], sort.size,
                                    static_cast<BadIndex*>(sort.report));
    key = u64(index) << sort.position_bits | (start + at);
  }
  for (int sorted = 1, round = 0; sorted < sort.run; sorted *= 2, round ^= 1) {
    if (has_key) rounds[round][home + at] = key;
    __syncthreads();
    if (has_key) at = merged_place(rounds[round] + home, length, at, sorted);
  }
  if (has_key) static_cast<u64*>(sort.keys)[first + at] = key;
}

__device__ inline void merge_runs(const Sort& sort) {
  const i64 element = i64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (element >= sort.lines * sort.length) return;
  const i64 at = element % sort.length;
  const u64* line = static_cast<const u64*>(sort.input) + (element - at);
  static_cast<u64*>(sort.keys)[element - at + merged_place(line, sort.length, at, sort.run)] =
      line[at];
}
