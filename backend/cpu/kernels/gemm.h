// Matrix products on one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tarry::backend::cpu {

template <typename T>
struct Matrix {
  const T* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  // The matrix that starts at this element.
  Matrix from(int64_t row, int64_t column) const {
    if (data == nullptr) return *this;
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
};

// c[m, n] = a[m, k] b[k, n] + addend[m, n], with all three sizes at least 1.
template <typename T>
struct Gemm {
  int64_t m, n, k;
  Matrix<T> a, b;
  T* c;
  int64_t c_stride;
  Matrix<T> addend = {};  // Absent, or with contiguous rows. It may be c.
  // Other memory, to fetch while the multipliers are busy. What has been fetched is taken off.
  std::span<const std::byte>* upcoming = nullptr;

  // The product that gives one block of c.
  Gemm block(int64_t row, int64_t column, int64_t rows, int64_t columns) const {
    return {rows,
            columns,
            k,
            a.from(row, 0),
            b.from(0, column),
            c + row * c_stride + column,
            c_stride,
            addend.from(row, column),
            upcoming};
  }
  Matrix<T> result() const { return {c, c_stride}; }
};

// Tarry's own kernel, which takes any strides. It is for the shapes on which BLAS spends much of
// its time packing and clearing. An element's value does not depend on how c is cut into blocks.
inline constexpr int64_t kGemmScratchBytes = 640 << 10;
void multiply(const Gemm<float>& gemm, std::byte* scratch);
void multiply(const Gemm<double>& gemm, std::byte* scratch);

// Whether `multiply` has vector instructions to work with on this CPU.
bool multiply_is_vectorised();

}  // namespace tarry::backend::cpu
