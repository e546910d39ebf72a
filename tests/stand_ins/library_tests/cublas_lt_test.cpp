#include <cublasLt.h>

#include <array>
#include <cmath>

#include "tests/stand_ins/library_tests/device.h"

namespace tarry::stand_in {
namespace {

struct Matrix {
  int64_t rows, columns, ld;
  int64_t stride = ld * columns;

  int64_t at(int batch, int row, int column, bool transposed = false) const {
    return batch * stride + (transposed ? row * ld + column : column * ld + row);
  }
};

constexpr int kElements = 256;

// A product with m = 3, n = 4 and k = 5, of small integers, which every type holds exactly.
template <typename T, cudaDataType kType>
struct Product {
  using Scale = std::conditional_t<kType == CUDA_R_64F, double, float>;

  static std::vector<T> pattern(int period) {
    std::vector<T> values(kElements);
    for (int i = 0; i < kElements; ++i) values[i] = float(i % period) - 3;
    return values;
  }

  cudaStream_t stream = new_stream();
  cublasLtHandle_t handle = [] {
    cublasLtHandle_t made = nullptr;
    cublasLtCreate(&made);
    return made;
  }();
  cublasComputeType_t compute = kType == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  std::array<Matrix, 4> shapes = {{{3, 5, 3}, {5, 4, 5}, {3, 4, 3}, {3, 4, 3}}};
  std::array<T*, 4> data = {upload(pattern(7), stream), upload(pattern(6), stream),
                            upload(pattern(5), stream), upload(pattern(4), stream)};
  std::array<cublasOperation_t, 2> ops = {CUBLAS_OP_N, CUBLAS_OP_N};
  int32_t batches = 1;
  Scale alpha = 1, beta = 0;
  T* bias = nullptr;
  uint32_t alignment = 256;
  size_t workspace_bytes = 512;
  char* workspace = upload(std::vector<char>(1024), stream);
  cublasLtMatmulHeuristicResult_t choice{};
  int found = 0;
  cublasLtMatmulDescOpaque_t operation{};
  std::array<cublasLtMatrixLayoutOpaque_t, 4> layouts{};

  void describe() {
    cublasLtMatmulDescInit(&operation, compute, kType == CUDA_R_64F ? kType : CUDA_R_32F);
    const auto epilogue = bias != nullptr ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &ops[0], 4);
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSB, &ops[1], 4);
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, 4);
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, 8);
    for (int i = 0; i < 4; ++i) {
      cublasLtMatrixLayoutInit(&layouts[i], kType, shapes[i].rows, shapes[i].columns, shapes[i].ld);
      cublasLtMatrixLayoutSetAttribute(&layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches,
                                       4);
      cublasLtMatrixLayoutSetAttribute(&layouts[i], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                       &shapes[i].stride, 8);
    }
  }

  cublasStatus_t choose() {
    describe();
    cublasLtMatmulPreference_t wanted = nullptr;
    cublasLtMatmulPreferenceCreate(&wanted);
    cublasLtMatmulPreferenceSetAttribute(wanted, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                         &workspace_bytes, 8);
    cublasLtMatmulPreferenceSetAttribute(wanted, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                                         &alignment, 4);
    const auto status =
        cublasLtMatmulAlgoGetHeuristic(handle, &operation, &layouts[0], &layouts[1], &layouts[2],
                                       &layouts[3], wanted, 1, &choice, &found);
    cublasLtMatmulPreferenceDestroy(wanted);
    return status;
  }

  cublasStatus_t run() {
    describe();
    return cublasLtMatmul(handle, &operation, &alpha, data[0], &layouts[0], data[1], &layouts[1],
                          &beta, data[2], &layouts[2], data[3], &layouts[3], &choice.algo,
                          workspace, workspace_bytes, stream);
  }

  std::vector<double> read(const T* from) const {
    const std::vector<T> values = download(from, kElements / 2, stream);
    return {values.begin(), values.end()};
  }

  // The gaps in D must keep their values too.
  void expect_right() {
    const auto a = read(data[0]), b = read(data[1]), c = read(data[2]);
    const auto added = bias != nullptr ? read(bias) : std::vector<double>(3);
    std::vector<double> expected = read(data[3]);
    for (int batch = 0; batch < batches; ++batch) {
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 4; ++j) {
          double sum = added[i] + (beta == 0 ? 0 : beta * c[shapes[2].at(batch, i, j)]);
          for (int k = 0; k < 5; ++k) {
            sum += alpha * a[shapes[0].at(batch, i, k, ops[0] != CUBLAS_OP_N)] *
                   b[shapes[1].at(batch, k, j, ops[1] != CUBLAS_OP_N)];
          }
          expected[shapes[3].at(batch, i, j)] = sum;
        }
      }
    }
    ASSERT_EQ(choose(), CUBLAS_STATUS_SUCCESS);
    ASSERT_EQ(found, 1);
    ASSERT_EQ(run(), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(read(data[3]), expected);
  }
};

using Floats = Product<float, CUDA_R_32F>;

