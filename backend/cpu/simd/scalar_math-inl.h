// The functions that the expressions of ir/ops/pointwise.def may apply to single numbers. Signed
// overflow wraps, since this folder is compiled with -fwrapv.
#if defined(TARRY_SCALAR_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TARRY_SCALAR_MATH_INL_H
#undef TARRY_SCALAR_MATH_INL_H
#else
#define TARRY_SCALAR_MATH_INL_H
#endif

#include <hwy/highway.h>

#include <concepts>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE::scalar_math {

template <typename T>
concept Number = std::is_arithmetic_v<T>;

template <Number Condition, Number T>
T select(Condition condition, T a, T b) {
  return condition ? a : b;
}

template <std::integral T>
T abs(T a) {
  if constexpr (std::is_signed_v<T>) return a < 0 ? -a : a;
  return a;
}

// The hardware traps on a zero divisor, and on the lowest number over -1.
template <std::integral T>
T divide(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return -a;
  return b == 0 ? 0 : a / b;
}

template <std::integral T>
T fmod(T a, T b) {
  return b == 0 ? 0 : a - divide(a, b) * b;
}

template <std::integral T>
T pow(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0 && abs(base) != 1) return 0;
    if (exponent < 0) exponent &= 1;
  }
  T power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (exponent & 1) power *= base;
  }
  return power;
}

// A comparison with NaN is false, so each of these passes on a NaN in `b` without testing for it.
template <Number T>
T maximum(T a, T b) {
  const T larger = a > b ? a : b;
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(a) ? a : larger;
  return larger;
}

template <Number T>
T minimum(T a, T b) {
  const T smaller = a < b ? a : b;
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(a) ? a : smaller;
  return smaller;
}

}  // namespace tarry::backend::cpu::HWY_NAMESPACE::scalar_math
HWY_AFTER_NAMESPACE();

#endif
