// softmax, log_softmax, cross_entropy and its gradient.

#include <limits>

#include "backend/cpu/kernels/axis.h"
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

using vector_math::exp;

constexpr int64_t kCostPerElement = 16;

// May miss a NaN, which then spoils the sum of exponentials all the same.
template <typename T>
T max_of(const T* x, int64_t length) {
  constexpr T kLowest = -std::numeric_limits<T>::infinity();
  Vector<T> max = splat(kLowest);
  sweep<T>(length, [&](auto at) HWY_ATTR { max = hn::Max(max, at.pad(at.load(x), kLowest)); });
  return hn::GetLane(hn::MaxOfLanes(hn::ScalableTag<T>(), max));
}

template <typename T>
T log_sum_exp(const T* x, int64_t length, T shift) {
  return std::log(
      sum_over<T>(length, [&](auto at) HWY_ATTR { return exp(at.load(x) - splat(shift)); }));
}

template <typename T>
void softmax(const T* x, T* y, int64_t length) {
  const Vector<T> max = splat(max_of(x, length));
  const T sum = sum_over<T>(length, [&](auto at) HWY_ATTR {
    const Vector<T> power = exp(at.load(x) - max);
    at.store(power, y);
    return power;
  });
  const Vector<T> scale = splat(1 / sum);
  sweep<T>(length, [&](auto at) HWY_ATTR { at.store(at.load(y) * scale, y); });
}

template <typename T>
void log_softmax(const T* x, T* y, int64_t length) {
  const T max = max_of(x, length);
  const Vector<T> log_sum = splat(log_sum_exp(x, length, max));
  sweep<T>(length, [&](auto at) HWY_ATTR { at.store(at.load(x) - splat(max) - log_sum, y); });
}

// The position of a row's target, or nothing if the row has no loss.
std::optional<int64_t> find_target(int64_t target, const Scalar& ignored, int64_t length) {
  if (target == ignored.toLong() || length == 0) return std::nullopt;
  return std::clamp<int64_t>(target, 0, length - 1);
}

template <typename T>
void cross_entropy(const T* x, int64_t length, std::optional<int64_t> target, T* loss,
                   T* logsumexp) {
  const T max = max_of(x, length);
  const T log_sum = log_sum_exp(x, length, max);
  *logsumexp = max + log_sum;
  *loss = target ? max - x[*target] + log_sum : 0;
}

template <typename T>
void cross_entropy_backward(const T* x, int64_t length, std::optional<int64_t> target, T logsumexp,
                            T d_loss, T* d_x) {
  if (!target) return void(std::fill_n(d_x, length, 0));
  sweep<T>(length, [&](auto at) HWY_ATTR {
    at.store(exp(at.load(x) - splat(logsumexp)) * splat(d_loss), d_x);
  });
  d_x[*target] -= d_loss;
}

// Adds a step that calls body(zero of the real type, launch, row) for every row of operand 0.
template <typename Body>
void add_rows(KernelBuilder& builder, const Body& body) {
  const Array x = builder.operand(0);
  const Axis axis = Axis::last_of(x.sizes);
  visit_wide_real(x.dtype, [&](auto zero) {
    builder.add([=](const Launch& launch) {
      const int64_t cost = axis.length * kCostPerElement;
      launch.parallel_each(axis.outer, cost, [&](int64_t row, int) { body(zero, launch, row); });
    });
  });
}

void build_softmax(KernelBuilder& builder) {
  const bool logarithm = builder.node().is(ir::ops::log_softmax);
  const int64_t n = builder.operand(0).sizes.back();
  const Place x = builder.wide_operand(0);
  const Place y = builder.wide_result(0);
  add_rows(builder, [=]<typename T>(T, const Launch& launch, int64_t row) {
    const auto kernel = logarithm ? log_softmax<T> : softmax<T>;
    kernel(launch.data<T>(x) + row * n, launch.data<T>(y) + row * n, n);
  });
}

// The operands that cross_entropy and its gradient begin with.
struct Classification {
  explicit Classification(KernelBuilder& builder)
      : classes(builder.operand(0).sizes.back()),
        logits(builder.wide_operand(0)),
        targets(builder.wide_operand(1)),
        ignored(builder.operand(2)) {
    add_index_check(builder, builder.operand(1), classes, ignored);
  }

  std::optional<int64_t> target(const Launch& launch, int64_t row) const {
    return find_target(launch.data<int64_t>(targets)[row], launch.scalar(ignored), classes);
  }

  int64_t classes;
  Place logits;
  Place targets;
  Place ignored;
};

void build_cross_entropy(KernelBuilder& builder) {
  const Classification in(builder);
  const Place loss = builder.wide_result(0);
  const Place logsumexp = builder.result(1);
  add_rows(builder, [=]<typename T>(T, const Launch& launch, int64_t row) {
    cross_entropy(launch.data<T>(in.logits) + row * in.classes, in.classes, in.target(launch, row),
                  launch.data<T>(loss) + row, launch.data<T>(logsumexp) + row);
  });
}

void build_cross_entropy_backward(KernelBuilder& builder) {
  const Classification in(builder);
  const Place logsumexp = builder.wide_operand(3);
  const Place d_loss = builder.wide_operand(4);
  const Place d_logits = builder.wide_result(0);
  add_rows(builder, [=]<typename T>(T, const Launch& launch, int64_t row) {
    cross_entropy_backward(launch.data<T>(in.logits) + row * in.classes, in.classes,
                           in.target(launch, row), launch.data<T>(logsumexp)[row],
                           launch.data<T>(d_loss)[row],
                           launch.data<T>(d_logits) + row * in.classes);
  });
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

TARRY_DISPATCH_FACTORY(build_softmax)
TARRY_DISPATCH_FACTORY(build_cross_entropy)
TARRY_DISPATCH_FACTORY(build_cross_entropy_backward)

}  // namespace tarry::backend::cpu
#endif
