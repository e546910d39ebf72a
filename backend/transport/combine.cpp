#include "backend/transport/combine.h"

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
  bool average;
};

template <typename T>
using Accumulator = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

template <typename Op>
struct Wrapping {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      using Unsigned = std::make_unsigned_t<T>;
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
    const bool is_nan = __builtin_isnan(static_cast<double>(next)) && !std::is_integral_v<T>;
    return is_nan | Beats()(next, best) ? next : best;
  }
};

// The loops have a fixed length and write only to a local array, so they compile to vector code
// with no test for overlap, and memory is passed over once however many sources there are.
template <typename T, typename Op, int kLanes>
void combine_block(const Operands& operands, int64_t start) {
  const auto source = [&](size_t index) {
    return reinterpret_cast<const T*>(operands.sources[index]) + start;
  };
  Accumulator<T> totals[kLanes];
  const T* first = source(0);
  for (int i = 0; i < kLanes; ++i) totals[i] = first[i];
  for (size_t index = 1; index < operands.sources.size(); ++index) {
    const T* next = source(index);
    for (int i = 0; i < kLanes; ++i) totals[i] = Op()(totals[i], Accumulator<T>(next[i]));
  }
  if (operands.average) {
    // Not the accumulator's type: a group may have more members than a u8 can count.
    const auto members = static_cast<decltype(+totals[0])>(operands.sources.size());
    for (int i = 0; i < kLanes; ++i) totals[i] /= members;
  }
  T* output = reinterpret_cast<T*>(operands.output) + start;
  for (int i = 0; i < kLanes; ++i) output[i] = totals[i];
}

template <typename T, typename Op>
void combine_all(const Operands operands) {
  constexpr int kLanes = 128 / sizeof(Accumulator<T>);
  int64_t i = 0;
  for (; i + kLanes <= operands.count; i += kLanes) combine_block<T, Op, kLanes>(operands, i);
  for (; i < operands.count; ++i) combine_block<T, Op, 1>(operands, i);
}

template <typename T>
void combine_as(Reduction reduction, const Operands& operands) {
  switch (reduction) {
    case Reduction::kSum:
    case Reduction::kPremulSum:
    case Reduction::kAvg: return combine_all<T, Wrapping<std::plus<>>>(operands);
    case Reduction::kProduct: return combine_all<T, Wrapping<std::multiplies<>>>(operands);
    case Reduction::kMin: return combine_all<T, Extreme<std::less<>>>(operands);
    case Reduction::kMax: return combine_all<T, Extreme<std::greater<>>>(operands);
    case Reduction::kNone: break;
  }
}

[[gnu::flatten]] void dispatch(ScalarType dtype, Reduction reduction, const Operands& operands) {
  visit_scalar_type(dtype, [&](auto zero) {
    if constexpr (!std::is_same_v<decltype(zero), bool>) {
      combine_as<decltype(zero)>(reduction, operands);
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

}  // namespace

void combine(ScalarType dtype, Reduction reduction, std::span<const std::byte* const> sources,
             std::byte* output, int64_t count) {
  if (reduction == Reduction::kNone) fail("combine", "a reducing collective needs a reduction");
  if (dtype == kBool) {
    const bool is_and = reduction == Reduction::kProduct || reduction == Reduction::kMin;
    dtype = kUInt8;
    reduction = is_and ? Reduction::kMin : Reduction::kMax;
  }
  const Operands operands{sources, output, count, reduction == Reduction::kAvg};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return dispatch_avx2(dtype, reduction, operands);
#endif
  dispatch(dtype, reduction, operands);
}

}  // namespace tarry::backend
