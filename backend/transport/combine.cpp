#include "backend/transport/combine.h"

#include <cmath>
#include <cstring>
#include <functional>
#include <type_traits>

#include "ir/fail.h"

namespace tarry::backend {
namespace {

using ir::Reduction;

struct Operands {
  std::span<const std::byte* const> sources;
  std::byte* output;
  int64_t count;
  int members;  // What an average divides by.
  // These matter only to 16-bit floats, whose partial results are f32.
  std::span<const ScalarType> source_types = {};
  bool is_partial = false;
};

template <typename Op>
struct Wrapping {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      // Anything narrower would be promoted to int, which may overflow.
      using Unsigned = std::common_type_t<std::make_unsigned_t<T>, unsigned>;
      return static_cast<T>(Op()(static_cast<Unsigned>(a), static_cast<Unsigned>(b)));
    } else {
      return Op()(a, b);
    }
  }
};

template <typename Beats>
struct Extreme {
  template <typename T>
  T operator()(T best, T next) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(next)) return next;
    }
    return Beats()(next, best) ? next : best;
  }
};

// The steps must be independent. They are a function because a temporary of class type, written
// in the loop itself, would keep it from being vectorised.
template <typename Step>
void vector_loop(int64_t count, Step step) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) step(i);
}

// output[i] = a[i] op b[i]. `output` may be `a` or `b`.
template <typename T>
void fold(Reduction reduction, int members, const T* a, const T* b, T* output, int64_t count) {
  const auto apply = [=](auto op) {
    vector_loop(count, [=](int64_t i) { output[i] = op(a[i], b[i]); });
  };
  const Wrapping<std::plus<>> add;
  switch (reduction) {
    case Reduction::kSum:
    case Reduction::kPremulSum: return apply(add);
    case Reduction::kAvg: return apply([=](T x, T y) { return add(x, y) / members; });
    case Reduction::kProduct: return apply(Wrapping<std::multiplies<>>());
    case Reduction::kMin: return apply(Extreme<std::less<>>());
    case Reduction::kMax: return apply(Extreme<std::greater<>>());
    case Reduction::kNone: break;
  }
}

template <typename From, typename To>
To* convert(const From* from, To* to, int64_t count) {
  vector_loop(count, [=](int64_t i) { to[i] = from[i]; });
  return to;
}

// Running totals stay in the first-level cache, so memory is passed over once however many sources
// there are.
constexpr int64_t kTile = 1024;

template <typename T>
void combine_tile(Reduction reduction, const Operands& operands, int64_t start, int64_t count) {
  constexpr bool kIsNative = std::is_arithmetic_v<T>;
  using Wide = std::conditional_t<kIsNative, T, float>;
  const auto load = [&](int member, [[maybe_unused]] Wide* buffer) -> const Wide* {
    const T* source = reinterpret_cast<const T*>(operands.sources[member]) + start;
    if constexpr (kIsNative) {
      return source;
    } else if (!operands.source_types.empty() && operands.source_types[member] == kFloat32) {
      return reinterpret_cast<const float*>(operands.sources[member]) + start;
    } else {
      return convert(source, buffer, count);
    }
  };
  const int sources = static_cast<int>(operands.sources.size());
  const Reduction partial = reduction == Reduction::kAvg ? Reduction::kSum : reduction;
  const bool rounds = !kIsNative && !operands.is_partial;

  Wide totals[kTile];
  Wide next[kTile];
  const Wide* so_far = load(0, totals);
  for (int source = 1; source < sources; ++source) {
    const bool is_last = source == sources - 1;
    Wide* result = is_last && !rounds ? reinterpret_cast<Wide*>(operands.output) + start : totals;
    fold(is_last && !operands.is_partial ? reduction : partial, operands.members, so_far,
         load(source, next), result, count);
    so_far = result;
  }
  if constexpr (!kIsNative) {
    if (rounds) convert(so_far, reinterpret_cast<T*>(operands.output) + start, count);
  }
}

[[gnu::flatten]] void dispatch(ScalarType dtype, Reduction reduction, const Operands& operands) {
  visit_scalar_type(dtype, [&](auto zero) {
    if constexpr (!std::is_same_v<decltype(zero), bool>) {
      for (int64_t start = 0; start < operands.count; start += kTile) {
        const int64_t count = std::min(kTile, operands.count - start);
        combine_tile<decltype(zero)>(reduction, operands, start, count);
      }
    }
  });
}

#ifdef __x86_64__
// A second copy of all the loops. target_clones would choose between them in the dynamic loader,
// which runs too early for sanitizers.
[[gnu::flatten, gnu::target("avx2")]] void dispatch_avx2(ScalarType dtype, Reduction reduction,
                                                         const Operands& operands) {
  dispatch(dtype, reduction, operands);
}
#endif

void run(ScalarType dtype, Reduction reduction, const Operands& operands) {
  if (reduction == Reduction::kNone) fail("combine", "a reducing collective needs a reduction");
  if (operands.sources.size() == 1) {
    std::memmove(operands.output, operands.sources[0], operands.count * elementSize(dtype));
    return;
  }
  if (dtype == kBool) {
    const bool is_and = reduction == Reduction::kProduct || reduction == Reduction::kMin;
    dtype = kUInt8;
    reduction = is_and ? Reduction::kMin : Reduction::kMax;
  }
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return dispatch_avx2(dtype, reduction, operands);
#endif
  dispatch(dtype, reduction, operands);
}

}  // namespace

void combine(ScalarType dtype, Reduction reduction, std::span<const std::byte* const> sources,
             std::byte* output, int64_t count) {
  run(dtype, reduction, {sources, output, count, static_cast<int>(sources.size())});
}

ScalarType partial_type(ScalarType dtype, int members) {
  return members > 1 && (dtype == kFloat16 || dtype == kBFloat16) ? kFloat32 : dtype;
}

void combine_partly(ScalarType dtype, Reduction reduction,
                    std::span<const std::byte* const> sources, std::byte* output, int64_t count) {
  run(dtype, reduction, {sources, output, count, /*members=*/1, {}, /*is_partial=*/true});
}

void combine_partials(ScalarType dtype, Reduction reduction, int members,
                      std::span<const std::byte* const> partials, std::span<const ScalarType> types,
                      std::byte* output, int64_t count) {
  run(dtype, reduction, {partials, output, count, members, types});
}

}  // namespace tarry::backend
