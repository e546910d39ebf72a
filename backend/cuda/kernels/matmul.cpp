// Puts a product in the terms that cuBLAS takes, and covers what it does not.
#include "backend/cuda/device/matmul.h"

#include <fmt/core.h>

#include "backend/cuda/blas.h"
#include "backend/cuda/kernels/templates.h"

namespace tarry::backend::cuda {
namespace {

// Below, every array is [batch, row, column].
enum Dim : uint8_t { kBatch, kRow, kColumn };

// Copies the array if no single stride walks its batch dimensions.
Array as_batch(KernelBuilder& builder, Array array) {
  const size_t row = array.sizes.size() - 2;
  const DimVector batch(IntArrayRef(array.sizes).slice(0, row));
  if (!merged_stride(batch, array.strides)) array = dense(builder, array);
  array.strides = {merged_stride(batch, array.strides).value_or(0), array.strides[row],
                   array.strides[row + 1]};
  array.sizes = {ir::numel(batch), array.sizes[row], array.sizes[row + 1]};
  return array;
}

bool repeats(const Array& array, Dim dim) {
  return array.sizes[dim] == 1 || array.strides[dim] == 0;
}

// The stride between the array's lines along `dim`, if they are dense and do not overlap.
std::optional<int64_t> leading_stride(const Array& array, Dim dim) {
  const Dim other = dim == kRow ? kColumn : kRow;
  const int64_t length = array.sizes[dim];
  const int64_t stride = array.sizes[other] == 1 ? length : array.strides[other];
  if ((length > 1 && array.strides[dim] != 1) || stride < length || stride > INT_MAX) return {};
  return stride;
}

std::optional<Gemm::Layout> layout_of(const Array& array) {
  for (const Dim dim : {kColumn, kRow}) {
    if (const std::optional<int64_t> leading = leading_stride(array, dim)) {
      return Gemm::Layout{dim == kRow, *leading,
                          repeats(array, kBatch) ? 0 : array.strides[kBatch]};
    }
  }
  return std::nullopt;
}

// Replaces the array with a copy if cuBLAS cannot read it where it lies.
Gemm::Layout make_readable(KernelBuilder& builder, Array& array) {
  if (const std::optional<Gemm::Layout> layout = layout_of(array)) return *layout;
  const int64_t batches = array.sizes[kBatch];
  const bool is_shared = repeats(array, kBatch);
  if (is_shared) array.sizes[kBatch] = 1;
  array = dense(builder, array);
  array.sizes[kBatch] = batches;
  if (is_shared) array.strides[kBatch] = 0;
  return {false, array.sizes[kColumn], array.strides[kBatch]};
}

// The batch as one tall matrix, if its rows are evenly spaced.
std::optional<Array> stacked(Array array) {
  const std::optional<int64_t> stride =
      merged_stride(IntArrayRef(array.sizes).slice(0, 2), array.strides);
  if (!stride) return std::nullopt;
  array.sizes = {1, array.sizes[kBatch] * array.sizes[kRow], array.sizes[kColumn]};
  array.strides = {0, *stride, array.strides[kColumn]};
  return array;
}

class Matmul {
 public:
  Matmul(KernelBuilder& builder, const Array& a, const Array& b, Array result,
         const std::optional<Array>& addend)
      : a_(as_batch(builder, a)), b_(as_batch(builder, b)), result_(std::move(result)) {
    if (addend) addend_ = as_batch(builder, *addend);
    if (suits_blas()) {
      stack_batch();
      prepare_blas(builder);
    }
    const bool is_real = isFloatingType(a_.dtype);
    const char* total = is_real ? "f64" : (a_.dtype == kInt64 ? "u64" : "u32");
    tiled_ = &instantiate(
        builder, {"matmul.cuh", "matmul", fmt::format("{}, {}", ir::name_of(a_.dtype), total),
                  "Problem", matmul::kSide * matmul::kBlockRows});
  }

