#include "backend/cpu/kernels/gemm.h"

#include <utility>

#include "backend/cpu/kernel.h"
#include "backend/cpu/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/gemm.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/kernels/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

// A tile of c is summed in registers: kTileRows by kTileVectors of them, with a few to spare.
constexpr int kTileRows = 6;
constexpr int kTileVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
template <typename T>
constexpr int64_t kPanelWidth = kTileVectors* kLanes<T>;

// Terms that are summed before they are added to c.
constexpr int64_t kSliceDepth = 128;

// The parts of the scratch. Together they fit the L2 cache.
constexpr int64_t kPackedABytes = 128 << 10;
constexpr int64_t kPackedBBytes = 256 << 10;
constexpr int64_t kTransposedCBytes = 256 << 10;
static_assert(kPackedABytes + kPackedBBytes + kTransposedCBytes <= kGemmScratchBytes);

// ---- Panels

// A block of b as panels of kPanelWidth columns, whose rows are contiguous and whole vectors.
template <typename T>
struct Panels {
  const T* data;
  int64_t row_stride;
  int64_t panel_stride;
  Matrix<T> upcoming = {};  // The next panel where it lies in memory, if it should be prefetched.
};

template <typename T>
Panels<T> pack_panels(Matrix<T> b, int64_t depth, int64_t columns, T* to) {
  const int64_t width = std::min(kPanelWidth<T>, round_up(columns, kLanes<T>));
  for (int64_t j = 0; j < columns; j += width) {
    T* panel = to + j * depth;
    // Stale padding might be subnormal, which some CPUs multiply slowly.
    if ((std::min(width, columns - j)) % kLanes<T> != 0) std::fill_n(panel, depth * width, 0);
    pack_matrix(b.from(0, j), depth, std::min(width, columns - j), panel, width);
  }
  return {to, width, depth * width};
}

// ---- Tiles

// Computes kRows rows of `tile`, which is at most kVectors wide and whose b is a panel. For each
// term it also fetches one cache line from a row of `prefetch`, unless that is absent.
template <typename T, int kRows, int kVectors>
HWY_NOINLINE void multiply_tile(const Gemm<T>& tile, Matrix<T> prefetch) {
  Vector<T> sums[kRows][kVectors];
#pragma GCC unroll 32
  for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = splat(T{0});

    // c is needed only at the end, by when it will have come.
#pragma GCC unroll 32
  for (int i = 0; i < kRows * kVectors; ++i) {
    __builtin_prefetch(tile.c + i / kVectors * tile.c_stride + i % kVectors * kLanes<T>, 1, 2);
  }

  const T* a = tile.a.data;
  const T* b = tile.b.data;
  for (int64_t left = tile.k; left > 0; --left, a += tile.a.column_stride, b += tile.b.row_stride) {
    if (prefetch.data != nullptr) {
      __builtin_prefetch(prefetch.data, 0, 2);
      prefetch.data += prefetch.row_stride;
    }
    Vector<T> columns[kVectors];
#pragma GCC unroll 4
    for (int j = 0; j < kVectors; ++j) columns[j] = load(b + j * kLanes<T>);
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      const Vector<T> factor = splat(a[i * tile.a.row_stride]);
#pragma GCC unroll 4
      for (int j = 0; j < kVectors; ++j) sums[i][j] = hn::MulAdd(factor, columns[j], sums[i][j]);
    }
  }

  const Matrix<T> addend = tile.addend;
  const int64_t stride = tile.c_stride;
  T* c = tile.c;
#pragma GCC unroll 32
  for (int index = 0; index < kRows * kVectors; ++index) {
    const int i = index / kVectors;
    const int64_t column = index % kVectors * kLanes<T>;
    Vector<T> sum = sums[i][index % kVectors];
    if (addend.data != nullptr) sum += load(addend.data + i * addend.row_stride + column);
    store(sum, c + i * stride + column);
  }
}

template <typename T, int kRows, int kVectors = kTileVectors>
HWY_INLINE void multiply_vectors(const Gemm<T>& tile, Matrix<T> prefetch) {
  if constexpr (kVectors > 1) {
    if (tile.n <= (kVectors - 1) * kLanes<T>)
      return multiply_vectors<T, kRows, kVectors - 1>(tile, prefetch);
  }
  multiply_tile<T, kRows, kVectors>(tile, prefetch);
}

template <typename T, int kRows>
HWY_INLINE void multiply_columns(const Gemm<T>& tile, Matrix<T> prefetch) {
  if (tile.n % kLanes<T> == 0) return multiply_vectors<T, kRows>(tile, prefetch);
  // The last vector would reach past the end of c's rows.
  T padded[kRows * kPanelWidth<T>] = {};
  Gemm<T> staged = {tile.m, tile.n, tile.k, tile.a, tile.b, padded, kPanelWidth<T>};
  if (tile.addend.data != nullptr) {
    pack_matrix(tile.addend, kRows, tile.n, padded, kPanelWidth<T>);
    staged.addend = staged.result();
  }
  multiply_vectors<T, kRows>(staged, prefetch);
  pack_matrix(staged.result(), kRows, tile.n, tile.c, tile.c_stride);
}

