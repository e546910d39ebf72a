// Copies and transposes of matrices, into the layouts that vector loops want.
#if defined(TARRY_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TARRY_PACK_INL_H
#undef TARRY_PACK_INL_H
#else
#define TARRY_PACK_INL_H
#endif

#include "backend/cpu/kernels/gemm.h"
#include "backend/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {

template <typename T>
HWY_INLINE void transpose_square(const T* from, int64_t from_stride, T* to, int64_t to_stride) {
  constexpr int kSize = kLanes<T>;
  Vector<T> rows[kSize];
#pragma GCC unroll 16
  for (int i = 0; i < kSize; ++i) rows[i] = load(from + i * from_stride);
#if HWY_TARGET != HWY_SCALAR
    // Each round rotates the bits of every element's index by one.
#pragma GCC unroll 4
  for (int round = 1; round < kSize; round *= 2) {
    Vector<T> next[kSize];
#pragma GCC unroll 8
    for (int i = 0; i < kSize / 2; ++i) {
      next[i] = hn::ConcatEven(hn::ScalableTag<T>(), rows[2 * i + 1], rows[2 * i]);
      next[kSize / 2 + i] = hn::ConcatOdd(hn::ScalableTag<T>(), rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSize; ++i) rows[i] = next[i];
  }
#endif
#pragma GCC unroll 16
  for (int i = 0; i < kSize; ++i) store(rows[i], to + i * to_stride);
}

template <typename T>
void pack_elements(Matrix<T> from, int64_t rows, int64_t columns, T* to, int64_t stride) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      to[i * stride + j] = from.data[i * from.row_stride + j * from.column_stride];
    }
  }
}

// Copies a matrix of any strides into contiguous rows that are `stride` apart.
template <typename T>
void pack_matrix(Matrix<T> from, int64_t rows, int64_t columns, T* to, int64_t stride) {
  if (from.column_stride == 1) {
    for (int64_t i = 0; i < rows; ++i) {
      const T* row = from.data + i * from.row_stride;
      sweep<T>(columns, [&](auto at) HWY_ATTR { at.store(at.load(row), to + i * stride); });
    }
    return;
  }
  const int64_t square_rows = from.row_stride == 1 ? rows - rows % kLanes<T> : 0;
  const int64_t square_columns = columns - columns % kLanes<T>;
  for (int64_t j = 0; j < square_columns; j += kLanes<T>) {
    for (int64_t i = 0; i < square_rows; i += kLanes<T>) {
      transpose_square(from.data + j * from.column_stride + i, from.column_stride,
                       to + i * stride + j, stride);
    }
  }
  pack_elements(from.from(0, square_columns), square_rows, columns - square_columns,
                to + square_columns, stride);
  pack_elements(from.from(square_rows, 0), rows - square_rows, columns, to + square_rows * stride,
                stride);
}

}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
