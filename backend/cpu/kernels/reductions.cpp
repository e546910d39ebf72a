// sum, prod, max and min. Terms are combined as a balanced tree whose shape depends only on the
// array's, so a long sum stays accurate and is the same for any CPU and any number of threads.

#include "backend/cpu/kernels/axis.h"
#include "backend/cpu/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/reductions.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/scalar_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kStripWidth = 256;  // Columns in one task.
constexpr int64_t kLeafRows = 16;

struct Sum {
  template <typename T>
  static HWY_INLINE T apply(T a, T b) {
    return a + b;
  }
};

struct Product {
  template <typename T>
  static HWY_INLINE T apply(T a, T b) {
    return a * b;
  }
};

struct Max {
  template <typename T>
  static HWY_INLINE T apply(T a, T b) {
    return scalar_math::maximum(a, b);
  }
};

struct Min {
  template <typename T>
  static HWY_INLINE T apply(T a, T b) {
    return scalar_math::minimum(a, b);
  }
};

template <typename Op, typename T>
HWY_INLINE void combine(T* into, const T* from, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) into[i] = Op::apply(into[i], from[i]);
}

// Reduces at least one row of at most kStripWidth columns to a single row.
template <typename Op, typename T>
HWY_NOINLINE void fold_rows(const T* x, int64_t rows, int64_t stride, int64_t width, T* result) {
  if (rows > kLeafRows) {
    const int64_t half = round_up(rows / 2, kLeafRows);
    T rest[kStripWidth];
    fold_rows<Op>(x, half, stride, width, result);
    fold_rows<Op>(x + half * stride, rows - half, stride, width, rest);
    return combine<Op>(result, rest, width);
  }
  std::copy_n(x, width, result);
  int64_t row = 1;
  // Three rows to a pass, to save loads and stores of the result.
  for (; row + 3 <= rows; row += 3) {
    const T* next = x + row * stride;
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) {
      result[i] = Op::apply(Op::apply(result[i], next[i]),
                            Op::apply(next[stride + i], next[2 * stride + i]));
    }
  }
  for (; row < rows; ++row) combine<Op>(result, x + row * stride, width);
}

// Reduces at least one contiguous element, by folding them as the rows of a matrix.
template <typename Op, typename T>
HWY_NOINLINE T fold_run(const T* x, int64_t length) {
  constexpr int64_t kShort = 16;
  if (length < 2 * kShort) {
    T result = x[0];
    for (int64_t i = 1; i < length; ++i) result = Op::apply(result, x[i]);
    return result;
  }
  const int64_t width = length >= 4 * kStripWidth ? kStripWidth : kShort;
  T columns[kStripWidth];
  fold_rows<Op>(x, length / width, width, width, columns);
  combine<Op>(columns, x + length / width * width, length % width);
  return fold_run<Op>(columns, width);
}

// Reduces each `piece` consecutive positions of the axis: the result is [outer, pieces, inner].
template <typename Op, typename T>
Step fold_step(Place x, Place result, Axis axis, int64_t piece) {
  return [=](const Launch& launch) {
    const int64_t pieces = ceil_div(axis.length, piece);
    const int64_t strips = ceil_div(axis.inner, kStripWidth);
    const int64_t cost = piece * std::min(axis.inner, kStripWidth);
    launch.parallel_each(axis.outer * pieces * strips, cost, [&](int64_t item, int) {
      const int64_t row = item / strips;
      const int64_t column = item % strips * kStripWidth;
      const int64_t start = row % pieces * piece;
      const int64_t length = std::min(piece, axis.length - start);
      const T* from = launch.data<T>(x) + (row / pieces * axis.length + start) * axis.inner;
      T* to = launch.data<T>(result) + row * axis.inner + column;
      const int64_t width = std::min(kStripWidth, axis.inner - column);
      if (axis.inner == 1) {
        *to = fold_run<Op>(from, length);
      } else {
        fold_rows<Op>(from + column, length, axis.inner, width, to);
      }
      if constexpr (std::is_same_v<Op, Sum>) {
        // A sum counts from +0, as PyTorch's does, so it is never -0.
        for (int64_t i = 0; i < width; ++i) to[i] += 0;
      }
    });
  };
}

