// The two tiled products of which attention and its gradient are made.
//
// A block owns kRows positions of one head, its rows, and passes over the positions of the other
// side kColumns at a time. Features go through shared memory one chunk at a time, so that any width
// fits in the 48 KiB that a kernel gets without asking, and several blocks share a multiprocessor
// to hide each other's loads.
//
// A warp owns 16 consecutive rows, and eight of its lanes share four of them. In f32 a thread then
// holds 4 x 8 scores, and does 128 FMAs for every twelve 16-byte reads of shared memory. Rows there
// are padded by one pack, which keeps those reads free of bank conflicts.
#pragma once

#include "attention.h"
#include "numbers.cuh"
#include "warp.cuh"

using namespace tarry::backend::cuda::attention;

constexpr int kLanes = 8;
constexpr int kOwnRows = 4;
constexpr int kWarpRows = kOwnRows * kWarp / kLanes;
static_assert(kThreads / kWarp * kWarpRows == kRows && kLanes * 16 == kChunkBytes);

__device__ inline int own_lane() { return threadIdx.x % kLanes; }
__device__ inline int first_row_of_warp() { return threadIdx.x / kWarp * kWarpRows; }
__device__ inline int own_row(int i) {
  return first_row_of_warp() + threadIdx.x % kWarp / kLanes + i * (kWarp / kLanes);
}
__device__ inline int own_column(int j) { return own_lane() + j * kLanes; }

// Up to kRows consecutive positions of one head.
template <typename T>
struct Strip {
  __device__ Strip(const Heads& array, i64 batch, i64 head, i64 first, int count, i64 width)
      : data(static_cast<T*>(array.data) + batch * array.batch_stride + head * array.head_stride +
             first * array.position_stride),
        array(array),
        count(count),
        width(width) {}

  __device__ T& at(int position, i64 feature) const {
    return data[position * array.position_stride + feature * array.feature_stride];
  }

  T* data;
  const Heads& array;
  int count;
  i64 width;
};

// It lies in shared memory, and the whole block calls each of its functions.
template <typename T>
class Tiles {
 public:
  using Real = Wide<T>;
  static constexpr int kPack = 16 / sizeof(Real);
  static constexpr int kChunk = kLanes * kPack;
  static constexpr int kColumns = 2 * kChunk;
  static constexpr int kOwnColumns = kColumns / kLanes;

  using Scores = Real[kOwnRows][kOwnColumns];
  // A thread's part of kChunks chunks of the block's results.
  template <int kChunks>
  using Sums = Real[kOwnRows][kChunks][kPack];

  // scores[row, column] = the dot product of rows[row] and columns[column], or 0 past their ends.
  __device__ void dot(Scores& scores, const Strip<T>& rows, const Strip<T>& columns, bool packed) {
    for_each_score([&](int i, int j) { scores[i][j] = 0; });
    for (i64 feature = 0; feature < rows.width; feature += kChunk) {
      stage<2>(rows, feature, columns, feature, packed);
      if (first_row_of_warp() >= rows.count) continue;
      const Reals* left = chunks_[0][own_row(0)];
      const Reals* right = chunks_[1][own_column(0)];
#pragma unroll 2
      for (int pack = 0; pack < kLanes; ++pack) {
        Reals a[kOwnRows];
#pragma unroll
        for (int i = 0; i < kOwnRows; ++i) a[i] = left[i * (kWarp / kLanes) * (kLanes + 1) + pack];
#pragma unroll
        for (int j = 0; j < kOwnColumns; ++j) {
          const Reals b = right[j * kLanes * (kLanes + 1) + pack];
#pragma unroll
          for (int i = 0; i < kOwnRows; ++i) {
            Real score = scores[i][j];
#pragma unroll
            for (int e = 0; e < kPack; ++e) score = fma(a[i].elements[e], b.elements[e], score);
            scores[i][j] = score;
          }
        }
      }
    }
  }

  // This thread's weights for weigh(). Only its own warp reads them.
  __device__ Real& weight(int i, int j) {
    return weights_[own_row(i)][own_column(j) / kPack].elements[own_column(j) % kPack];
  }

  // sums[row] += weight[row, column] * columns[column], over the features from `first` on. The
  // weights of this warp's rows are zero outside the columns [begin, end).
  template <int kChunks>
  __device__ void weigh(Sums<kChunks>& sums, const Strip<T>& columns, i64 first, int begin, int end,
                        bool packed) {
    constexpr int kStaged = kChunks < 2 ? kChunks : 2;
#pragma unroll
    for (int chunk = 0; chunk < kChunks; chunk += kStaged) {
      const i64 feature = first + chunk * kChunk;
      if (feature >= columns.width) break;
      stage<kStaged>(columns, feature, columns, feature + kChunk, packed);
#pragma unroll 1
      for (int pack = begin / kPack; pack * kPack < end; ++pack) {
        Reals a[kOwnRows];
#pragma unroll
        for (int i = 0; i < kOwnRows; ++i) a[i] = weights_[own_row(i)][pack];
#pragma unroll
        for (int staged = 0; staged < kStaged; ++staged) {
#pragma unroll
          for (int column = 0; column < kPack; ++column) {
            add_outer_product<kChunks>(sums, chunk + staged, a, column,
                                       chunks_[staged][pack * kPack + column][own_lane()]);
          }
        }
      }
    }
    __syncwarp();  // The weights may now be replaced.
  }

