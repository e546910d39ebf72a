// The functions that the expressions of ir/ops/pointwise.def may apply to vectors of f32 and f64.
// Like every -inl.h file, this is included once for each Highway target.
#if defined(TARRY_VECTOR_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TARRY_VECTOR_MATH_INL_H
#undef TARRY_VECTOR_MATH_INL_H
#else
#define TARRY_VECTOR_MATH_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <typename T>
inline constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());

template <typename T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(hn::ScalableTag<T>(), value);
}

template <typename T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(hn::ScalableTag<T>(), from);
}

template <typename T>
HWY_INLINE void store(Vector<T> value, T* to) {
  hn::StoreU(value, hn::ScalableTag<T>(), to);
}

namespace vector_math {

using F32 = Vector<float>;
using F64 = Vector<double>;

template <typename V>
concept Real = std::is_same_v<V, F32> || std::is_same_v<V, F64>;

// ---- From SLEEF, or else from the C library, one lane at a time

#undef TARRY_SLEEF_F32
#undef TARRY_SLEEF_F64
#undef TARRY_LIBRARY_UNARY
#undef TARRY_LIBRARY_BINARY
#if HWY_TARGET == HWY_AVX3
#define TARRY_SLEEF_F32(name, ulp) Sleef_##name##f16_##ulp##avx512f
#define TARRY_SLEEF_F64(name, ulp) Sleef_##name##d8_##ulp##avx512f
#elif HWY_TARGET == HWY_AVX2
#define TARRY_SLEEF_F32(name, ulp) Sleef_##name##f8_##ulp##avx2
#define TARRY_SLEEF_F64(name, ulp) Sleef_##name##d4_##ulp##avx2
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names being declared.
#ifdef TARRY_SLEEF_F32
// sleef.h hides these declarations unless the whole file is compiled for their instruction set.
#define TARRY_LIBRARY_UNARY(V, name, ulp)                                   \
  extern "C" decltype(V::raw) TARRY_SLEEF_##V(name, ulp)(decltype(V::raw)); \
  HWY_INLINE V name(V a) { return V{TARRY_SLEEF_##V(name, ulp)(a.raw)}; }
#define TARRY_LIBRARY_BINARY(V, name, ulp)                                                    \
  extern "C" decltype(V::raw) TARRY_SLEEF_##V(name, ulp)(decltype(V::raw), decltype(V::raw)); \
  HWY_INLINE V name(V a, V b) { return V{TARRY_SLEEF_##V(name, ulp)(a.raw, b.raw)}; }
#else
#define TARRY_LIBRARY_UNARY(V, name, ulp)                            \
  HWY_INLINE V name(V a) {                                           \
    return by_lane(a, a, [](auto x, auto) { return std::name(x); }); \
  }
#define TARRY_LIBRARY_BINARY(V, name, ulp)                                \
  HWY_INLINE V name(V a, V b) {                                           \
    return by_lane(a, b, [](auto x, auto y) { return std::name(x, y); }); \
  }
#endif
// NOLINTEND(bugprone-macro-parentheses)

template <Real V, typename Function>
HWY_INLINE V by_lane(V a, V b, const Function& function) {
  using T = hn::TFromV<V>;
  T x[kLanes<T>];
  T y[kLanes<T>];
  store(a, x);
  store(b, y);
  for (int64_t i = 0; i < kLanes<T>; ++i) x[i] = function(x[i], y[i]);
  return load(x);
}

TARRY_LIBRARY_UNARY(F64, exp, u10)
TARRY_LIBRARY_UNARY(F64, erf, u10)
TARRY_LIBRARY_UNARY(F32, erfc, u15)
TARRY_LIBRARY_UNARY(F64, erfc, u15)
TARRY_LIBRARY_UNARY(F32, expm1, u10)
TARRY_LIBRARY_UNARY(F64, expm1, u10)
TARRY_LIBRARY_UNARY(F32, log, u10)
TARRY_LIBRARY_UNARY(F64, log, u10)

TARRY_LIBRARY_UNARY(F32, tanh, u10)
TARRY_LIBRARY_UNARY(F64, tanh, u10)
TARRY_LIBRARY_BINARY(F32, pow, u10)
TARRY_LIBRARY_BINARY(F64, pow, u10)
TARRY_LIBRARY_BINARY(F32, atan2, u10)
TARRY_LIBRARY_BINARY(F64, atan2, u10)

namespace library {
TARRY_LIBRARY_UNARY(F32, log1p, u10)
TARRY_LIBRARY_UNARY(F64, log1p, u10)
TARRY_LIBRARY_UNARY(F32, sin, u10)
TARRY_LIBRARY_UNARY(F64, sin, u10)
TARRY_LIBRARY_UNARY(F32, cos, u10)
TARRY_LIBRARY_UNARY(F64, cos, u10)
}  // namespace library

// SLEEF reduces all lanes' angles by another method if one of them is large, which can change a
// last bit. A result must not depend on its neighbours, so the small angles then go alone.
template <Real V, V (*kFunction)(V)>
HWY_INLINE V periodic(V a) {
  const auto small = hn::Abs(a) < splat<hn::TFromV<V>>(std::is_same_v<V, F32> ? 125 : 1e14);
  const V result = kFunction(a);
  if (hn::AllTrue(hn::DFromV<V>(), small)) return result;
  return hn::IfThenElse(small, kFunction(hn::IfThenElseZero(small, a)), result);
}

template <Real V>
HWY_INLINE V sin(V a) {
  return periodic<V, library::sin>(a);
}

template <Real V>
HWY_INLINE V cos(V a) {
  return periodic<V, library::cos>(a);
}

// SLEEF's overflows on the largest numbers, to which the 1 adds nothing.
template <Real V>
HWY_INLINE V log1p(V a) {
  const auto large = a > splat<hn::TFromV<V>>(1e30F);
  const V result = library::log1p(a);
  return hn::AllFalse(hn::DFromV<V>(), large) ? result : hn::IfThenElse(large, log(a), result);
}

// SLEEF's is undefined where the quotient overflows.
template <Real V>
HWY_INLINE V fmod(V a, V b) {
  return by_lane(a, b, [](auto x, auto y) { return std::fmod(x, y); });
}

// ---- From Highway

template <Real V>
HWY_INLINE V operator-(V a) {
  return hn::Neg(a);
}
template <Real V>
HWY_INLINE V abs(V a) {
  return hn::Abs(a);
}
template <Real V>
HWY_INLINE V sqrt(V a) {
  return hn::Sqrt(a);
}
template <Real V>
HWY_INLINE V divide(V a, V b) {
  return hn::Div(a, b);
}

// Highway's portable roundings lose the sign of a zero result.
template <Real V>
HWY_INLINE V floor(V a) {
  return hn::CopySign(hn::Floor(a), a);
}
template <Real V>
HWY_INLINE V ceil(V a) {
  return hn::CopySign(hn::Ceil(a), a);
}
template <Real V>
HWY_INLINE V trunc(V a) {
  return hn::CopySign(hn::Floor(abs(a)), a);
}
template <Real V>
HWY_INLINE V rint(V a) {
  // Adding this leaves no bits for a fraction, so the addition does the rounding.
  const V whole = splat(hwy::MantissaEnd<hn::TFromV<V>>());
  return hn::IfThenElse(abs(a) < whole, hn::CopySign(abs(a) + whole - whole, a), a);
}

template <Real V>
HWY_INLINE V maximum(V a, V b) {
  return hn::IfThenElse(hn::Or(a > b, hn::IsNaN(a)), a, b);
}
template <Real V>
HWY_INLINE V minimum(V a, V b) {
  return hn::IfThenElse(hn::Or(a < b, hn::IsNaN(a)), a, b);
}

// ---- Inline, because softmax and GELU spend their time here. The polynomials are minimax fits,
// which keep exp within 1 ulp and erf within 3.

// Coefficients run from the highest power down.
template <typename... Rest>
HWY_INLINE F32 polynomial(F32 x, float leading, Rest... rest) {
  F32 sum = splat(leading);
  ((sum = hn::MulAdd(sum, x, splat(rest))), ...);
  return sum;
}

// e^x = 2^n e^r, where n is whole and |r| <= ln(2) / 2.
HWY_INLINE F32 exp(F32 x) {
  const hn::ScalableTag<float> reals;
  const hn::ScalableTag<int32_t> integers;
  // Masked scores are -inf, and an underflowing product is slow, so those lanes sit out.
  const auto vanishes = x < splat(-104.0F);
  x = hn::IfThenZeroElse(vanishes, hn::IfThenElse(x > splat(89.0F), splat(89.0F), x));

  const F32 rounder = splat(0x1.8p23F);  // Leaves n in the low bits of a sum.
  const F32 rounded = hn::MulAdd(x, splat(1.44269504F), rounder);
  const F32 n = rounded - rounder;
  const F32 r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  const F32 power = polynomial(r, 0.0013814579F, 0.00836874731F, 0.041668389F, 0.166665196F,
                               0.49999994F, 1.0F, 1.0F);

  // 2^n is applied in halves, since near either end it is not a normal number itself.
  const auto exponent = hn::BitCast(integers, rounded) - hn::BitCast(integers, rounder);
  const auto half = hn::ShiftRight<1>(exponent);
  const F32 first = hn::BitCast(reals, hn::ShiftLeft<23>(half + splat(127)));
  const F32 second = hn::BitCast(reals, hn::ShiftLeft<23>(exponent - half + splat(127)));
  return hn::IfThenZeroElse(vanishes, power * first * second);
}

HWY_INLINE F32 erf(F32 x) {
  const F32 one = splat(1.0F);
  const F32 size = abs(x);
  const F32 excess = polynomial(x * x, -0.00056312175F, 0.0049175052F, -0.0267112758F, 0.11280179F,
                                -0.37612325F, 0.128379121F);
  const F32 near = hn::MulAdd(size, excess, size);

  // Beyond 1, the eighth root of 1 - erf is smooth enough for a polynomial.
  const F32 root = polynomial(size - one, 0.000149842366F, -0.00157060404F, 0.00282489532F,
                              0.0186296068F, -0.0404414311F, -0.261780053F, 0.793580174F);
  const F32 square = hn::IfThenZeroElse(size > splat(3.92F), root * root);
  const F32 far = hn::NegMulAdd(square * square, square * square, one);
  return hn::CopySignToAbs(hn::IfThenElse(size < one, near, far), x);
}

}  // namespace vector_math
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
