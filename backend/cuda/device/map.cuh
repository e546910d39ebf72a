// Kernels in which each element is a job of its own. A Body has the arrays and scalars as its
// members, and does `kCount` elements from `at` on, where kCount is its kWidth or 1:
//
//   template <int kCount> void run(i64 at) const;
#pragma once

#include "numbers.cuh"

// The first threads take a pack each, and the rest one of the elements that remain. There are no
// packs if the arrays are not aligned for them.
template <typename Body>
struct Map {
  i64 packs;
  i64 count;
  Body body;

  __device__ void run(u32 block) const {
    const i64 thread = i64(block) * blockDim.x + threadIdx.x;
    if (thread < packs) return body.template run<Body::kWidth>(thread * Body::kWidth);
    const i64 at = thread + packs * (Body::kWidth - 1);
    if (at < count) body.template run<1>(at);
  }
};

// Several launches as one. queue.cpp fills it.
template <typename Body, int kCapacity>
struct MapTable {
  u32 first_blocks[kCapacity];  // All ones where there is no entry.
  Map<Body> entries[kCapacity];

  __device__ void run(u32 block) const {
    int entry = 0;
#pragma unroll
    for (int span = kCapacity; span > 1; span -= span / 2) {
      if (first_blocks[entry + span / 2] <= block) entry += span / 2;
    }
    entries[entry].run(block - first_blocks[entry]);
  }
};
