// The bodies of take, put and put_add, for map.cuh. They run over the index's shape, and the
// elements of a pack share one index. An array that is addressed through the index
// has its stride along that dimension apart from the layout.
#pragma once

#include "arithmetic.cuh"
#include "layout.cuh"
#include "sort.cuh"

template <typename T, typename Layout>
struct Take {
  enum { kIndex, kX };

  Layout layout;
  const i64* index;
  const T* x;
  T* y;
  i64 size;
  i64 stride;
  BadIndex* report;

  static constexpr int kWidth = 16 / sizeof(T);

  template <int kCount>
  __device__ void run(i64 at) const {
    const auto offsets = layout.locate(at);
    const i64 position = checked_index(index[offsets.of[kIndex]], size, report);
    if (size == 0) return store(y + at, Pack<T, kCount>{});  // There is nothing to clamp to.
    store(y + at, load<kCount>(x + offsets.of[kX] + position * stride, layout.step(kX)));
  }
};

// An element stands for a sorted key. Of those with equal indices the last does the work of all, so
// each element of the base has one writer, which meets its sources in row-major order.
template <typename T, bool kAdds, typename Layout>
struct Put {
  enum { kLine, kRank, kBase, kSource };

  Layout layout;
  const u64* keys;
  T* base;
  const T* source;
  i64 length;
  i64 position_bits;
  i64 base_stride;
  i64 source_stride;

  static constexpr int kWidth = 16 / sizeof(T);

  template <int kCount>
  __device__ void run(i64 at) const {
    const auto offsets = layout.locate(at);
    const u64* line = keys + offsets.of[kLine];
    const i64 last = offsets.of[kRank];
    const u64 index = line[last] >> position_bits;
    if (last + 1 < length && line[last + 1] >> position_bits == index) return;

    const u64 lowest_key = index << position_bits;
    const auto source_of = [&](i64 rank) {
      return source + offsets.of[kSource] + (line[rank] - lowest_key) * source_stride;
    };
    T* target = base + offsets.of[kBase] + index * base_stride;
    Pack<T, kCount> result;
    if constexpr (kAdds) {
      const bool is_alone = last == 0 || line[last - 1] < lowest_key;
      const i64 first = is_alone ? last : count_below(line, last, lowest_key);
      result = load<kCount>(target, layout.step(kBase));
      // With the choice made outside the loop, the loads for a popular index can overlap.
      const auto step = layout.step(kSource);
      if (!is_alone && is_one_access<kCount>(source + offsets.of[kSource], step) &&
          source_stride % kCount == 0) {
        add<8>(result, first, last, [&](i64 rank) { return load<kCount>(source_of(rank)); });
      } else {
        add<1>(result, first, last, [&](i64 rank) { return load<kCount>(source_of(rank), step); });
      }
    } else {
      result = load<kCount>(source_of(last), layout.step(kSource));
    }
    store(target, result, layout.step(kBase));
  }

  template <int kBatch, int kCount, typename Terms>
  __device__ static void add(Pack<T, kCount>& pack, i64 first, i64 last, Terms terms_of) {
    Wide<T> sums[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] = widen(pack.elements[i]);
#pragma unroll 1
    for (i64 rank = first; rank <= last; rank += kBatch) {
      const int count = min(last + 1 - rank, i64(kBatch));
      Pack<T, kCount> terms[kBatch];
#pragma unroll
      for (int j = 0; j < kBatch; ++j) terms[j] = terms_of(rank + (j < count ? j : 0));
#pragma unroll
      for (int j = 0; j < kBatch; ++j) {
#pragma unroll
        for (int i = 0; i < kCount; ++i) {
          if (j < count) sums[i] = lift(sums[i]) + lift(terms[j].elements[i]);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) pack.elements[i] = narrow<T>(sums[i]);
  }
};
