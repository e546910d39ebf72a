// A plain tiled product, for integers and whatever else cuBLAS cannot do. It takes any strides.
#pragma once

#include "matmul.h"
#include "numbers.cuh"

using namespace tarry::backend::cuda::matmul;

// Zero outside the matrix.
template <typename T>
__device__ inline Wide<T> element(const Matrices& x, i64 batch, i64 row, i64 rows, i64 column,
                                  i64 columns) {
  if (x.data == nullptr || row >= rows || column >= columns) return 0;
  const i64 at = batch * x.batch_stride + row * x.row_stride + column * x.column_stride;
  return widen(static_cast<const T*>(x.data)[at]);
}

// Total is unsigned for integers, so that sums wrap, and f64 for reals, since k may be enormous.
template <typename T, typename Total>
__device__ void matmul(const Problem& p) {
  constexpr int kOwnRows = kSide / kBlockRows;
  __shared__ Total a[kSide][kSide], b[kSide][kSide];
  const i64 down = (p.m + kSide - 1) / kSide;
  const i64 across = (p.n + kSide - 1) / kSide;
  for (i64 tile = blockIdx.x; tile < p.batches * down * across; tile += gridDim.x) {
    const i64 batch = tile / across / down;
    const i64 top = tile / across % down * kSide;
    const i64 column = tile % across * kSide + threadIdx.x;
    Total totals[kOwnRows] = {};
    for (i64 first = 0; first < p.k; first += kSide) {
      for (int row = threadIdx.y; row < kSide; row += kBlockRows) {
        a[row][threadIdx.x] = element<T>(p.a, batch, top + row, p.m, first + threadIdx.x, p.k);
        b[row][threadIdx.x] = element<T>(p.b, batch, first + row, p.k, column, p.n);
      }
      __syncthreads();
      const int terms = column < p.n ? int(min(p.k - first, i64(kSide))) : 0;
      for (int term = 0; term < terms; ++term) {
        const Total factor = b[term][threadIdx.x];
#pragma unroll
        for (int i = 0; i < kOwnRows; ++i)
          totals[i] += a[threadIdx.y + i * kBlockRows][term] * factor;
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const i64 row = top + threadIdx.y + i * kBlockRows;
      if (row >= p.m || column >= p.n) break;
      const Total total = totals[i] + Total(element<T>(p.addend, batch, row, p.m, column, p.n));
      static_cast<T*>(p.result)[(batch * p.m + row) * p.n + column] = narrow<T>(Wide<T>(total));
    }
  }
}
