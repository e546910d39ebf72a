// Creating, changing and destroying cuBLASLt's descriptors.
#include <cstring>
#include <string>

#include "tests/stand_ins/cublas_lt/problem.h"
#include "tests/stand_ins/emulator.h"

using namespace tarry::stand_in;
using namespace tarry::stand_in::cublas_lt;

namespace {

template <typename Opaque, typename Contents>
cublasStatus_t init(Opaque* descriptor, size_t size, const Contents& value) {
  if (descriptor == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  if (size < sizeof(Opaque)) return CUBLAS_STATUS_ALLOC_FAILED;
  new (descriptor) Contents(value);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename Opaque, typename Contents>
cublasStatus_t create(Opaque** descriptor, const Contents& value) {
  if (descriptor == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  *descriptor = new Opaque;
  return init(*descriptor, sizeof(Opaque), value);
}

template <typename Opaque>
cublasStatus_t destroy(Opaque* descriptor) {
  delete descriptor;
  return CUBLAS_STATUS_SUCCESS;
}

// The bytes given to a SetAttribute call.
struct Value {
  const void* data;
  size_t size;

  template <typename Field>
  cublasStatus_t store(Field& field) const {
    if (data == nullptr || size != sizeof(Field)) return CUBLAS_STATUS_INVALID_VALUE;
    std::memcpy(&field, data, size);
    return CUBLAS_STATUS_SUCCESS;
  }

  // For an attribute of which only the default is emulated.
  cublasStatus_t expect(int32_t usual, const std::string& what) const {
    int32_t given = usual;
    const cublasStatus_t status = store(given);
    if (given != usual) breach("cuBLASLt: " + what + " is not emulated");
    return status;
  }
};

[[noreturn]] void not_emulated(const std::string& function, int attribute) {
  breach(function + ": attribute " + std::to_string(attribute) + " is not emulated");
}

}  // namespace

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matLayout, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t cols,
                                                 int64_t ld) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return init(matLayout, size, Layout{type, rows, cols, ld});
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* matLayout, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t ld) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return create(matLayout, Layout{type, rows, cols, ld});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t matLayout) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return destroy(matLayout);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout,
                                                cublasLtMatrixLayoutAttribute_t attr,
                                                const void* buf, size_t sizeInBytes) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  if (matLayout == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  auto& layout = contents<Layout>(matLayout);
  const Value value{buf, sizeInBytes};
  switch (attr) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE: return value.store(layout.type);
    case CUBLASLT_MATRIX_LAYOUT_ORDER: return value.expect(CUBLASLT_ORDER_COL, "this order");
    case CUBLASLT_MATRIX_LAYOUT_ROWS: return value.store(layout.rows);
    case CUBLASLT_MATRIX_LAYOUT_COLS: return value.store(layout.columns);
    case CUBLASLT_MATRIX_LAYOUT_LD: return value.store(layout.ld);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return value.store(layout.batches);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return value.store(layout.stride);
    default: not_emulated(__func__, attr);
  }
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmulDesc, size_t size,
                                               cublasComputeType_t computeType,
                                               cudaDataType_t scaleType) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return init(matmulDesc, size, Operation{computeType, scaleType});
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmulDesc,
                                        cublasComputeType_t computeType, cudaDataType_t scaleType) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return create(matmulDesc, Operation{computeType, scaleType});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmulDesc) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return destroy(matmulDesc);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void* buf,
                                              size_t sizeInBytes) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  if (matmulDesc == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  auto& operation = contents<Operation>(matmulDesc);
  const Value value{buf, sizeInBytes};
  switch (attr) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return value.store(operation.compute_type);
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return value.store(operation.scale_type);
    case CUBLASLT_MATMUL_DESC_POINTER_MODE:
      return value.expect(CUBLASLT_POINTER_MODE_HOST, "a scalar in device memory");
    case CUBLASLT_MATMUL_DESC_TRANSA: return value.store(operation.transpose_a);
    case CUBLASLT_MATMUL_DESC_TRANSB: return value.store(operation.transpose_b);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return value.store(operation.epilogue);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return value.store(operation.bias);
    default: not_emulated(__func__, attr);
  }
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref, size_t size) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return init(pref, size, Preference{});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* pref) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return create(pref, Preference{});
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t pref) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  return destroy(pref);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr,
                                                    const void* buf, size_t sizeInBytes) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  if (pref == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  auto& wanted = contents<Preference>(pref);
  const Value value{buf, sizeInBytes};
  switch (attr) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return value.store(wanted.max_workspace);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return value.store(wanted.reduction_schemes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return value.store(wanted.alignments[0]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return value.store(wanted.alignments[1]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return value.store(wanted.alignments[2]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return value.store(wanted.alignments[3]);
    default: not_emulated(__func__, attr);
  }
}