  template <typename Visit>
  __device__ static void for_each_score(Visit visit) {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
#pragma unroll
      for (int j = 0; j < kOwnColumns; ++j) visit(i, j);
    }
  }

  template <int kChunks>
  __device__ static void scale_row(Sums<kChunks>& sums, int i, Real factor) {
#pragma unroll
    for (int at = 0; at < kChunks * kPack; ++at) sums[i][at / kPack][at % kPack] *= factor;
  }

  // Into a result, which is dense, from the feature `first` on.
  template <int kChunks>
  __device__ static void store(const Strip<T>& rows, i64 first, const Sums<kChunks>& sums) {
    rows.width % kPack == 0 ? store_by<kPack, kChunks>(rows, first, sums)
                            : store_by<1, kChunks>(rows, first, sums);
  }

 private:
  using Reals = Pack<Real, kPack>;
  using Stored = Pack<T, kPack>;
  using Chunk = Reals[kRows][kLanes + 1];
  static constexpr int kRowsPerPass = kThreads / kLanes;
  using Fetched = Stored[kRows / kRowsPerPass];

  template <int kCount, int kChunks>
  __device__ static void store_by(const Strip<T>& rows, i64 first, const Sums<kChunks>& sums) {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      if (own_row(i) >= rows.count) break;
      T* row = &rows.at(own_row(i), 0);
#pragma unroll
      for (int at = 0; at < kChunks * kPack; at += kCount) {
        const i64 feature = first + at / kPack * kChunk + own_lane() * kPack + at % kPack;
        if (feature >= rows.width) break;
        Pack<T, kCount> pack;
#pragma unroll
        for (int e = 0; e < kCount; ++e)
          pack.elements[e] = narrow<T>(sums[i][at / kPack][at % kPack + e]);
        *reinterpret_cast<Pack<T, kCount>*>(row + feature) = pack;
      }
    }
  }

  template <int kChunks>
  __device__ static void add_outer_product(Sums<kChunks>& sums, int chunk,
                                           const Reals (&a)[kOwnRows], int column,
                                           const Reals& shared) {
    const Reals b = shared;
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const Real factor = a[i].elements[column];
#pragma unroll
      for (int e = 0; e < kPack; ++e) {
        sums[i][chunk][e] = fma(factor, b.elements[e], sums[i][chunk][e]);
      }
    }
  }

  // Fills the first kCount chunks, with zeros past the ends. Packs are all requested before any is
  // used, so that their latencies overlap each other and the wait for the chunks to be free.
  template <int kCount>
  __device__ void stage(const Strip<T>& a, i64 a_feature, const Strip<T>& b, i64 b_feature,
                        bool packed) {
    if (packed) {
      Fetched from_a = {}, from_b = {};
      fetch(from_a, a, a_feature);
      if (kCount > 1) fetch(from_b, b, b_feature);
      __syncthreads();
      deposit(chunks_[0], from_a);
      if (kCount > 1) deposit(chunks_[1], from_b);
    } else {
      __syncthreads();
      copy_elements(chunks_[0], a, a_feature);
      if (kCount > 1) copy_elements(chunks_[1], b, b_feature);
    }
    __syncthreads();
  }

  __device__ static void fetch(Fetched& packs, const Strip<T>& strip, i64 first) {
    const i64 feature = first + own_lane() * kPack;
    const int row = threadIdx.x / kLanes;
    const int rows_left = feature < strip.width ? strip.count - row : 0;
    const T* source = strip.data + row * strip.array.position_stride + feature;
#pragma unroll
    for (int pass = 0; pass < kRows / kRowsPerPass; ++pass) {
      if (pass * kRowsPerPass < rows_left) packs[pass] = *reinterpret_cast<const Stored*>(source);
      source += kRowsPerPass * strip.array.position_stride;
    }
  }

  __device__ static void deposit(Chunk& chunk, const Fetched& packs) {
#pragma unroll
    for (int pass = 0; pass < kRows / kRowsPerPass; ++pass) {
      Reals reals;
#pragma unroll
      for (int e = 0; e < kPack; ++e) reals.elements[e] = widen(packs[pass].elements[e]);
      chunk[pass * kRowsPerPass + threadIdx.x / kLanes][own_lane()] = reals;
    }
  }

  __device__ static void copy_elements(Chunk& chunk, const Strip<T>& strip, i64 first) {
    const int feature = threadIdx.x % kChunk;
#pragma unroll 2
    for (int row = threadIdx.x / kChunk; row < kRows; row += kThreads / kChunk) {
      const bool exists = row < strip.count && first + feature < strip.width;
      chunk[row][feature / kPack].elements[feature % kPack] =
          exists ? widen(strip.at(row, first + feature)) : 0;
    }
  }

  Chunk chunks_[2];
  Reals weights_[kRows][kColumns / kPack + 1];
};
