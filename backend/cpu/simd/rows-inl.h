// Vector loops over a row of any length:
//
//   sweep<T>(n, [&](auto at) HWY_ATTR { at.store(at.load(x) * scale, y); });
#if defined(TARRY_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TARRY_ROWS_INL_H
#undef TARRY_ROWS_INL_H
#else
#define TARRY_ROWS_INL_H
#endif

#include <algorithm>

#include "backend/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {

// A position in a row with a whole vector after it.
template <typename T>
struct WholeVector {
  int64_t offset;

  HWY_INLINE Vector<T> load(const T* row) const { return HWY_NAMESPACE::load(row + offset); }
  HWY_INLINE void store(Vector<T> value, T* row) const {
    HWY_NAMESPACE::store(value, row + offset);
  }
  HWY_INLINE Vector<T> pad(Vector<T> value, T) const { return value; }
};

// The last few elements of a row.
template <typename T>
struct PartialVector {
  int64_t offset;
  int64_t count;

  HWY_INLINE auto mask() const { return hn::FirstN(hn::ScalableTag<T>(), count); }

  HWY_INLINE Vector<T> load(const T* row) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    T lanes[kLanes<T>] = {};
    std::copy_n(row + offset, count, lanes);
    return HWY_NAMESPACE::load(lanes);
#else
    return hn::MaskedLoad(mask(), hn::ScalableTag<T>(), row + offset);
#endif
  }

  HWY_INLINE void store(Vector<T> value, T* row) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    T lanes[kLanes<T>];
    HWY_NAMESPACE::store(value, lanes);
    std::copy_n(lanes, count, row + offset);
#else
    hn::BlendedStore(value, mask(), hn::ScalableTag<T>(), row + offset);
#endif
  }

  // Puts `filler` in the lanes past the end.
  HWY_INLINE Vector<T> pad(Vector<T> value, T filler) const {
    return hn::IfThenElse(mask(), value, splat(filler));
  }
};

template <typename T, typename Body>
HWY_INLINE void sweep(int64_t length, const Body& body) {
  int64_t offset = 0;
  for (; offset + kLanes<T> <= length; offset += kLanes<T>) body(WholeVector<T>{offset});
  if constexpr (kLanes < T >> 1) {
    if (offset < length) body(PartialVector<T>{offset, length - offset});
  }
}

template <typename T>
HWY_INLINE T sum_of_lanes(Vector<T> value) {
  return hn::GetLane(hn::SumOfLanes(hn::ScalableTag<T>(), value));
}

// Adds up term(at) over a row. Short partial sums keep a long row accurate.
template <typename T, typename Term>
HWY_INLINE T sum_over(int64_t length, const Term& term) {
  constexpr int64_t kPiece = 64 * kLanes<T>;
  double total = 0;
  for (int64_t start = 0; start < length; start += kPiece) {
    Vector<T> sums = splat(T{0});
    sweep<T>(std::min(kPiece, length - start), [&](auto at) HWY_ATTR {
      at.offset += start;
      sums += at.pad(term(at), 0);
    });
    total += sum_of_lanes<T>(sums);
  }
  return static_cast<T>(total);
}

}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