// As many of the upcoming cache lines as the tile has terms, as the rows of a matrix.
template <typename T>
HWY_INLINE Matrix<T> take_upcoming(const Gemm<T>& tile) {
  const size_t bytes = tile.k * kCacheLine;
  if (tile.upcoming == nullptr || tile.upcoming->size() < bytes) return {};
  const Bytes lines = std::exchange(*tile.upcoming, tile.upcoming->subspan(bytes));
  return {reinterpret_cast<const T*>(lines.data()), kCacheLine / sizeof(T)};
}

// Computes kRows rows of `gemm`, from `row` on, with `b` in place of its own.
template <typename T, int kRows>
void multiply_rows(const Gemm<T>& gemm, int64_t row, const Panels<T>& b) {
  // The first few tiles each prefetch a column of cache lines.
  const int64_t line = row / kTileRows * kCacheLine / sizeof(T);
  const Matrix<T> prefetch = line < kPanelWidth<T> ? b.upcoming.from(0, line) : Matrix<T>();
  const T* panel = b.data;
  for (int64_t j = 0; j < gemm.n; j += kPanelWidth<T>, panel += b.panel_stride) {
    Gemm<T> tile = gemm.block(row, j, kRows, std::min(kPanelWidth<T>, gemm.n - j));
    for (int64_t start = 0; start < gemm.k; start += kSliceDepth) {
      tile.k = std::min(kSliceDepth, gemm.k - start);
      tile.a = gemm.a.from(row, start);
      tile.b = {panel + start * b.row_stride, b.row_stride};
      multiply_columns<T, kRows>(tile, prefetch.data != nullptr ? prefetch : take_upcoming(tile));
      tile.addend = tile.result();
    }
  }
}

template <typename T>
void multiply_panels(const Gemm<T>& gemm, const Panels<T>& b) {
  int64_t row = 0;
  // Two tiles of four rows keep the multipliers busier than one of six and one of two.
  for (; gemm.m - row >= kTileRows && gemm.m - row != 8; row += kTileRows) {
    multiply_rows<T, kTileRows>(gemm, row, b);
  }
  for (; gemm.m - row >= 4; row += 4) multiply_rows<T, 4>(gemm, row, b);
  for (; row < gemm.m; ++row) multiply_rows<T, 1>(gemm, row, b);
}

// ---- Blocks

// Whether `rows` rows lie close enough together to stay in cache without being packed.
template <typename T>
bool is_compact(int64_t rows, int64_t stride) {
  return rows * stride * static_cast<int64_t>(sizeof(T)) <= kPackedBBytes / 2;
}

// Up to `depth` terms of every element, added to those before `start`.
template <typename T>
Gemm<T> slice_of(Gemm<T> gemm, int64_t start, int64_t depth) {
  gemm.k = std::min(depth, gemm.k - start);
  gemm.a = gemm.a.from(0, start);
  gemm.b = gemm.b.from(start, 0);
  if (start > 0) gemm.addend = gemm.result();
  return gemm;
}

// Computes a product whose b fits the scratch.
template <typename T>
void multiply_block(const Gemm<T>& gemm, std::byte* scratch) {
  const bool b_is_usable = gemm.b.column_stride == 1 && gemm.n % kLanes<T> == 0 &&
                           (gemm.m <= kTileRows || is_compact<T>(gemm.k, gemm.b.row_stride));
  const Panels<T> b = b_is_usable
                          ? Panels<T>{gemm.b.data, gemm.b.row_stride, kPanelWidth<T>}
                          : pack_panels(gemm.b, gemm.k, gemm.n, reinterpret_cast<T*>(scratch));
  constexpr int64_t kPackedRows = 48;
  const bool a_fits = gemm.k * kPackedRows * static_cast<int64_t>(sizeof(T)) <= kPackedABytes;
  if (gemm.a.row_stride != 1 || is_compact<T>(gemm.k, gemm.a.column_stride) || !a_fits) {
    return multiply_panels(gemm, b);
  }
  // Each step along k would touch another line of a transposed a, often in the same cache set.
  T* packed = reinterpret_cast<T*>(scratch + kPackedBBytes);
  for (int64_t row = 0; row < gemm.m; row += kPackedRows) {
    Gemm<T> part = gemm.block(row, 0, std::min(kPackedRows, gemm.m - row), gemm.n);
    pack_matrix(part.a.transposed(), gemm.k, part.m, packed, kPackedRows);
    part.a = {packed, 1, kPackedRows};
    multiply_panels(part, b);
  }
}

