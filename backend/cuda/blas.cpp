// cuBLAS is column-major, and sees a row-major matrix as its transpose. So it is asked for
// result' = b' a': its A is `b`, its B is `a`, and a bias runs down its columns as it expects.
#include "backend/cuda/blas.h"

#include <cublasLt.h>

#include <array>
#include <bit>

#include "ir/fail.h"
#include "ir/type.h"

namespace tarry::backend::cuda {
namespace {

// The fastest kernels need this much. Telling larger alignments apart would only make the same
// product look new whenever its memory moves.
constexpr uint32_t kFullAlignment = 16;

// Some of cuBLAS's kernels put the batch along a side of the grid that ends at 65,535. A multiple
// of kFullAlignment leaves each part of a larger batch as well aligned as the first.
constexpr int64_t kMostBatches = 65536 - kFullAlignment;

template <typename Opaque>
using Owned = std::unique_ptr<Opaque, cublasStatus_t (*)(Opaque*)>;

cudaDataType type_of(ScalarType dtype) {
  switch (dtype) {
    case kFloat16: return CUDA_R_16F;
    case kBFloat16: return CUDA_R_16BF;
    case kFloat32: return CUDA_R_32F;
    default: return CUDA_R_64F;
  }
}

cublasComputeType_t compute_type_of(ScalarType dtype, bool allows_tf32) {
  if (dtype == kFloat64) return CUBLAS_COMPUTE_64F;
  return dtype == kFloat32 && allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

// Keeps its descriptors, and an algorithm for each alignment that it has met.
class LtProduct final : public Product {
 public:
  LtProduct(Context& context, cublasLtHandle_t handle, size_t workspace_bytes, const Gemm& gemm)
      : context_(context),
        handle_(handle),
        workspace_bytes_(workspace_bytes),
        gemm_(gemm),
        result_layout_{false, gemm.n, gemm.m * gemm.n},
        operation_(describe_operation()),
        a_(describe(gemm.a, gemm.m, gemm.k)),
        b_(describe(gemm.b, gemm.k, gemm.n)),
        addend_(describe(addend_layout(), gemm.m, gemm.n)),
        result_(describe(result_layout_, gemm.m, gemm.n)) {}

  bool run(cudaStream_t stream, const GemmAddresses& at) override {
    const std::lock_guard lock(mutex_);
    if (gemm_.addend == Gemm::Addend::kBias) {
      // The heuristic cannot be told a bias's alignment, and may pick a kernel that faults on less.
      if (alignment_of(at.addend, {}) < kFullAlignment) return false;
      set(operation_.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, at.addend);
    }
    const Alignments alignments = alignments_of(at);
    if (const auto known = algorithms_.find(alignments); known != algorithms_.end()) {
      return known->second && multiply(*known->second, stream, at);
    }
    // cuBLAS loads a kernel at its first use, which waits for the device.
    return context_.when_idle([&] {
      std::optional<cublasLtMatmulAlgo_t> algorithm = choose(alignments);
      if (algorithm && !multiply(*algorithm, stream, at)) algorithm.reset();
      algorithms_.emplace(alignments, algorithm);
      return algorithm.has_value();
    });
  }

 private:
  using Alignments = std::array<uint32_t, 4>;  // In bytes, of cuBLAS's A, B, C and D.

  void check(cublasStatus_t status, std::string_view action) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    fail("matmul", "cuBLAS cannot {} {}[{}, {}, {}] by [{}, {}, {}]: {}", action,
         ir::name_of(gemm_.dtype), gemm_.batches, gemm_.m, gemm_.k, gemm_.batches, gemm_.k, gemm_.n,
         cublasLtGetStatusName(status));
  }
  void check_setup(cublasStatus_t status) const { check(status, "set up the product of"); }

  template <typename Value>
  void set(cublasLtMatmulDesc_t to, cublasLtMatmulDescAttributes_t name, Value value) const {
    check_setup(cublasLtMatmulDescSetAttribute(to, name, &value, sizeof value));
  }
  template <typename Value>
  void set(cublasLtMatrixLayout_t to, cublasLtMatrixLayoutAttribute_t name, Value value) const {
    check_setup(cublasLtMatrixLayoutSetAttribute(to, name, &value, sizeof value));
  }
  template <typename Value>
  void set(cublasLtMatmulPreference_t to, cublasLtMatmulPreferenceAttributes_t name,
           Value value) const {
    check_setup(cublasLtMatmulPreferenceSetAttribute(to, name, &value, sizeof value));
  }

  // Unless there is a matrix to add, cuBLAS's C is the result, and is not read.
  bool adds_matrix() const { return gemm_.addend == Gemm::Addend::kMatrix; }
  const Gemm::Layout& addend_layout() const {
    return adds_matrix() ? gemm_.addend_layout : result_layout_;
  }

  Owned<cublasLtMatmulDescOpaque_t> describe_operation() const {
    cublasLtMatmulDesc_t operation = nullptr;
    check_setup(cublasLtMatmulDescCreate(&operation,
                                         compute_type_of(gemm_.dtype, context_.settings().tf32),
                                         gemm_.dtype == kFloat64 ? CUDA_R_64F : CUDA_R_32F));
    Owned<cublasLtMatmulDescOpaque_t> owned(operation, cublasLtMatmulDescDestroy);
    set(operation, CUBLASLT_MATMUL_DESC_TRANSA, gemm_.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(operation, CUBLASLT_MATMUL_DESC_TRANSB, gemm_.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (gemm_.addend == Gemm::Addend::kBias) {
      set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    }
    return owned;
  }

  Owned<cublasLtMatrixLayoutOpaque_t> describe(const Gemm::Layout& layout, int64_t rows,
                                               int64_t columns) const {
    if (!layout.transposed) std::swap(rows, columns);
    cublasLtMatrixLayout_t matrix = nullptr;
    check_setup(
        cublasLtMatrixLayoutCreate(&matrix, type_of(gemm_.dtype), rows, columns, layout.leading));
    Owned<cublasLtMatrixLayoutOpaque_t> owned(matrix, cublasLtMatrixLayoutDestroy);
    if (gemm_.batches > 1) {
      set(matrix, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(gemm_.batches));
      set(matrix, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout.batch_stride);
    }
    return owned;
  }

  // Of every matrix in the batch.
  uint32_t alignment_of(const std::byte* first, const Gemm::Layout& layout) const {
    const uint64_t step = gemm_.batches > 1 ? layout.batch_stride * elementSize(gemm_.dtype) : 0;
    return 1U << std::countr_zero(reinterpret_cast<uintptr_t>(first) | step | kFullAlignment);
  }

  Alignments alignments_of(const GemmAddresses& at) const {
    const uint32_t result = alignment_of(at.result, result_layout_);
    return {alignment_of(at.b, gemm_.b), alignment_of(at.a, gemm_.a),
            adds_matrix() ? alignment_of(at.addend, gemm_.addend_layout) : result, result};
  }

  std::optional<cublasLtMatmulAlgo_t> choose(const Alignments& alignments) const {
    cublasLtMatmulPreference_t preference = nullptr;
    check_setup(cublasLtMatmulPreferenceCreate(&preference));
    const Owned<cublasLtMatmulPreferenceOpaque_t> owned(preference,
                                                        cublasLtMatmulPreferenceDestroy);
    set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{workspace_bytes_});
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignments[0]);
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignments[1]);
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignments[2]);
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignments[3]);
    if (isReducedFloatingType(gemm_.dtype)) {
      // The other ways to split a sum would round its parts to 16 bits.
      set(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
          uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    }

    cublasLtMatmulHeuristicResult_t best = {};
    int found = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle_, operation_.get(), b_.get(), a_.get(), addend_.get(),
                                       result_.get(), preference, 1, &best, &found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return std::nullopt;
    check(status, "choose how to multiply");
    if (found == 0 || best.state != CUBLAS_STATUS_SUCCESS) return std::nullopt;
    return best.algo;
  }