template <typename P>
void expect_every_form_right() {
  for (int form = 0; form < 4; ++form) {
    P p;
    p.ops = {cublasOperation_t(form % 2), cublasOperation_t(form / 2)};
    p.shapes = {form % 2 != 0 ? Matrix{5, 3, 6} : Matrix{3, 5, 4},
                form / 2 != 0 ? Matrix{4, 5, 4, 0} : Matrix{5, 4, 7, 0}, Matrix{3, 4, 5},
                Matrix{3, 4, 8, 4}};
    p.batches = 2;
    p.alpha = 2;
    p.beta = -1;
    p.expect_right();
  }
}

TEST(CublasLt, MultipliesStridedBatchesOfEveryType) {
  expect_every_form_right<Floats>();
  expect_every_form_right<Product<double, CUDA_R_64F>>();
  expect_every_form_right<Product<__half, CUDA_R_16F>>();
  expect_every_form_right<Product<__nv_bfloat16, CUDA_R_16BF>>();
}

TEST(CublasLt, AddsABiasAndReadsCOnlyForANonzeroBeta) {
  Floats p;
  p.bias = upload(Floats::pattern(9), p.stream);
  p.data[2] = upload(std::vector<float>(kElements, NAN), p.stream);
  p.expect_right();
  p.beta = 3;
  p.data[2] = p.data[3];
  p.expect_right();
  EXPECT_EQ(download(p.workspace, 1, p.stream)[0], '\xFF');
}

TEST(CublasLt, RunsLaterWithTheScalarsOfTheCallAndRoundsToTf32) {
  for (const bool tf32 : {false, true}) {
    Floats p;
    if (tf32) p.compute = CUBLAS_COMPUTE_32F_FAST_TF32;
    p.data[0] = upload(std::vector<float>(15, 1 + 0x1p-10F + 0x1p-12F), p.stream);
    p.data[1] = upload(std::vector<float>(20, 1), p.stream);
    p.choose();
    p.alpha = 2;
    p.run();
    p.alpha = 0;
    EXPECT_EQ(p.read(p.data[3])[0], 10 * (1 + 0x1p-10 + (tf32 ? 0 : 0x1p-12)));
  }
}

TEST(CublasLt, FindsNoAlgorithmForAnAwkwardBias) {
  Floats p;
  p.alignment = 4;
  ++p.data[0];
  p.expect_right();
  p.bias = p.data[2];
  EXPECT_EQ(p.choose(), CUBLAS_STATUS_NOT_SUPPORTED);
  p.alignment = 16;
  p.batches = 2;
  EXPECT_EQ(p.choose(), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(p.found, 0);
}

TEST(CublasLt, RefusesWhatTheRealLibraryDoes) {
  const auto status_with = [](const std::function<void(Floats&)>& change) {
    Floats p;
    p.choose();
    change(p);
    return p.run();
  };
  EXPECT_EQ(status_with([](Floats& p) { p.shapes[0].ld = 2; }), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(status_with([](Floats& p) { p.shapes[1].rows = 4; }), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(status_with([](Floats& p) { p.workspace_bytes = 8; }), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(status_with([](Floats& p) { p.shapes[0].ld <<= 31; }), CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(status_with([](Floats& p) { p.compute = CUBLAS_COMPUTE_64F; }),
            CUBLAS_STATUS_NOT_SUPPORTED);

  Floats p;
  p.describe();
  EXPECT_EQ(
      cublasLtMatrixLayoutSetAttribute(&p.layouts[0], CUBLASLT_MATRIX_LAYOUT_LD, &p.batches, 4),
      CUBLAS_STATUS_INVALID_VALUE);
}

TEST(CublasLt, CatchesBreaches) {
  const auto expect_breach_with = [](const char* text, const std::function<void(Floats&)>& change) {
    expect_breach(text, [&] {
      Floats p;
      p.choose();
      change(p);
      p.run();
    });
  };
  expect_breach_with("an empty matrix", [](Floats& p) { p.shapes[0].columns = 0; });
  expect_breach_with("another problem", [](Floats& p) { p.shapes[0].ld = 4; });
  expect_breach_with("needs A aligned to 256", [](Floats& p) { p.data[0] += 4; });
  expect_breach_with("workspace is not aligned", [](Floats& p) { p.workspace += 16; });
  expect_breach_with("overlaps another operand", [](Floats& p) { p.data[3] = p.data[0]; });
  expect_breach_with("not live", [](Floats& p) { cublasLtDestroy(p.handle); });
  expect_breach_with("cublasLtCreate may wait", [](Floats& p) {
    enqueue(p.stream, {"a collective", {}, [] { return false; }, true});
    cublasLtCreate(&p.handle);
  });
  expect_breach_with("D overlap each other", [](Floats& p) {
    p.batches = 2;
    p.shapes[3].stride = 0;
    p.choose();
  });
}

TEST(CublasLt, OnlyAnAlgorithmsFirstRunWaitsForTheDevice) {
  expect_breach("after a second run", [] {
    Floats p;
    p.choose();
    p.run();
    enqueue(new_stream(), {"a collective", {}, [] { return false; }, true});
    p.run();
    std::fputs("after a second run\n", stderr);
    p.shapes[0].ld = 4;
    p.choose();
    p.run();
  });
}

}  // namespace
}  // namespace tarry::stand_in
