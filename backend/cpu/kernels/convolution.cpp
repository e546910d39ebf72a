// The three convolutions, as products with the unfolded pixels of one tile and a few channels at a
// time. How a sum is ordered depends on the shapes alone, and not on the number of threads.

#include "backend/cpu/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/convolution.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/kernels/pack-inl.h"
#include "backend/cpu/kernels/unfold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

// With no more rows than this, multiply() reads the unfolded pixels where they lie.
constexpr int64_t kMaxUnfoldedRows = 120;
// The gradient of the weights is summed in at least this many tasks, if there are tiles enough.
constexpr int64_t kMinWeightTasks = 32;

// What the three share. It works on one tile of one group.
template <typename T>
class Convolver {
 public:
  Convolver(KernelBuilder& builder, const ir::Convolution& convolution)
      : shape(convolution),
        tiles(shape),
        chunks(shape.channels, kMaxUnfoldedRows / shape.taps()),
        terms(shape.channels * shape.taps()),
        unfolder_(builder, shape, tiles[0]),
        unfolded_(builder.scratch(chunks.largest() * shape.taps() * stride() * sizeof(T))),
        outputs_(builder.scratch(round_up(shape.filters, kLanes<T>) * stride() * sizeof(T))),
        gemm_(builder.scratch(kGemmScratchBytes)) {}

  // Between the rows of a thread's two matrices, which have a column for each position.
  int64_t stride() const { return unfolder_.matrix_stride(); }
  // Of one tile and one chunk of channels.
  int64_t cost() const {
    return tiles[0].positions() * chunks.largest() * shape.taps() * ceil_div(shape.filters, 4);
  }

  struct Task {
    const Launch& launch;
    int thread;
    int64_t group;
  };

  T* unfolded(const Task& task) const {
    return task.launch.template data<T>(unfolded_, task.thread);
  }
  T* outputs(const Task& task) const { return task.launch.template data<T>(outputs_, task.thread); }

  void multiply(const Task& task, const Gemm<T>& gemm) const {
    cpu::multiply(gemm, task.launch.data(gemm_, task.thread));
  }

  void unfold(const Task& task, const Tile& tile, Interval channels, const T* x) const {
    T* rows = unfolded(task);
    for (int64_t c = channels.begin; c < channels.end; ++c, rows += shape.taps() * stride()) {
      unfolder_.unfold(task.launch, task.thread, tile, x + x_offset(task, 0, c), 0, rows);
    }
  }

  void fold(const Task& task, const Tile& tile, Interval channels, T* x) const {
    const T* rows = unfolded(task);
    for (int64_t c = channels.begin; c < channels.end; ++c, rows += shape.taps() * stride()) {
      unfolder_.fold(task.launch, task.thread, tile, rows, x + x_offset(task, 0, c));
    }
  }

  // Copies the tile's part of y into outputs(), with a row for each filter.
  void gather_outputs(const Task& task, const Tile& tile, const T* y) const {
    T* to = outputs(task);
    for_images(task, tile, [&](int64_t offset, int64_t column) HWY_ATTR {
      pack_matrix<T>({y + offset, shape.positions()}, shape.filters, tile.positions_per_image(),
                     to + column, stride());
    });
    for (int64_t f = 0; f < shape.filters; ++f) {
      store(splat(T{0}), to + f * stride() + tile.positions());
    }
  }

  // Calls visit(where the tile starts in y, the column of that position) for each of its images.
  template <typename Visit>
  void for_images(const Task& task, const Tile& tile, const Visit& visit) const {
    const int64_t start = tile.rows.begin * shape.columns.positions + tile.columns.begin;
    for (int64_t i = 0; i < tile.images.size(); ++i) {
      const int64_t first_filter =
          ((tile.images.begin + i) * shape.groups + task.group) * shape.filters;
      visit(first_filter * shape.positions() + start, i * tile.positions_per_image());
    }
  }

  int64_t x_offset(const Task& task, int64_t image, int64_t channel) const {
    return ((image * shape.groups + task.group) * shape.channels + channel) * shape.pixels();
  }

  // A row for each filter of the group, from the first tap of this channel on.
  Matrix<T> weights(const Task& task, int64_t channel, const T* w) const {
    return Matrix<T>{w, terms}.from(task.group * shape.filters, channel * shape.taps());
  }

  ir::Convolution shape;
  Tiling tiles;
  Pieces chunks;  // Of a group's channels.
  int64_t terms;  // In one filter.

 private:
  Unfolder<T> unfolder_;
  Scratch unfolded_, outputs_, gemm_;
};

template <typename T>
using Task = typename Convolver<T>::Task;

