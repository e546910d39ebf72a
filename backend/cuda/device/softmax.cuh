// softmax, log_softmax, cross_entropy and its gradient.
#pragma once

#include "rows.cuh"
#include "running_max.cuh"

// A row's largest element, and the sum of exp(element - largest).
template <typename Real>
struct Normalizer {
  Real largest;
  Real sum;
};

// Reads the row once, and leaves its last span in `x`. Each thread keeps a running maximum, and
// rescales its sum whenever that grows.
template <typename T, int kPack>
__device__ inline Normalizer<Wide<T>> normalizer_of(const T* row, i64 length,
                                                    typename Span<T, kPack>::Values& x) {
  using Real = Wide<T>;
  Real own_largest = -infinity();
  Real own_sum = 0;
  for (Span<T, kPack> span(length); span; ++span) {
    span.load(x, row);
    const Real before = own_largest;
    span.for_each([&](int i) { own_largest = fmax(own_largest, x[i]); });
    const Real shift = exponent_shift(own_largest);
    Real sum = 0;
    span.for_each([&](int i) { sum += exp(x[i] - shift); });
    own_sum = fma(own_sum, exp(before - shift), sum);
  }
  const Real largest = reduce_along_x(own_largest, Larger());
  // A row that is masked whole makes this NaN.
  return {largest, reduce_along_x(own_sum * exp(own_largest - largest), Sum())};
}

template <typename T, int kPack, bool kLogarithm>
__device__ void softmax(const Softmax& p) {
  using Real = Wide<T>;
  const i64 length = p.shape.length;
  for (i64 row = own_team(); row < p.shape.rows; row += team_count()) {
    const T* in = row_of<T>(p.x, row);
    typename Span<T, kPack>::Values x;
    const Normalizer<Real> normalizer = normalizer_of<T, kPack>(in, length, x);
    const Real correction = kLogarithm ? log(normalizer.sum) : 1 / normalizer.sum;
    for (Span<T, kPack> span(length); span; ++span) {
      if (!span.is_whole_row()) span.load(x, in);
      span.store(static_cast<T*>(p.y) + row * length, [&](int i) {
        const Real shifted = x[i] - normalizer.largest;
        return kLogarithm ? shifted - correction : exp(shifted) * correction;
      });
    }
  }
}

// The position of a row's target, or -1 if the row has no loss.
__device__ inline i64 target_of(const Classification& in, i64 row) {
  const i64 target = *row_of<i64>(in.targets, row);
  if (target == in.ignored) return -1;
  const i64 clamped = checked_index(target, in.shape.length, static_cast<BadIndex*>(in.bad_index));
  return in.shape.length > 0 ? clamped : -1;
}

template <typename T, int kPack>
__device__ void cross_entropy(const CrossEntropy& p) {
  using Real = Wide<T>;
  const i64 length = p.in.shape.length;
  for (i64 row = own_team(); row < p.in.shape.rows; row += team_count()) {
    const T* logits = row_of<T>(p.in.logits, row);
    typename Span<T, kPack>::Values x;
    const auto [largest, sum] = normalizer_of<T, kPack>(logits, length, x);
    if (threadIdx.x != 0) continue;
    const Real log_sum = length > 0 ? log(sum) : 0;
    const i64 target = target_of(p.in, row);
    static_cast<Real*>(p.logsumexp)[row] = largest + log_sum;
    static_cast<T*>(p.loss)[row] =
        narrow<T>(target < 0 ? 0 : largest - widen(logits[target]) + log_sum);
  }
}

template <typename T, int kPack>
__device__ void cross_entropy_backward(const CrossEntropyBackward& p) {
  using Real = Wide<T>;
  const i64 length = p.in.shape.length;
  for (i64 row = own_team(); row < p.in.shape.rows; row += team_count()) {
    const i64 target = target_of(p.in, row);
    const Real logsumexp = *row_of<Real>(p.logsumexp, row);
    const Real d_loss = widen(*row_of<T>(p.d_loss, row));
    for (Span<T, kPack> span(length); span; ++span) {
      typename Span<T, kPack>::Values x;
      span.load(x, row_of<T>(p.in.logits, row));
      span.store(static_cast<T*>(p.d_logits) + row * length, [&](int i) {
        const Real chance = exp(x[i] - logsumexp);
        return target < 0 ? 0 : (span.position(i) == target ? chance - 1 : chance) * d_loss;
      });
    }
  }
}
