#include "backend/cpu/kernels/blas.h"

#include <cblas.h>

#include <algorithm>
#include <climits>
#include <string_view>

// These are null under any other BLAS.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] int blas_thread_shutdown_();
}
// NOLINTEND(readability-redundant-declaration)

namespace tarry::backend::cpu {
namespace {

// OpenBLAS starts a spinning thread for every core as it loads. Products are split over Tarry's own
// threads instead, so that ranks keep to their share of the machine.
[[gnu::constructor]] void stop_blas_threads() {
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

bool is_row_major(int64_t columns, int64_t row_stride, int64_t column_stride) {
  return column_stride == 1 && row_stride >= columns;
}

struct Layout {
  CBLAS_TRANSPOSE transpose;
  int stride;
};

template <typename T>
Layout layout_of(const Matrix<T>& matrix, int64_t columns) {
  if (is_row_major(columns, matrix.row_stride, matrix.column_stride)) {
    return {CblasNoTrans, static_cast<int>(matrix.row_stride)};
  }
  return {CblasTrans, static_cast<int>(matrix.column_stride)};
}

template <typename T, typename Routine>
void call(Routine routine, const Gemm<T>& gemm) {
  const bool adds = gemm.addend.data != nullptr;
  for (int64_t i = 0; adds && gemm.addend.data != gemm.c && i < gemm.m; ++i) {
    std::copy_n(gemm.addend.from(i, 0).data, gemm.n, gemm.c + i * gemm.c_stride);
  }
  const Layout a = layout_of(gemm.a, gemm.k);
  const Layout b = layout_of(gemm.b, gemm.n);
  routine(CblasRowMajor, a.transpose, b.transpose, gemm.m, gemm.n, gemm.k, 1, gemm.a.data, a.stride,
          gemm.b.data, b.stride, adds ? 1 : 0, gemm.c, gemm.c_stride);
}

}  // namespace

bool blas_can_read(int64_t rows, int64_t columns, int64_t row_stride, int64_t column_stride) {
  if (std::max({rows, columns, row_stride, column_stride}) > INT_MAX) return false;
  return is_row_major(columns, row_stride, column_stride) ||
         (row_stride == 1 && column_stride >= rows);
}

bool blas_lacks_wide_vectors() {
  if (openblas_get_corename == nullptr) return false;
  constexpr std::string_view kFallbacks[] = {"Katmai",  "Prescott",  "Core2",
                                             "Nehalem", "Barcelona", "Sandybridge"};
  const std::string_view kernel = openblas_get_corename();
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && (kernel == "Haswell" || kernel == "Zen")) return true;
#endif
  return std::ranges::count(kFallbacks, kernel) > 0;
}

void blas_multiply(const Gemm<float>& gemm) { call(cblas_sgemm, gemm); }
void blas_multiply(const Gemm<double>& gemm) { call(cblas_dgemm, gemm); }

}  // namespace tarry::backend::cpu