  // The heuristic sees no addresses, so cuBLAS may yet refuse the algorithm that it chose.
  bool multiply(const cublasLtMatmulAlgo_t& algorithm, cudaStream_t stream,
                const GemmAddresses& at) const {
    const auto factor = [&](int value) -> const void* {
      static constexpr float kFloats[] = {0, 1};
      static constexpr double kDoubles[] = {0, 1};
      if (gemm_.dtype == kFloat64) return &kDoubles[value];
      return &kFloats[value];
    };
    const cublasStatus_t status = cublasLtMatmul(
        handle_, operation_.get(), factor(1), at.b, b_.get(), at.a, a_.get(),
        factor(adds_matrix() ? 1 : 0), adds_matrix() ? at.addend : at.result, addend_.get(),
        at.result, result_.get(), &algorithm, at.workspace, workspace_bytes_, stream);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
    check(status, "multiply");
    return true;
  }

  Context& context_;
  cublasLtHandle_t handle_;
  const size_t workspace_bytes_;
  const Gemm gemm_;
  const Gemm::Layout result_layout_;
  const Owned<cublasLtMatmulDescOpaque_t> operation_;
  const Owned<cublasLtMatrixLayoutOpaque_t> a_, b_, addend_, result_;

  std::mutex mutex_;  // Also for the bias's address, which is part of `operation_`.
  std::map<Alignments, std::optional<cublasLtMatmulAlgo_t>> algorithms_;
};

