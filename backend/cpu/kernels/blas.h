// Large matrix products, through CBLAS on one thread.
#pragma once

#include "backend/cpu/kernels/gemm.h"

namespace tarry::backend::cpu {

// Whether BLAS can read a matrix of this layout where it lies.
bool blas_can_read(int64_t rows, int64_t columns, int64_t row_stride, int64_t column_stride);

// Whether the library chose kernels with narrower vectors than the CPU has. OpenBLAS does so for a
// CPU that is newer than it knows.
bool blas_lacks_wide_vectors();

// blas_can_read() must hold for a, b and c.
void blas_multiply(const Gemm<float>& gemm);
void blas_multiply(const Gemm<double>& gemm);

}  // namespace tarry::backend::cpu
