// What the host and the tiled product share.
#pragma once

namespace tarry::backend::cuda::matmul {

// A block of kSide x kBlockRows threads computes a square of the result.
constexpr int kSide = 32;
constexpr int kBlockRows = 8;

struct Matrices {
  const void* data;
  long long batch_stride, row_stride, column_stride;
};

struct Problem {
  long long batches, m, n, k;
  Matrices a, b;
  Matrices addend;  // Its data is null if there is none.
  void* result;
};

}  // namespace tarry::backend::cuda::matmul
