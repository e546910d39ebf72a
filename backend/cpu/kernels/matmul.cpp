// Cuts a batch of products into blocks for the threads, and picks the routine that computes them.

#include "backend/cpu/kernels/blas.h"
#include "backend/cpu/kernels/gemm.h"
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/walk.h"

namespace tarry::backend::cpu {
namespace {

// The last two dimensions of an array.
struct Matrices {
  explicit Matrices(const Array& array)
      : place(array),
        rows(array.sizes.end()[-2]),
        columns(array.sizes.back()),
        row_stride(array.strides.end()[-2]),
        column_stride(columns == 1 ? 1 : array.strides.back()) {}

  bool suits_blas() const { return blas_can_read(rows, columns, row_stride, column_stride); }

  template <typename T>
  Matrix<T> at(const Launch& launch, int64_t offset) const {
    return {launch.data<T>(place) + offset, row_stride, column_stride};
  }

  Place place;
  int64_t rows, columns, row_stride, column_stride;
};

template <typename T>
void multiply_integers(const Gemm<T>& gemm) {
  for (int64_t i = 0; i < gemm.m; ++i) {
    T* row = gemm.c + i * gemm.c_stride;
    const T* addend = gemm.addend.from(i, 0).data;
    for (int64_t j = 0; j < gemm.n; ++j) row[j] = addend != nullptr ? addend[j] : 0;
    for (int64_t p = 0; p < gemm.k; ++p) {
      const T factor = *gemm.a.from(i, p).data;
      const T* b = gemm.b.from(p, 0).data;
      for (int64_t j = 0; j < gemm.n; ++j) row[j] += factor * b[j * gemm.b.column_stride];
    }
  }
}

class Matmul {
 public:
  // `addend` is `c` itself if there is none, or if it has been copied there.
  Matmul(KernelBuilder& builder, const Array& a, const Array& b, const Array& addend,
         const Array& c)
      : a_(a),
        b_(b),
        addend_(addend),
        c_(c),
        has_addend_(builder.node().operands.size() > 2),
        batches_(IntArrayRef(c.sizes).slice(0, c.sizes.size() - 2),
                 {a.strides, b.strides, addend.strides, c.strides}),
        uses_blas_(prefers_blas()),
        scratch_(builder.scratch(uses_blas_ ? 0 : kGemmScratchBytes)) {
    cut_into_blocks(builder.threads());
  }

  template <typename T>
  void run(const Launch& launch) const {
    constexpr int64_t kTermsPerAddition = 4;  // Terms never leave the registers, so they are cheap.
    const int64_t across = ceil_div(c_.columns, block_columns_);
    const int64_t blocks = across * ceil_div(c_.rows, block_rows_);
    const int64_t cost = block_rows_ * block_columns_ * ceil_div(a_.columns, kTermsPerAddition);
    Bytes upcoming = launch.upcoming;
    launch.parallel_each(batches_.count() * blocks, cost, [&](int64_t item, int thread) {
      const int64_t row = item % blocks / across * block_rows_;
      const int64_t column = item % across * block_columns_;
      Gemm<T> block = product<T>(launch, item / blocks)
                          .block(row, column, std::min(block_rows_, c_.rows - row),
                                 std::min(block_columns_, c_.columns - column));
      if (thread == 0) block.upcoming = &upcoming;
      compute(block, launch.data(scratch_, thread));
    });
  }

 private:
  // BLAS earns back its packing only when every side is long.
  bool prefers_blas() const {
    constexpr int64_t kMinSide = 512;
    if (!a_.suits_blas() || !b_.suits_blas() || !c_.suits_blas()) return false;
    if (!multiply_is_vectorised()) return true;
    return std::min({c_.rows, c_.columns, a_.columns}) > kMinSide && !blas_lacks_wide_vectors();
  }

  // Every block packs its own operands, so there are no more of them than the threads need.
  void cut_into_blocks(int threads) {
    constexpr int64_t kMinSide = 64;
    int64_t down = 1;
    int64_t across = 1;
    while (batches_.count() * down * across < threads) {
      const int64_t pieces = ceil_div(threads, batches_.count() * down * across);
      const int64_t factor = pieces % 2 == 0 ? 2 : pieces;
      (c_.rows / down > c_.columns / across ? down : across) *= factor;
    }
    block_rows_ = std::min(c_.rows, round_up(ceil_div(c_.rows, down), kMinSide));
    block_columns_ = std::min(c_.columns, round_up(ceil_div(c_.columns, across), kMinSide));
  }

  template <typename T>
  Gemm<T> product(const Launch& launch, int64_t batch) const {
    const auto [a, b, addend, c] = batches_.offsets(batch);
    return {.m = c_.rows,
            .n = c_.columns,
            .k = a_.columns,
            .a = a_.at<T>(launch, a),
            .b = b_.at<T>(launch, b),
            .c = launch.data<T>(c_.place) + c,
            .c_stride = c_.columns,
            .addend = has_addend_ ? addend_.at<T>(launch, addend) : Matrix<T>()};
  }

  template <typename T>
  void compute(const Gemm<T>& gemm, [[maybe_unused]] std::byte* scratch) const {
    if constexpr (std::is_integral_v<T>) {
      multiply_integers(gemm);
    } else {
      uses_blas_ ? blas_multiply(gemm) : multiply(gemm, scratch);
    }
  }

  Matrices a_, b_, addend_, c_;
  bool has_addend_;
  Walk<4> batches_;
  bool uses_blas_;
  Scratch scratch_;
  int64_t block_rows_ = 0;
  int64_t block_columns_ = 0;
};

}  // namespace

void build_matmul(KernelBuilder& builder) {
  if (builder.result(0).numel() == 0) return;
  const Array c = builder.wide_result(0);
  const Array a = builder.wide_view(0);
  const bool has_terms = a.sizes.back() > 0;

  Array addend = c;
  if (builder.node().operands.size() > 2) {
    const Array given = builder.operand(2);
    if (has_terms && given.dtype == c.dtype && Matrices(given).column_stride == 1) {
      addend = given;
    } else {
      add_cast(builder, given, c);
    }
  } else if (!has_terms) {
    add_zeros(builder, c);
  }
  if (!has_terms) return;

  const Array b = builder.wide_view(1);
  for (const Array* each : {&b, &c, &a}) builder.wish_for(*each);
  const Matmul matmul(builder, a, b, addend, c);
  visit_wide(c.dtype, [&]<typename T>(T) {
    builder.add([matmul](const Launch& launch) { matmul.run<T>(launch); });
  });
}

}  // namespace tarry::backend::cpu