// ---- convolution

template <typename T>
void convolve_tile(const Convolver<T>& c, const Task<T>& task, const Tile& tile, Interval filters,
                   const T* x, const T* w, T* y) {
  const Matrix<T> sums = {c.outputs(task), c.stride()};
  for (int64_t chunk = 0; chunk < c.chunks.count(); ++chunk) {
    const Interval channels = c.chunks[chunk];
    c.unfold(task, tile, channels, x);
    c.multiply(task, {.m = filters.size(),
                      .n = round_up(tile.positions(), kLanes<T>),
                      .k = channels.size() * c.shape.taps(),
                      .a = c.weights(task, channels.begin, w).from(filters.begin, 0),
                      .b = {c.unfolded(task), c.stride()},
                      .c = c.outputs(task),
                      .c_stride = c.stride(),
                      .addend = chunk > 0 ? sums : Matrix<T>()});
  }
  c.for_images(task, tile, [&](int64_t offset, int64_t column) HWY_ATTR {
    pack_matrix(sums.from(0, column), filters.size(), tile.positions_per_image(),
                y + offset + filters.begin * c.shape.positions(), c.shape.positions());
  });
}

template <typename T>
void add_forward(KernelBuilder& builder, const Convolver<T>& c, Place x, Place w, Place y) {
  // Each block of filters unfolds the tile anew, so they are cut only to give every thread work.
  const int64_t pairs = c.tiles.count() * c.shape.groups;
  const Pieces filters(c.shape.filters, ceil_div(c.shape.filters * pairs, builder.threads()));
  builder.add([=](const Launch& launch) {
    const int64_t cost = ceil_div(c.cost() * c.chunks.count(), filters.count());
    launch.parallel_each(pairs * filters.count(), cost, [&](int64_t item, int thread) {
      const int64_t pair = item % pairs;
      convolve_tile(c, {launch, thread, pair % c.shape.groups}, c.tiles[pair / c.shape.groups],
                    filters[item / pairs], launch.data<T>(x), launch.data<T>(w), launch.data<T>(y));
    });
  });
}

// ---- convolution_input

// Windows overlap, so one task has all the tiles of some images, for some channels.
template <typename T>
void spread_tiles(const Convolver<T>& c, const Task<T>& task, int64_t first_tile, Interval channels,
                  const T* y, const T* w, T* x) {
  const Interval images = c.tiles[first_tile].images;
  for (int64_t image = images.begin; image < images.end; ++image) {
    std::fill_n(x + c.x_offset(task, image, channels.begin), channels.size() * c.shape.pixels(), 0);
  }
  for (int64_t i = 0; i < c.tiles.per_image(); ++i) {
    const Tile tile = c.tiles[first_tile + i];
    c.gather_outputs(task, tile, y);
    c.multiply(task, {.m = channels.size() * c.shape.taps(),
                      .n = round_up(tile.positions(), kLanes<T>),
                      .k = c.shape.filters,
                      .a = c.weights(task, channels.begin, w).transposed(),
                      .b = {c.outputs(task), c.stride()},
                      .c = c.unfolded(task),
                      .c_stride = c.stride()});
    c.fold(task, tile, channels, x);
  }
}

template <typename T>
void add_input(KernelBuilder& builder, const Convolver<T>& c, Place y, Place w, Place x) {
  builder.add([=](const Launch& launch) {
    const int64_t run = c.tiles.per_image();
    const int64_t chunks = c.chunks.count();
    const int64_t count = c.tiles.count() / run * c.shape.groups * chunks;
    launch.parallel_each(count, run * c.cost(), [&](int64_t item, int thread) {
      const int64_t pair = item / chunks;
      spread_tiles(c, {launch, thread, pair % c.shape.groups}, pair / c.shape.groups * run,
                   c.chunks[item % chunks], launch.data<T>(y), launch.data<T>(w),
                   launch.data<T>(x));
    });
  });
}

// ---- convolution_weight
// It is summed as its transpose, so that y is transposed and not the larger unfolded x.

// So few would leave most of each vector of a product idle.
bool has_few_filters(const ir::Convolution& shape) { return shape.filters < 4; }

template <typename T>
int64_t sums_width(const ir::Convolution& shape) {
  return has_few_filters(shape) ? shape.filters : round_up(shape.filters, kLanes<T>);
}

template <typename T>
void add_dots(const Convolver<T>& c, const Task<T>& task, const Tile& tile, int64_t rows,
              const T* y, T* sums) {
  c.gather_outputs(task, tile, y);
  for (int64_t row = 0; row < rows; ++row) {
    const T* pixels = c.unfolded(task) + row * c.stride();
    for (int64_t f = 0; f < c.shape.filters; ++f) {
      const T* outputs = c.outputs(task) + f * c.stride();
      *sums++ += sum_over<T>(tile.positions(),
                             [&](auto at) HWY_ATTR { return at.load(pixels) * at.load(outputs); });
    }
  }
}

