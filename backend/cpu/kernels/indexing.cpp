// The kernels that move elements about: update, take, put and put_add.

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/walk.h"
#include "backend/self_overlap.h"

namespace tarry::backend::cpu {
namespace {

// Memory traffic makes a copied element cost more than an addition in cache.
constexpr int64_t kCopyCost = 4;

// Walks an index, the array that it points into, and an array shaped as the index.
class IndexedWalk {
 public:
  IndexedWalk(const Array& index, const Array& indexed, int64_t dim, const Array& other)
      : walk_(index.sizes, {index.strides, without(indexed.strides, dim), other.strides}),
        last_(indexed.sizes[dim] - 1),
        stride_(indexed.strides[dim]) {}

  int64_t count() const { return walk_.count(); }

  // Calls visit(indexed offset, its step, other offset, its step, length). A run that shares one
  // index, such as a row of an embedding, is a single call.
  template <typename Visit>
  void for_runs(const int64_t* index, int64_t begin, int64_t end, const Visit& visit) const {
    const auto jump = [&](int64_t at) {
      return std::clamp<int64_t>(index[at], 0, last_) * stride_;
    };
    walk_.for_runs(begin, end, [&](int64_t, const Walk<3>::Offsets& at, int64_t length) {
      if (walk_.step(0) == 0) {
        return visit(at[1] + jump(at[0]), walk_.step(1), at[2], walk_.step(2), length);
      }
      for (int64_t i = 0; i < length; ++i) {
        const int64_t offset = at[1] + i * walk_.step(1) + jump(at[0] + i * walk_.step(0));
        visit(offset, 0, at[2] + i * walk_.step(2), 0, 1);
      }
    });
  }

 private:
  static DimVector without(DimVector strides, int64_t dim) {
    strides[dim] = 0;
    return strides;
  }

  Walk<3> walk_;
  int64_t last_;
  int64_t stride_;
};

template <typename T>
void add_run(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t length) {
  if (to_step == 1 && from_step == 1) {
#pragma omp simd
    for (int64_t i = 0; i < length; ++i) to[i] += from[i];
  } else {
    for (int64_t i = 0; i < length; ++i) to[i * to_step] += from[i * from_step];
  }
}

// One thread does it all, because repeated indices must land in row-major order.
template <typename T, auto kStoreRun>
void add_scatter(KernelBuilder& builder, const Array& base, const Array& source) {
  const int64_t dim = builder.node().attrs[0];
  const Array index = builder.operand(1);
  add_index_check(builder, index, base.sizes[dim]);
  if (base.numel() == 0) return;
  builder.add([walk = IndexedWalk(index, base, dim, source), index = Place(index),
               base = Place(base), source = Place(source)](const Launch& launch) {
    T* to = launch.data<T>(base);
    const T* from = launch.data<T>(source);
    walk.for_runs(launch.data<int64_t>(index), 0, walk.count(),
                  [&](int64_t at, int64_t step, int64_t from_at, int64_t from_step, int64_t n) {
                    kStoreRun(to + at, step, from + from_at, from_step, n);
                  });
  });
}

template <typename T>
Step take_step(const IndexedWalk& walk, Place x, Place index, Place result) {
  return [=](const Launch& launch) {
    const T* from = launch.data<T>(x);
    T* to = launch.data<T>(result);
    launch.parallel_for(walk.count(), kCopyCost, [&](int64_t begin, int64_t end, int) {
      walk.for_runs(launch.data<int64_t>(index), begin, end,
                    [&](int64_t at, int64_t step, int64_t to_at, int64_t to_step, int64_t n) {
                      copy_run(to + to_at, to_step, from + at, step, n);
                    });
    });
  };
}

template <typename T>
Step update_step(const Array& base, const Array& source) {
  // Work that costs nothing stays on one thread, where the last write to an element wins.
  const int64_t cost = may_overlap(base.sizes, base.strides) ? 0 : kCopyCost;
  return [walk = Walk<2>(base.sizes, {base.strides, source.strides}), cost, base = Place(base),
          source = Place(source)](const Launch& launch) {
    T* to = launch.data<T>(base);
    const T* from = launch.data<T>(source);
    launch.parallel_for(walk.count(), cost, [&](int64_t begin, int64_t end, int) {
      walk.for_runs(begin, end, [&](int64_t, const Walk<2>::Offsets& at, int64_t length) {
        copy_run(to + at[0], walk.step(0), from + at[1], walk.step(1), length);
      });
    });
  };
}

}  // namespace

void add_index_check(KernelBuilder& builder, Array index, int64_t size,
                     std::optional<Place> ignored) {
  if (index.numel() == 0) return;
  for (size_t dim = 0; dim < index.sizes.size(); ++dim) {
    if (index.strides[dim] == 0) index.sizes[dim] = 1;
  }
  builder.add([walk = Walk<1>(index.sizes, {index.strides}), index = Place(index), size,
               ignored](const Launch& launch) {
    const int64_t* indices = launch.data<int64_t>(index);
    walk.for_runs(0, walk.count(), [&](int64_t, const Walk<1>::Offsets& at, int64_t length) {
      for (int64_t i = 0; i < length; ++i) {
        const int64_t value = indices[at[0] + i * walk.step(0)];
        if (value >= 0 && value < size) continue;
        if (ignored && value == launch.scalar(*ignored).toLong()) continue;
        if (!launch.bad_index->found) *launch.bad_index = {true, value, size};
      }
    });
  });
}

void build_update(KernelBuilder& builder) {
  const Array base = builder.operand(0);
  visit_width(elementSize(base.dtype),
              [&]<typename T>(T) { builder.add(update_step<T>(base, builder.operand(1))); });
}

void build_take(KernelBuilder& builder) {
  const int64_t dim = builder.node().attrs[0];
  const Array x = builder.operand(0);
  const Array index = builder.operand(1);
  const Array result = builder.result(0);
  add_index_check(builder, index, x.sizes[dim]);
  if (x.sizes[dim] == 0) return add_zeros(builder, result);  // There is nothing to clamp to.
  visit_width(elementSize(x.dtype), [&]<typename T>(T) {
    builder.add(take_step<T>(IndexedWalk(index, x, dim, result), x, index, result));
  });
}

void build_put(KernelBuilder& builder) {
  const Array base = builder.result(0);
  visit_width(elementSize(base.dtype), [&]<typename T>(T) {
    add_scatter<T, copy_run<T>>(builder, base, builder.operand(2));
  });
}

void build_put_add(KernelBuilder& builder) {
  const Array sums = builder.wide_result(0);
  Array source = builder.operand(2);
  if (isReducedFloatingType(source.dtype)) {
    add_cast(builder, builder.operand(0), sums);
    source = builder.widen(source);
  }
  if (sums.dtype == kBool) return add_scatter<bool, add_run<bool>>(builder, sums, source);
  visit_wide(sums.dtype, [&]<typename T>(T) { add_scatter<T, add_run<T>>(builder, sums, source); });
}

}  // namespace tarry::backend::cpu
