// The kernels that pass along one dimension in order: cumsum, argmax and argmin.

#include <array>
#include <functional>

#include "backend/cpu/kernels/axis.h"
#include "backend/cpu/kernels/kernels.h"

namespace tarry::backend::cpu {
namespace {

// Neighbouring columns are scanned together, so that whole cache lines are used.
constexpr int64_t kStripWidth = 64;

struct Strip {
  int64_t offset;          // Of its first element.
  int64_t reduced_offset;  // The same in an array without the axis.
  int64_t width;
};

template <typename Scan>
void for_strips(const Launch& launch, const Axis& axis, const Scan& scan) {
  constexpr int64_t kCostPerElement = 16;
  const int64_t strips = ceil_div(axis.inner, kStripWidth);
  const int64_t cost = axis.length * std::min(axis.inner, kStripWidth) * kCostPerElement;
  launch.parallel_each(axis.outer * strips, cost, [&](int64_t item, int) {
    const int64_t outer = item / strips;
    const int64_t column = item % strips * kStripWidth;
    scan(Strip{outer * axis.length * axis.inner + column, outer * axis.inner + column,
               std::min(kStripWidth, axis.inner - column)});
  });
}

template <typename T>
void cumsum(const T* x, T* y, const Axis& axis, int64_t width) {
  // A running f32 sum would stop growing at 2^24 times its terms.
  using Sum = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  std::array<Sum, kStripWidth> sums;
  std::fill_n(sums.begin(), width, 0);
  for (int64_t i = 0; i < axis.length; ++i, x += axis.inner, y += axis.inner) {
    for (int64_t j = 0; j < width; ++j) y[j] = static_cast<T>(sums[j] += x[j]);
  }
}

template <typename T>
bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

template <typename T, typename Better>
void find_best(const T* x, int64_t* positions, const Axis& axis, int64_t width, Better better) {
  std::array<T, kStripWidth> best;
  std::copy_n(x, width, best.begin());
  std::fill_n(positions, width, 0);
  for (int64_t i = 1; i < axis.length; ++i) {
    x += axis.inner;
    for (int64_t j = 0; j < width; ++j) {
      if (better(x[j], best[j]) || (is_nan(x[j]) && !is_nan(best[j]))) {
        best[j] = x[j];
        positions[j] = i;
      }
    }
  }
}

Axis axis_of(const KernelBuilder& builder) {
  const int64_t dim = builder.node().attrs[0];
  return Axis::of(builder.operand(0).sizes, dim, dim + 1);
}

}  // namespace

void build_cumsum(KernelBuilder& builder) {
  const Axis axis = axis_of(builder);
  const Place x = builder.wide_operand(0);
  const Place y = builder.wide_result(0);
  visit_wide(x.dtype, [&]<typename T>(T) {
    builder.add([=](const Launch& launch) {
      for_strips(launch, axis, [&](const Strip& strip) {
        cumsum(launch.data<T>(x) + strip.offset, launch.data<T>(y) + strip.offset, axis,
               strip.width);
      });
    });
  });
}

void build_arg_extremum(KernelBuilder& builder) {
  const bool largest = builder.node().is(ir::ops::argmax);
  const Axis axis = axis_of(builder);
  const Place x = builder.wide_operand(0);
  const Place result = builder.result(0);
  visit_wide(x.dtype, [&]<typename T>(T) {
    builder.add([=](const Launch& launch) {
      for_strips(launch, axis, [&](const Strip& strip) {
        const T* values = launch.data<T>(x) + strip.offset;
        int64_t* positions = launch.data<int64_t>(result) + strip.reduced_offset;
        largest ? find_best(values, positions, axis, strip.width, std::greater<>())
                : find_best(values, positions, axis, strip.width, std::less<>());
      });
    });
  });
}

}  // namespace tarry::backend::cpu