template <typename Op, typename T>
void add_fold(KernelBuilder& builder, Place x, Place result, Axis axis) {
  if (axis.outer * axis.inner == 0) return;
  if (axis.length == 0) {
    return builder.add([=](const Launch& launch) {
      std::fill_n(launch.data<T>(result), axis.outer * axis.inner,
                  std::is_same_v<Op, Product> ? 1 : 0);
    });
  }
  // A long axis is first reduced in pieces, which gives threads something to share.
  constexpr int64_t kPieceElements = 1 << 18;
  const int64_t piece = kPieceElements / std::min(axis.inner, kStripWidth);
  if (axis.length > piece) {
    const Axis rest = {axis.outer, ceil_div(axis.length, piece), axis.inner};
    const Place partial = builder.temporary(x.dtype, {rest.outer, rest.length, rest.inner});
    builder.add(fold_step<Op, T>(x, partial, axis, piece));
    x = partial;
    axis = rest;
  }
  builder.add(fold_step<Op, T>(x, result, axis, axis.length));
}

void add_reduction(KernelBuilder& builder, const ir::OpDef& op, Place x, Place result, Axis axis) {
  visit_wide(x.dtype, [&]<typename T>(T) {
    if (&op == &ir::ops::sum) return add_fold<Sum, T>(builder, x, result, axis);
    if (&op == &ir::ops::prod) return add_fold<Product, T>(builder, x, result, axis);
    if (&op == &ir::ops::min) return add_fold<Min, T>(builder, x, result, axis);
    add_fold<Max, T>(builder, x, result, axis);
  });
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

HWY_EXPORT(add_reduction);

namespace {

// Reorders the dimensions of `x` so that `dims` are neighbours, and returns the axis they make.
// They gather where the last of them is, which leaves the innermost dimension where it was.
Axis group_dims(Array& x, IntArrayRef dims) {
  if (dims.empty()) return {.inner = x.numel()};
  size_t first = dims.back();
  for (size_t i = dims.size() - 1; i-- > 0; --first) {
    for (DimVector* list : {&x.sizes, &x.strides}) {
      std::rotate(list->begin() + dims[i], list->begin() + dims[i] + 1, list->begin() + first);
    }
  }
  return Axis::of(x.sizes, first, dims.back() + 1);
}

// If `dims` end in a run of innermost dimensions and have others apart from it, as for the channels
// of images, reduces that run where it lies. Grouping them all would copy the whole of `x`.
void reduce_inner_run(KernelBuilder& builder, Array& x, IntArrayRef& dims) {
  constexpr int64_t kMinLength = 32;
  size_t first = x.sizes.size();
  size_t others = dims.size();
  for (; others > 0 && dims[others - 1] + 1 == static_cast<int64_t>(first); --others) --first;
  const Axis axis = Axis::of(x.sizes, first, x.sizes.size());
  if (others == 0 || axis.length < kMinLength) return;
  const Place dense = builder.widen(x);
  x = builder.temporary(dense.dtype, IntArrayRef(x.sizes).slice(0, first));
  HWY_DYNAMIC_DISPATCH(add_reduction)(builder, *builder.node().op, dense, x, axis);
  dims = dims.slice(0, others);
}

}  // namespace

void build_reduction(KernelBuilder& builder) {
  Array x = builder.operand(0);
  IntArrayRef dims = builder.node().attrs;
  reduce_inner_run(builder, x, dims);
  const Axis axis = group_dims(x, dims);
  const Place dense = builder.widen(x);
  const Place result = builder.wide_result(0);
  HWY_DYNAMIC_DISPATCH(add_reduction)(builder, *builder.node().op, dense, result, axis);
}

void add_column_sums(KernelBuilder& builder, const Array& matrix, const Array& sums) {
  const Axis axis = Axis::of(matrix.sizes, 0, 1);
  HWY_DYNAMIC_DISPATCH(add_reduction)(builder, ir::ops::sum, matrix, sums, axis);
}

}  // namespace tarry::backend::cpu
#endif
