// What cuBLASLt's descriptors hold. Each is kept inside the header's opaque struct of its kind.
#pragma once

#include <cublasLt.h>

#include <array>
#include <cstdint>
#include <new>

namespace tarry::stand_in::cublas_lt {

inline constexpr uint32_t kDefaultAlignment = 256;

// A batch of column-major matrices. `ld` and `stride` count elements.
struct Layout {
  cudaDataType type;
  uint64_t rows;
  uint64_t columns;
  int64_t ld;
  int32_t batches = 1;
  int64_t stride = 0;

  bool operator==(const Layout&) const = default;
};

struct Operation {
  cublasComputeType_t compute_type = CUBLAS_COMPUTE_32F;
  cudaDataType scale_type = CUDA_R_32F;
  cublasOperation_t transpose_a = CUBLAS_OP_N;
  cublasOperation_t transpose_b = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;

  bool has_bias() const { return epilogue == CUBLASLT_EPILOGUE_BIAS; }
};

struct Preference {
  uint64_t max_workspace = 0;
  uint32_t reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  // Of A, B, C and D.
  std::array<uint32_t, 4> alignments = {kDefaultAlignment, kDefaultAlignment, kDefaultAlignment,
                                        kDefaultAlignment};
};

template <typename Contents, typename Opaque>
Contents& contents(Opaque* descriptor) {
  static_assert(sizeof(Contents) <= sizeof(Opaque));
  return *std::launder(reinterpret_cast<Contents*>(descriptor));
}

inline size_t size_of(cudaDataType type) {
  return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

// D = alpha op(A) op(B) + beta C + bias
struct Problem {
  Operation operation;
  Layout a, b, c, d;

  uint64_t k() const { return operation.transpose_a == CUBLAS_OP_N ? a.columns : a.rows; }
};

struct Operands {
  double alpha;
  double beta;
  const void* a;
  const void* b;
  const void* c;
  void* d;
};

// Does the arithmetic of a valid problem, now.
void multiply(const Problem& problem, const Operands& operands);

}  // namespace tarry::stand_in::cublas_lt
