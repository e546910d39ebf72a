// The arithmetic of a product. Every matrix is first packed in the type that sums are kept in.
#include <cblas.h>

#include <bit>
#include <cmath>
#include <vector>

#include "tests/stand_ins/cublas_lt/problem.h"

// These are null under any other BLAS.
extern "C" {
// NOLINTNEXTLINE(readability-redundant-declaration)
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] int blas_thread_shutdown_();
}

namespace tarry::stand_in::cublas_lt {
namespace {

// Many ranks share a few cores, and OpenBLAS's threads spin.
[[gnu::constructor]] void stop_blas_threads() {
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

// Calls `visit(element, index)` down each column of one matrix in turn.
template <typename Visit>
void for_each_element(const void* data, const Layout& layout, int batch, Visit visit) {
  const auto walk = [&]<typename Element>(Element) {
    Element* matrix = static_cast<Element*>(const_cast<void*>(data)) + batch * layout.stride;
    for (size_t column = 0; column < layout.columns; ++column) {
      for (size_t row = 0; row < layout.rows; ++row) {
        visit(matrix[column * layout.ld + row], column * layout.rows + row);
      }
    }
  };
  switch (layout.type) {
    case CUDA_R_16F: return walk(__half{});
    case CUDA_R_16BF: return walk(__nv_bfloat16{});
    case CUDA_R_32F: return walk(float{});
    default: return walk(double{});
  }
}

template <typename Real>
std::vector<Real> packed(const void* data, const Layout& layout, int batch) {
  std::vector<Real> values(layout.rows * layout.columns);
  for_each_element(data, layout, batch, [&](auto x, size_t i) { values[i] = Real(x); });
  return values;
}

// TF32 keeps 10 bits of a float's 23.
template <typename Real>
void round_to_tf32(std::vector<Real>& values) {
  for (Real& x : values) {
    if (std::isnan(x)) continue;
    x = std::bit_cast<float>((std::bit_cast<uint32_t>(float(x)) + 0x1000U) & ~0x1FFFU);
  }
}

CBLAS_TRANSPOSE to_blas(cublasOperation_t op) {
  return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

template <typename Real, auto kGemm>
void multiply_one(const Problem& problem, const Operands& operands, int batch) {
  const Operation& operation = problem.operation;
  std::vector<Real> a = packed<Real>(operands.a, problem.a, batch);
  std::vector<Real> b = packed<Real>(operands.b, problem.b, batch);
  if (operation.compute_type == CUBLAS_COMPUTE_32F_FAST_TF32) {
    round_to_tf32(a);
    round_to_tf32(b);
  }
  const int m = problem.d.rows;
  const int n = problem.d.columns;
  std::vector<Real> d = operands.beta == 0 ? std::vector<Real>(size_t{1} * m * n)
                                           : packed<Real>(operands.c, problem.c, batch);
  kGemm(CblasColMajor, to_blas(operation.transpose_a), to_blas(operation.transpose_b), m, n,
        problem.k(), operands.alpha, a.data(), problem.a.rows, b.data(), problem.b.rows,
        operands.beta, d.data(), m);
  if (operation.has_bias()) {
    const auto bias = packed<Real>(operation.bias, {problem.d.type, problem.d.rows, 1, m}, 0);
    for (size_t column = 0; column < d.size(); column += m) {
      for (int row = 0; row < m; ++row) d[column + row] += bias[row];
    }
  }
  for_each_element(operands.d, problem.d, batch, [&](auto& x, size_t i) { x = d[i]; });
}

}  // namespace

void multiply(const Problem& problem, const Operands& operands) {
  const auto one = problem.d.type == CUDA_R_64F ? multiply_one<double, cblas_dgemm>
                                                : multiply_one<float, cblas_sgemm>;
  for (int batch = 0; batch < problem.d.batches; ++batch) one(problem, operands, batch);
}

}  // namespace tarry::stand_in::cublas_lt