template <typename T>
void multiply_blocks(const Gemm<T>& gemm, std::byte* scratch) {
  constexpr int64_t kCapacity = kPackedBBytes / sizeof(T);
  const int64_t widest = kCapacity / std::min(gemm.k, kSliceDepth) / kPanelWidth<T>;
  const int64_t width = std::min(widest * kPanelWidth<T>, round_up(gemm.n, kLanes<T>));
  // A narrow b leaves room for several slices, and then the rows of a are read in long runs.
  const bool is_narrow = width <= kPanelWidth<T> && gemm.a.column_stride == 1;
  const int64_t depth =
      is_narrow ? std::max<int64_t>(1, kCapacity / width / kSliceDepth) * kSliceDepth : kSliceDepth;
  for (int64_t start = 0; start < gemm.k; start += depth) {
    for (int64_t j = 0; j < gemm.n; j += width) {
      multiply_block(slice_of(gemm, start, depth).block(0, j, gemm.m, std::min(width, gemm.n - j)),
                     scratch);
    }
  }
}

// Computes the transpose of c, so that the small a is packed and the large b is read only once.
template <typename T>
void multiply_transposed(const Gemm<T>& gemm, std::byte* scratch) {
  T* transposed = reinterpret_cast<T*>(scratch + kPackedBBytes + kPackedABytes);
  const int64_t width = kTransposedCBytes / sizeof(T) / gemm.m;
  for (int64_t j = 0; j < gemm.n; j += width) {
    const Gemm<T> part = gemm.block(0, j, gemm.m, std::min(width, gemm.n - j));
    Gemm<T> mirror = {part.n,     part.m, part.k, part.b.transposed(), part.a.transposed(),
                      transposed, part.m};
    if (part.addend.data != nullptr) {
      pack_matrix(part.addend.transposed(), mirror.m, mirror.n, transposed, mirror.n);
      mirror.addend = mirror.result();
    }
    multiply_blocks(mirror, scratch);
    pack_matrix(mirror.result().transposed(), part.m, part.n, part.c, part.c_stride);
  }
}

// Takes a large, row-major b one panel at a time. With few rows there is too little arithmetic to
// make up for waiting on memory, so each panel is fetched while the one before is multiplied.
template <typename T>
void multiply_streaming(const Gemm<T>& gemm, std::byte* scratch) {
  for (int64_t start = 0; start < gemm.k; start += kSliceDepth) {
    const Gemm<T> slice = slice_of(gemm, start, kSliceDepth);
    for (int64_t j = 0; j < gemm.n; j += kPanelWidth<T>) {
      const Gemm<T> block = slice.block(0, j, gemm.m, std::min(kPanelWidth<T>, gemm.n - j));
      Panels<T> b = pack_panels(block.b, block.k, block.n, reinterpret_cast<T*>(scratch));
      if (j + 2 * kPanelWidth<T> <= gemm.n) {
        b.upcoming = block.b.from(0, kPanelWidth<T>);
      } else if (start + 2 * kSliceDepth <= gemm.k) {
        b.upcoming = slice.b.from(kSliceDepth, 0);
      }
      multiply_panels(block, b);
    }
  }
}

template <typename T>
void multiply_any(const Gemm<T>& gemm, std::byte* scratch) {
  const bool few_rows = gemm.m > kTileRows && gemm.m <= 64 && gemm.n >= 8 * gemm.m;
  if (few_rows && gemm.b.column_stride != 1 && gemm.m % kLanes<T> == 0) {
    return multiply_transposed(gemm, scratch);
  }
  if (few_rows && gemm.b.column_stride == 1 && !is_compact<T>(gemm.k, gemm.b.row_stride)) {
    return multiply_streaming(gemm, scratch);
  }
  multiply_blocks(gemm, scratch);
}

// Highway exports functions, not templates.
void multiply_f32(const Gemm<float>& gemm, std::byte* scratch) { multiply_any(gemm, scratch); }
void multiply_f64(const Gemm<double>& gemm, std::byte* scratch) { multiply_any(gemm, scratch); }
bool is_vectorised() { return HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3; }

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

HWY_EXPORT(multiply_f32);
HWY_EXPORT(multiply_f64);
HWY_EXPORT(is_vectorised);

void multiply(const Gemm<float>& gemm, std::byte* scratch) {
  HWY_DYNAMIC_DISPATCH(multiply_f32)(gemm, scratch);
}

void multiply(const Gemm<double>& gemm, std::byte* scratch) {
  HWY_DYNAMIC_DISPATCH(multiply_f64)(gemm, scratch);
}

bool multiply_is_vectorised() { return HWY_DYNAMIC_DISPATCH(is_vectorised)(); }

}  // namespace tarry::backend::cpu
#endif
