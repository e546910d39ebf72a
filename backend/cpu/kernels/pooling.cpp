// argmax_pool. It unfolds a tile, so that one vector holds the same tap of many windows.

#include <limits>

#include "backend/cpu/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/pooling.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/kernels/unfold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

template <typename T>
class ArgmaxPool {
 public:
  ArgmaxPool(KernelBuilder& builder, const ir::Convolution& shape, Place x, Place result)
      : shape_(shape),
        x_(x),
        result_(result),
        tiles_(shape),
        unfolder_(builder, shape, tiles_[0]),
        unfolded_(builder.scratch(shape.taps() * unfolder_.matrix_stride() * sizeof(T))) {
    for (int64_t row = 0; row < shape.rows.span(); row += shape.rows.dilation) {
      for (int64_t column = 0; column < shape.columns.span(); column += shape.columns.dilation) {
        distances_.push_back(row * shape.columns.pixels + column);
      }
    }
  }

  void operator()(const Launch& launch) const {
    const int64_t cost = 2 * tiles_[0].positions() * shape_.taps();
    launch.parallel_each(tiles_.count(), cost, [&](int64_t item, int thread) {
      const Tile tile = tiles_[item];
      T* unfolded = launch.data<T>(unfolded_, thread);
      unfolder_.unfold(launch, thread, tile, launch.data<T>(x_), kLeast, unfolded);
      Tap winners[Tiling::kMaxPositions] = {};
      find_winners(unfolded, tile.positions(), winners);
      locate(tile, winners, launch.data<int64_t>(result_));
    });
  }

 private:
  using Tap = hwy::MakeSigned<T>;
  using Limits = std::numeric_limits<T>;

  static constexpr T kLeast = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  // For a window in which nothing beats the padding.
  static constexpr Tap kNoTap = -1;

  void find_winners(const T* unfolded, int64_t positions, Tap* winners) const {
    const Tap taps = static_cast<Tap>(shape_.taps());
    const int64_t stride = unfolder_.matrix_stride();
    for (int64_t first = 0; first < positions; first += kLanes<T>) {
      Vector<T> best = splat(kLeast);
      Vector<Tap> winner = splat(kNoTap);
      for (Tap tap = 0; tap < taps; ++tap) {
        const Vector<T> value = load(unfolded + tap * stride + first);
        auto wins = value > best;
        if constexpr (Limits::has_quiet_NaN) wins = hn::Or(wins, hn::IsNaN(value));
        best = hn::IfThenElse(wins, value, best);
        winner = hn::IfThenElse(hn::RebindMask(hn::ScalableTag<Tap>(), wins), splat(tap), winner);
      }
      store(winner, winners + first);
    }
  }

  void locate(const Tile& tile, const Tap* winners, int64_t* result) const {
    const ir::Window rows = shape_.rows;
    const ir::Window columns = shape_.columns;
    const int64_t* distances = distances_.data();
    result += (tile.images.begin * rows.positions + tile.rows.begin) * columns.positions +
              tile.columns.begin;
    for (int64_t image = tile.images.size(); image > 0; --image) {
      for (int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
        int64_t corner = rows.pixel(row, 0) * columns.pixels + columns.pixel(tile.columns.begin, 0);
        for (int64_t column = tile.columns.begin; column < tile.columns.end; ++column) {
          const Tap tap = *winners++;
          *result++ = tap != kNoTap ? corner + distances[tap] : first_pixel(row, column);
          corner += columns.stride;
        }
      }
    }
  }

  HWY_NOINLINE int64_t first_pixel(int64_t row, int64_t column) const {
    const auto taps_inside = [](const ir::Window& window, int64_t position) {
      return ir::inside(window.pixel(position, 0), window.dilation, window.taps, window.pixels);
    };
    const Interval down = taps_inside(shape_.rows, row);
    const Interval across = taps_inside(shape_.columns, column);
    if (down.size() == 0 || across.size() == 0) return 0;
    return shape_.rows.pixel(row, down.begin) * shape_.columns.pixels +
           shape_.columns.pixel(column, across.begin);
  }

  ir::Convolution shape_;
  Place x_, result_;
  Tiling tiles_;
  Unfolder<T> unfolder_;
  Scratch unfolded_;
  std::vector<int64_t> distances_;  // From a window's first tap to each, in the image.
};

void build_argmax_pool(KernelBuilder& builder) {
  const Array result = builder.result(0);
  if (result.numel() == 0) return;
  Array x = builder.operand(0);
  const auto [rows, columns] = ir::Pooling::of(builder.node().attrs, x.sizes, result.sizes);
  const ir::Convolution shape = {
      .images = x.sizes[0], .channels = 1, .rows = rows, .columns = columns};
  if (isFloatingType(x.dtype)) {
    x = builder.widen(x);
    return visit_wide_real(
        x.dtype, [&]<typename T>(T) { builder.add(ArgmaxPool<T>(builder, shape, x, result)); });
  }
  const Array integers = builder.temporary(kInt64, x.sizes);
  add_cast(builder, x, integers);
  builder.add(ArgmaxPool<int64_t>(builder, shape, integers, result));
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "backend/cpu/simd/dispatch.h"

namespace tarry::backend::cpu {
TARRY_DISPATCH_FACTORY(build_argmax_pool)
}
#endif