  // Whether cuBLAS has an algorithm depends on alignments, and those are known only now.
  void operator()(const Launch& launch) const {
    const auto try_blas = [&](Product* product, const std::optional<Array>& addend) {
      return product->run(
          launch.queue.stream(),
          {launch.address(a_), launch.address(b_), addend ? launch.address(*addend) : nullptr,
           launch.address(result_), launch.address(workspace_)});
    };
    if (direct_ != nullptr && try_blas(direct_, addend_)) return;
    if (accumulating_ != nullptr) {
      run_tiled(launch, 0);  // With no terms, that copies the addend.
      if (try_blas(accumulating_, result_)) return;
    }
    run_tiled(launch, k());
  }

 private:
  int64_t batches() const { return a_.sizes[kBatch]; }
  int64_t m() const { return a_.sizes[kRow]; }
  int64_t n() const { return b_.sizes[kColumn]; }
  int64_t k() const { return a_.sizes[kColumn]; }

  bool suits_blas() const {
    return isFloatingType(a_.dtype) && k() > 0 && std::max({batches(), m(), n(), k()}) <= INT_MAX;
  }

  // One large product with a shared `b` is faster than many small ones.
  void stack_batch() {
    if (!repeats(b_, kBatch) || batches() * m() > INT_MAX) return;
    const std::optional<Array> a = stacked(a_);
    const std::optional<Array> addend = addend_ ? stacked(*addend_) : std::nullopt;
    if (!a || !layout_of(*a) || addend.has_value() != addend_.has_value()) return;
    a_ = *a;
    b_.sizes[kBatch] = 1;
    addend_ = addend;
  }

  void prepare_blas(KernelBuilder& builder) {
    Blas& blas = builder.blas();
    Gemm gemm = {
        a_.dtype, batches(), m(), n(), k(), make_readable(builder, a_), make_readable(builder, b_)};
    workspace_ = builder.temporary(kUInt8, {blas.workspace_bytes()});
    if (!addend_) {
      direct_ = &blas.prepare(gemm);
      return;
    }
    const auto adding = [&](Gemm::Addend kind, const Gemm::Layout& layout) {
      gemm.addend = kind;
      gemm.addend_layout = layout;
      return &blas.prepare(gemm);
    };
    const bool has_dense_rows = n() == 1 || addend_->strides[kColumn] == 1;
    const std::optional<Gemm::Layout> layout = layout_of(*addend_);
    if (has_dense_rows && repeats(*addend_, kBatch) && repeats(*addend_, kRow)) {
      direct_ = adding(Gemm::Addend::kBias, {});
    } else if (layout && !layout->transposed) {
      direct_ = adding(Gemm::Addend::kMatrix, *layout);
    }
    accumulating_ = adding(Gemm::Addend::kMatrix, {false, n(), m() * n()});
  }

  void run_tiled(const Launch& launch, int64_t terms) const {
    const auto matrices = [&](const Array& array) {
      return matmul::Matrices{launch.address(array), array.strides[kBatch], array.strides[kRow],
                              array.strides[kColumn]};
    };
    const matmul::Problem parameters = {batches(),
                                        m(),
                                        n(),
                                        terms,
                                        matrices(a_),
                                        matrices(b_),
                                        addend_ ? matrices(*addend_) : matmul::Matrices{},
                                        launch.address(result_)};
    const int64_t tiles = batches() * divide_up(m(), matmul::kSide) * divide_up(n(), matmul::kSide);
    launch.queue.run(*tiled_, grid_for(tiles), dim3(matmul::kSide, matmul::kBlockRows),
                     &parameters);
  }

  Array a_, b_, result_, workspace_;
  std::optional<Array> addend_;
  Product* direct_ = nullptr;        // Does it all in one call.
  Product* accumulating_ = nullptr;  // Adds to what is in the result.
  const Function* tiled_ = nullptr;
};

}  // namespace

void add_matmul(KernelBuilder& builder, const Array& a, const Array& b, const Array& result,
                const std::optional<Array>& addend) {
  if (result.numel() > 0) builder.add(Matmul(builder, a, b, result, addend));
}

void build_matmul(KernelBuilder& builder) {
  std::optional<Array> addend;
  if (builder.node().operands.size() > 2) addend = builder.operand(2);
  add_matmul(builder, builder.operand(0), builder.operand(1), builder.result(0), addend);
}

}  // namespace tarry::backend::cuda