template <typename T>
void add_product(const Convolver<T>& c, const Task<T>& task, const Tile& tile, int64_t rows,
                 const T* y, T* sums) {
  const int64_t width = sums_width<T>(c.shape);
  T* transposed = c.outputs(task);
  // Stale padding might be subnormal, which some CPUs multiply slowly.
  if (width != c.shape.filters) std::fill_n(transposed, tile.positions() * width, 0);
  c.for_images(task, tile, [&](int64_t offset, int64_t column) HWY_ATTR {
    pack_matrix<T>({y + offset, 1, c.shape.positions()}, tile.positions_per_image(),
                   c.shape.filters, transposed + column * width, width);
  });
  c.multiply(task, {.m = rows,
                    .n = width,
                    .k = tile.positions(),
                    .a = {c.unfolded(task), c.stride()},
                    .b = {transposed, width},
                    .c = sums,
                    .c_stride = width,
                    .addend = {sums, width}});
}

template <typename T>
void correlate_tiles(const Convolver<T>& c, const Task<T>& task, Interval tiles, Interval channels,
                     const T* x, const T* y, T* group_sums) {
  const int64_t width = sums_width<T>(c.shape);
  const int64_t rows = channels.size() * c.shape.taps();
  T* sums = group_sums + channels.begin * c.shape.taps() * width;
  std::fill_n(sums, rows * width, 0);
  for (int64_t i = tiles.begin; i < tiles.end; ++i) {
    const Tile tile = c.tiles[i];
    c.unfold(task, tile, channels, x);
    (has_few_filters(c.shape) ? add_dots<T> : add_product<T>)(c, task, tile, rows, y, sums);
  }
}

template <typename T>
void add_weight(KernelBuilder& builder, const Convolver<T>& c, Place x, Place y, Place w) {
  const int64_t groups = c.shape.groups;
  const int64_t chunks = c.chunks.count();
  const int64_t width = sums_width<T>(c.shape);
  const int64_t per_group = c.terms * width;
  const Pieces parts(c.tiles.count(), ceil_div(c.tiles.count() * groups * chunks, kMinWeightTasks));
  const Array partial = builder.temporary(w.dtype, {parts.count(), groups * per_group});
  builder.add([=](const Launch& launch) {
    const int64_t count = parts.count() * groups * chunks;
    launch.parallel_each(count, parts.largest() * c.cost(), [&](int64_t item, int thread) {
      const int64_t pair = item / chunks;
      correlate_tiles(c, {launch, thread, pair % groups}, parts[pair / groups],
                      c.chunks[item % chunks], launch.data<T>(x), launch.data<T>(y),
                      launch.data<T>(partial) + pair * per_group);
    });
  });

  const Array sums = parts.count() > 1 ? builder.temporary(w.dtype, {groups * per_group}) : partial;
  if (parts.count() > 1) add_column_sums(builder, partial, sums);
  builder.add([=, filters = c.shape.filters, terms = c.terms](const Launch& launch) {
    launch.parallel_each(groups, per_group, [&](int64_t group, int) {
      pack_matrix<T>({launch.data<T>(sums) + group * per_group, 1, width}, filters, terms,
                     launch.data<T>(w) + group * filters * terms, terms);
    });
  });
}

void build_convolution(KernelBuilder& builder) {
  if (builder.operand(0).numel() == 0 || builder.operand(1).numel() == 0) {
    return add_zeros(builder, builder.result(0));
  }
  if (builder.result(0).numel() == 0) return;
  const Array a = builder.wide_operand(0);
  const Array b = builder.wide_operand(1);
  const Array result = builder.wide_result(0);
  const ir::OpDef& op = *builder.node().op;
  const auto shape =
      ir::Convolution::of(op, builder.node().attrs, {a.sizes, b.sizes, result.sizes});
  visit_wide_real(result.dtype, [&]<typename T>(T) {
    const Convolver<T> convolver(builder, shape);
    if (&op == &ir::ops::convolution) return add_forward(builder, convolver, a, b, result);
    if (&op == &ir::ops::convolution_input) return add_input(builder, convolver, a, b, result);
    add_weight(builder, convolver, a, b, result);
  });
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "backend/cpu/simd/dispatch.h"

namespace tarry::backend::cpu {
TARRY_DISPATCH_FACTORY(build_convolution)
}
#endif