// A batch of more than kMostBatches, as several calls.
class ProductInParts final : public Product {
 public:
  ProductInParts(Blas& blas, const Gemm& gemm)
      : gemm_(gemm),
        full_(blas.prepare(part_of(gemm, kMostBatches))),
        last_(blas.prepare(part_of(gemm, (gemm.batches - 1) % kMostBatches + 1))) {}

  bool run(cudaStream_t stream, const GemmAddresses& at) override {
    for (int64_t first = 0; first < gemm_.batches; first += kMostBatches) {
      Product& part = first + kMostBatches < gemm_.batches ? full_ : last_;
      if (!part.run(stream, from_batch(first, at))) return false;
    }
    return true;
  }

 private:
  static Gemm part_of(Gemm gemm, int64_t batches) {
    gemm.batches = batches;
    return gemm;
  }

  GemmAddresses from_batch(int64_t batch, GemmAddresses at) const {
    const int64_t bytes = batch * static_cast<int64_t>(elementSize(gemm_.dtype));
    at.a += bytes * gemm_.a.batch_stride;
    at.b += bytes * gemm_.b.batch_stride;
    if (gemm_.addend == Gemm::Addend::kMatrix)
      at.addend += bytes * gemm_.addend_layout.batch_stride;
    at.result += bytes * gemm_.m * gemm_.n;
    return at;
  }

  const Gemm gemm_;
  Product& full_;
  Product& last_;
};

}  // namespace

Blas::Blas(Context& context) : context_(context) {
  const cublasStatus_t status = context_.when_idle([&] { return cublasLtCreate(&handle_); });
  if (status != CUBLAS_STATUS_SUCCESS) {
    fail("cuda", "cannot start cuBLAS: {}", cublasLtGetStatusName(status));
  }
}

Blas::~Blas() { cublasLtDestroy(handle_); }

// NVIDIA's advice: Hopper's kernels have use for more than earlier ones.
int64_t Blas::workspace_bytes() const {
  return int64_t{context_.architecture() >= 90 ? 32 : 4} << 20;
}

Product& Blas::prepare(const Gemm& gemm) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Product>& product = products_[gemm];
  if (product) return *product;
  if (gemm.batches > kMostBatches) {
    product = std::make_unique<ProductInParts>(*this, gemm);
  } else {
    product = std::make_unique<LtProduct>(context_, handle_, workspace_bytes(), gemm);
  }
  return *product;
}

}  // namespace tarry::backend::cuda
