// layer_norm and its gradient.
#pragma once

#include "rows.cuh"

template <typename Real>
struct Moments {
  Real mean;
  Real variance;
};

// Reads the row once, and leaves its last span in `x`. The mean square minus the squared mean
// cancels badly, so each part of the row is measured from its own mean, and parts are merged by the
// distance between their means.
template <typename T, int kPack>
__device__ inline Moments<Wide<T>> moments_of(const T* row, i64 length,
                                              typename Span<T, kPack>::Values& x) {
  using Real = Wide<T>;
  // Measuring from the first element makes a constant row's mean exact.
  const Real origin = length > 0 ? widen(row[0]) : 0;
  Real count = 0;
  Real total = 0;
  Real squares = 0;
  for (Span<T, kPack> span(length); span && span.held() > 0; ++span) {
    span.load(x, row);
    const Real held = span.held();
    Real sum = 0;
    span.for_each([&](int i) { sum += x[i] - origin; });
    const Real mean = sum / held;
    span.for_each([&](int i) {
      const Real deviation = x[i] - origin - mean;
      squares = fma(deviation, deviation, squares);
    });
    if (count > 0) {
      const Real gap = mean - total / count;
      squares += gap * gap * (count * held / (count + held));
    }
    count += held;
    total += sum;
  }
  const Real mean = reduce_along_x(total, Sum()) / length;
  const Real gap = count > 0 ? total / count - mean : 0;
  return {origin + mean, reduce_along_x(fma(gap * gap, count, squares), Sum()) / length};
}

template <typename T, int kPack>
__device__ void layer_norm(const LayerNorm& p) {
  using Real = Wide<T>;
  const i64 length = p.shape.length;
  for (i64 row = own_team(); row < p.shape.rows; row += team_count()) {
    const T* in = row_of<T>(p.x, row);
    typename Span<T, kPack>::Values x, weight, bias;
    const Moments<Real> moments = moments_of<T, kPack>(in, length, x);
    const Real rstd = 1 / sqrt(moments.variance + Real(p.epsilon));
    for (Span<T, kPack> span(length); span; ++span) {
      if (!span.is_whole_row()) span.load(x, in);
      span.load(weight, row_of<T>(p.weight, 0));
      span.load(bias, row_of<T>(p.bias, 0));
      span.store(static_cast<T*>(p.y) + row * length,
                 [&](int i) { return fma((x[i] - moments.mean) * rstd, weight[i], bias[i]); });
    }
    if (threadIdx.x != 0) continue;
    static_cast<Real*>(p.mean)[row] = moments.mean;
    static_cast<Real*>(p.rstd)[row] = rstd;
  }
}

// Each team also adds up d_weight and d_bias over its own rows, for sum_partials to finish. The
// sums stay in registers if a row is one span.
template <typename T, int kPack>
__device__ void layer_norm_backward(const LayerNormBackward& p) {
  using Real = Wide<T>;
  const i64 length = p.shape.length;
  typename Span<T, kPack>::Values x, d_y, weight, d_weight = {}, d_bias = {};
  for (i64 row = own_team(); row < p.shape.rows; row += team_count()) {
    const Real mean = *row_of<Real>(p.mean, row);
    const Real rstd = *row_of<Real>(p.rstd, row);
    const auto normal = [&](int i) { return (x[i] - mean) * rstd; };
    const auto load = [&](const Span<T, kPack>& span) {
      span.load(x, row_of<T>(p.x, row));
      span.load(d_y, row_of<T>(p.d_y, row));
      span.load(weight, row_of<T>(p.weight, 0));
    };

    Real drift = 0;
    Real stretch = 0;
    for (Span<T, kPack> span(length); span; ++span) {
      load(span);
      span.for_each([&](int i) {
        drift += d_y[i] * weight[i];
        stretch = fma(d_y[i] * weight[i], normal(i), stretch);
      });
    }
    drift = reduce_along_x(drift, Sum()) / length;
    stretch = reduce_along_x(stretch, Sum()) / length;

    Real* partials = static_cast<Real*>(p.partials) + own_team() * 2 * length;
    const bool is_first = row == own_team();
    const bool is_last = row + team_count() >= p.shape.rows;
    for (Span<T, kPack> span(length); span; ++span) {
      if (!span.is_whole_row()) load(span);
      span.store(static_cast<T*>(p.d_x) + row * length, [&](int i) {
        return fma(-normal(i), stretch, d_y[i] * weight[i] - drift) * rstd;
      });
      if (!span.is_whole_row() && !is_first) {
        span.load(d_weight, partials);
        span.load(d_bias, partials + length);
      }
      span.for_each([&](int i) {
        d_weight[i] = fma(d_y[i], normal(i), is_first ? 0 : d_weight[i]);
        d_bias[i] = d_y[i] + (is_first ? 0 : d_bias[i]);
      });
      if (span.is_whole_row() && !is_last) continue;
      span.store(partials, [&](int i) { return d_weight[i]; });
      span.store(partials + length, [&](int i) { return d_bias[i]; });
    }
  }
}

// A block takes only one 32-byte sector of each team's sums, so that there are many blocks.
template <typename T>
__device__ void sum_partials(const SumPartials& p) {
  using Real = Wide<T>;
  __shared__ Real sums[kSumLanes][kSumColumns];
  const i64 column = i64(blockIdx.x) * kSumColumns + threadIdx.x;
  const bool exists = column < 2 * p.length;
  Real sum = 0;
#pragma unroll 8
  for (i64 team = threadIdx.y; exists && team < p.teams; team += kSumLanes) {
    sum += static_cast<const Real*>(p.partials)[team * 2 * p.length + column];
  }
  sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || !exists) return;
  for (int lane = 1; lane < kSumLanes; ++lane) sum += sums[lane][threadIdx.x];
  const bool is_weight = column < p.length;
  static_cast<T*>(is_weight ? p.d_weight : p.d_bias)[is_weight ? column : column - p.length] =
      narrow<T>(sum);
}
