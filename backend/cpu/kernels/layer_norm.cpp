// layer_norm and its gradient.

#include "backend/cpu/kernels/axis.h"
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/layer_norm.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kCostPerElement = 8;

struct Forward {
  Axis axis;
  Place x, weight, bias, eps;
  Place y, mean, rstd;

  template <typename T>
  void run_rows(const Launch& launch, int64_t begin, int64_t end) const {
    const int64_t n = axis.length;
    const T* weights = launch.data<T>(weight);
    const T* biases = launch.data<T>(bias);
    const T epsilon = launch.scalar(eps).to<T>();
    for (int64_t row = begin; row < end; ++row) {
      const T* in = launch.data<T>(x) + row * n;
      T* out = launch.data<T>(y) + row * n;

      // Measuring from the first element makes a constant row's mean exact.
      const T first = n > 0 ? in[0] : 0;
      const T center =
          first + sum_over<T>(n, [&](auto at) HWY_ATTR { return at.load(in) - splat(first); }) / n;
      // A second pass, because the mean square minus the squared mean cancels badly.
      const T squares = sum_over<T>(n, [&](auto at) HWY_ATTR {
        const Vector<T> deviation = at.load(in) - splat(center);
        return deviation * deviation;
      });
      const T scale = 1 / std::sqrt(squares / n + epsilon);
      sweep<T>(n, [&](auto at) HWY_ATTR {
        const Vector<T> normal = (at.load(in) - splat(center)) * splat(scale);
        at.store(hn::MulAdd(normal, at.load(weights), at.load(biases)), out);
      });
      launch.data<T>(mean)[row] = center;
      launch.data<T>(rstd)[row] = scale;
    }
  }
};

// Each group of rows adds up its own share of d_weight and d_bias.
struct Backward {
  Axis axis;
  int64_t group_rows;
  Place x, weight, mean, rstd, d_y;
  Place d_x, d_weights, d_biases;

  template <typename T>
  void run_group(const Launch& launch, int64_t group) const {
    const int64_t n = axis.length;
    T* d_weight = launch.data<T>(d_weights) + group * n;
    T* d_bias = launch.data<T>(d_biases) + group * n;
    std::fill_n(d_weight, n, 0);
    std::fill_n(d_bias, n, 0);
    const int64_t end = std::min(axis.outer, (group + 1) * group_rows);
    for (int64_t row = group * group_rows; row < end; ++row) run_row(launch, row, d_weight, d_bias);
  }

  template <typename T>
  HWY_INLINE void run_row(const Launch& launch, int64_t row, T* d_weight, T* d_bias) const {
    const int64_t n = axis.length;
    const T* in = launch.data<T>(x) + row * n;
    const T* d_out = launch.data<T>(d_y) + row * n;
    const T* weights = launch.data<T>(weight);
    T* d_in = launch.data<T>(d_x) + row * n;
    const Vector<T> center = splat(launch.data<T>(mean)[row]);
    const Vector<T> scale = splat(launch.data<T>(rstd)[row]);
    const auto normal = [&](auto at) HWY_ATTR { return (at.load(in) - center) * scale; };
    const auto d_normal = [&](auto at) HWY_ATTR { return at.load(d_out) * at.load(weights); };

    const Vector<T> drift = splat(sum_over<T>(n, d_normal) / n);
    const Vector<T> stretch =
        splat(sum_over<T>(n, [&](auto at) HWY_ATTR { return d_normal(at) * normal(at); }) / n);
    sweep<T>(n, [&](auto at) HWY_ATTR {
      const Vector<T> value = normal(at);
      const Vector<T> gradient = at.load(d_out);
      at.store(hn::NegMulAdd(value, stretch, d_normal(at) - drift) * scale, d_in);
      at.store(hn::MulAdd(gradient, value, at.load(d_weight)), d_weight);
      at.store(gradient + at.load(d_bias), d_bias);
    });
  }
};

void build_layer_norm(KernelBuilder& builder) {
  const Forward forward = {.axis = Axis::last_of(builder.operand(0).sizes),
                           .x = builder.wide_operand(0),
                           .weight = builder.wide_operand(1),
                           .bias = builder.wide_operand(2),
                           .eps = builder.operand(3),
                           .y = builder.wide_result(0),
                           .mean = builder.result(1),
                           .rstd = builder.result(2)};
  visit_wide_real(forward.x.dtype, [&]<typename T>(T) {
    builder.add([forward](const Launch& launch) {
      launch.parallel_for(
          forward.axis.outer, forward.axis.length * kCostPerElement,
          [&](int64_t begin, int64_t end, int) { forward.run_rows<T>(launch, begin, end); });
    });
  });
}

void build_layer_norm_backward(KernelBuilder& builder) {
  constexpr int64_t kGroupRows = 64;
  const Axis axis = Axis::last_of(builder.operand(0).sizes);
  const int64_t groups = std::max<int64_t>(1, ceil_div(axis.outer, kGroupRows));
  const Array d_weight = builder.wide_result(1);
  const Array d_bias = builder.wide_result(2);
  const auto shares_of = [&](const Array& total) {
    return groups == 1 ? total : builder.temporary(total.dtype, {groups, axis.length});
  };
  const Array d_weights = shares_of(d_weight);
  const Array d_biases = shares_of(d_bias);
  const Backward backward = {.axis = axis,
                             .group_rows = kGroupRows,
                             .x = builder.wide_operand(0),
                             .weight = builder.wide_operand(1),
                             .mean = builder.wide_operand(2),
                             .rstd = builder.wide_operand(3),
                             .d_y = builder.wide_operand(4),
                             .d_x = builder.wide_result(0),
                             .d_weights = d_weights,
                             .d_biases = d_biases};
  visit_wide_real(backward.x.dtype, [&]<typename T>(T) {
    builder.add([backward, groups](const Launch& launch) {
      const int64_t cost = kGroupRows * backward.axis.length * kCostPerElement;
      launch.parallel_each(groups, cost,
                           [&](int64_t group, int) { backward.run_group<T>(launch, group); });
    });
  });
  if (groups > 1) {
    add_column_sums(builder, d_weights, d_weight);
    add_column_sums(builder, d_biases, d_bias);
  }
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

TARRY_DISPATCH_FACTORY(build_layer_norm)
TARRY_DISPATCH_FACTORY(build_layer_norm_backward)

}  // namespace tarry::backend::cpu
#endif
