// CUDA's mathematical functions and intrinsics, on the host's libm. Their last bits may differ from
// the GPU's, and the fast approximations are as exact as the rest.
#pragma once

// `name` for double and float, and `name`f.
#define STAND_IN_LIBM(Result, name, parameters, ...)  \
  extern "C" Result(double) name parameters(double);  \
  extern "C" Result(float) name##f parameters(float); \
  inline Result(float) name parameters(float) { return name##f(__VA_ARGS__); }
#define STAND_IN_SAME(T) T
#define STAND_IN_LONG_LONG(T) long long
#define STAND_IN_X(T) (T x)
#define STAND_IN_XY(T) (T x, T y)
#define STAND_IN_XYZ(T) (T x, T y, T z)
#define STAND_IN_XN(T) (T x, int n)
#define STAND_IN_X_OUT_N(T) (T x, int* n)
#define STAND_IN_UNARY(name) STAND_IN_LIBM(STAND_IN_SAME, name, STAND_IN_X, x)
#define STAND_IN_BINARY(name) STAND_IN_LIBM(STAND_IN_SAME, name, STAND_IN_XY, x, y)

// clang-format off
STAND_IN_UNARY(exp) STAND_IN_UNARY(exp2) STAND_IN_UNARY(exp10) STAND_IN_UNARY(expm1)
STAND_IN_UNARY(log) STAND_IN_UNARY(log2) STAND_IN_UNARY(log10) STAND_IN_UNARY(log1p)
STAND_IN_UNARY(sin) STAND_IN_UNARY(cos) STAND_IN_UNARY(tan)
STAND_IN_UNARY(asin) STAND_IN_UNARY(acos) STAND_IN_UNARY(atan)
STAND_IN_UNARY(sinh) STAND_IN_UNARY(cosh) STAND_IN_UNARY(tanh)
STAND_IN_UNARY(asinh) STAND_IN_UNARY(acosh) STAND_IN_UNARY(atanh)
STAND_IN_UNARY(erf) STAND_IN_UNARY(erfc) STAND_IN_UNARY(lgamma) STAND_IN_UNARY(tgamma)
STAND_IN_UNARY(sqrt) STAND_IN_UNARY(cbrt) STAND_IN_UNARY(fabs)
STAND_IN_UNARY(floor) STAND_IN_UNARY(ceil) STAND_IN_UNARY(trunc)
STAND_IN_UNARY(round) STAND_IN_UNARY(rint) STAND_IN_UNARY(nearbyint)
STAND_IN_BINARY(pow) STAND_IN_BINARY(atan2) STAND_IN_BINARY(hypot)
STAND_IN_BINARY(fmod) STAND_IN_BINARY(remainder) STAND_IN_BINARY(fdim)
STAND_IN_BINARY(fmax) STAND_IN_BINARY(fmin) STAND_IN_BINARY(copysign) STAND_IN_BINARY(nextafter)
STAND_IN_LIBM(STAND_IN_SAME, fma, STAND_IN_XYZ, x, y, z)
STAND_IN_LIBM(STAND_IN_SAME, ldexp, STAND_IN_XN, x, n)
STAND_IN_LIBM(STAND_IN_SAME, scalbn, STAND_IN_XN, x, n)
STAND_IN_LIBM(STAND_IN_SAME, frexp, STAND_IN_X_OUT_N, x, n)
STAND_IN_LIBM(STAND_IN_LONG_LONG, llrint, STAND_IN_X, x)
STAND_IN_LIBM(STAND_IN_LONG_LONG, llround, STAND_IN_X, x)
    // clang-format on

    namespace stand_in {
  // The argument is reduced exactly, so that whole and half turns give exact results.
  inline double sinpi(double x) {
    const double turn = remainder(x, 2.0);
    return sin(3.14159265358979323846 * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
  }

}  // namespace stand_in

// Those that libm lacks, worked out in double.
#define STAND_IN_DERIVED(name, result)                   \
  inline double name(double x) { return result; }        \
  inline float name(float x) { return name(double{x}); } \
  inline float name##f(float x) { return name(x); }
STAND_IN_DERIVED(rsqrt, 1 / sqrt(x))
STAND_IN_DERIVED(sinpi, stand_in::sinpi(x))
STAND_IN_DERIVED(cospi, stand_in::sinpi(0.5 - fabs(remainder(x, 2.0))))
STAND_IN_DERIVED(normcdf, erfc(-x * 0.70710678118654752440) / 2)

template <class T>
void sincos(stand_in::Like<T> x, T* sine, T* cosine) {
  *sine = sin(x);
  *cosine = cos(x);
}
template <class T>
void sincospi(stand_in::Like<T> x, T* sine, T* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}
#define sincosf sincos<float>
#define sincospif sincospi<float>

#define STAND_IN_TEST(name)     \
  template <class T>            \
  bool name(T x) {              \
    return __builtin_##name(x); \
  }
STAND_IN_TEST(isnan)
STAND_IN_TEST(isinf)
STAND_IN_TEST(isfinite)
STAND_IN_TEST(signbit)

// For floating point these are fmin and fmax: a NaN loses.
template <class A, class B>
auto min(A a, B b) -> decltype(a + b) {
  return b < a || a != a ? b : a;
}
template <class A, class B>
auto max(A a, B b) -> decltype(a + b) {
  return b > a || a != a ? b : a;
}
inline int abs(int x) { return x < 0 ? -x : x; }
inline long abs(long x) { return x < 0 ? -x : x; }
inline long long abs(long long x) { return x < 0 ? -x : x; }
inline long long llabs(long long x) { return abs(x); }
inline float abs(float x) { return fabs(x); }
inline double abs(double x) { return fabs(x); }

#define __expf expf
#define __logf logf
#define __log2f log2f
#define __sinf sinf
#define __cosf cosf
#define __powf powf
#define __fmaf_rn fmaf
#define __fsqrt_rn sqrtf
#define __frsqrt_rn rsqrtf
inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fsub_rn(float x, float y) { return x - y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) { return x / y; }
inline float __frcp_rn(float x) { return 1 / x; }

inline double __dadd_rn(double x, double y) { return x + y; }
inline double __dsub_rn(double x, double y) { return x - y; }
inline double __dmul_rn(double x, double y) { return x * y; }
inline double __ddiv_rn(double x, double y) { return x / y; }
inline float __double2float_rn(double x) { return x; }
inline float __double2float_rz(double x) {
  const float nearest = x;
  return fabs(nearest) > fabs(x) ? nextafterf(nearest, 0) : nearest;
}

#define STAND_IN_BITS(name, To, From) \
  inline To name(From x) { return __builtin_bit_cast(To, x); }
STAND_IN_BITS(__float_as_int, int, float)
STAND_IN_BITS(__float_as_uint, unsigned, float)
STAND_IN_BITS(__int_as_float, float, int)
STAND_IN_BITS(__uint_as_float, float, unsigned)
STAND_IN_BITS(__double_as_longlong, long long, double)
STAND_IN_BITS(__longlong_as_double, double, long long)

inline unsigned __umulhi(unsigned x, unsigned y) { return 1ULL * x * y >> 32; }
inline int __mulhi(int x, int y) { return 1LL * x * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<unsigned __int128>(x) * y >> 64;
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
