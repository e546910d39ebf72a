// The functions that are composed of several primitives, against the C library in long double.
// The oracle's operands are all of ordinary size; these go to the ends of each domain.
#include "tests/core/ops/expect.h"

#include <cmath>
#include <numbers>

namespace tarry::test {
namespace {

using Exact = long double;

// The error allowed, in units of the dtype's epsilon times the result.
constexpr double kUnits = 4;

struct Composed {
  const char* name;
  Tensor (*function)(const Tensor&);
  Exact (*exact)(Exact);
  // Where terms cancel, the error is relative to this if the result is smaller.
  double floor = 0;
};

// The magnitudes of the dtype from the least to the greatest, and the numbers next to 1 and 2.
template <typename Real>
std::vector<Real> probes() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values = {0, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  for (int exponent = Limits::min_exponent + 2; exponent < Limits::max_exponent; exponent += 2) {
    values.push_back(std::ldexp(1.5 + 0.49 * std::sin(exponent), exponent));
  }
  for (int digit = 0; digit <= Limits::digits; ++digit) {
    const Real gap = std::ldexp(1, -digit);
    values.insert(values.end(), {1 - gap, 1 + gap, 2 - gap, 2 + gap});
  }
  for (int i = 1; i < 400; ++i) values.push_back(i * 0.031);
  // Here exp overflows, but cosh does not.
  values.push_back(std::log(Limits::max()) + 0.5);
  for (const Real x : std::vector(values)) values.push_back(-x);
  return values;
}

template <typename Real>
void expect_accurate(const Composed& op) {
  const std::vector<Real> x = probes<Real>();
  const std::vector<Real> y =
      op.function(tensor(x, CppTypeToScalarType<Real>::value)).template to_vector<Real>();
  for (size_t i = 0; i < x.size(); ++i) {
    const Exact exact = op.exact(x[i]);
    const Real rounded = exact;
    if (std::isnan(rounded) ? std::isnan(y[i]) : y[i] == rounded) continue;
    const Exact scale =
        std::max<Exact>({std::abs(exact), op.floor, std::numeric_limits<Real>::min()});
    ASSERT_LE(std::abs(y[i] - exact) / scale / std::numeric_limits<Real>::epsilon(), kUnits)
        << std::setprecision(17) << op.name << '(' << x[i] << ") is " << y[i] << ", not " << exact;
  }
}

// By bisection, on the complement where erf itself is flat.
Exact exact_erfinv(Exact y) {
  const Exact size = std::abs(y);
  if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
  Exact low = size / 2;
  Exact high = size * 7;
  for (int step = 0; step < 80; ++step) {
    const Exact x = (low + high) / 2;
    ((size < 0.5 ? std::erf(x) < size : std::erfc(x) > 1 - size) ? low : high) = x;
  }
  return std::copysign(low, y);
}

#define AS_IN_C(name) #name, name, [](Exact x) { return std::name(x); }

const Composed kComposed[] = {
    {AS_IN_C(tan)},
    {AS_IN_C(asin)},
    {AS_IN_C(acos)},
    {AS_IN_C(atan)},
    {AS_IN_C(sinh)},
    {AS_IN_C(cosh)},
    {AS_IN_C(asinh)},
    {AS_IN_C(acosh)},
    {AS_IN_C(atanh)},
    {AS_IN_C(exp2)},
    {AS_IN_C(log2)},
    {AS_IN_C(log10)},
    {AS_IN_C(lgamma), /*floor=*/40},  // Its terms reach lgamma(20).
    {"erfinv", erfinv, exact_erfinv},
    {"hypot", [](const Tensor& x) { return x.hypot(x / 2); },
     [](Exact x) { return std::hypot(x, x / 2); }},
};

#undef AS_IN_C

TEST(Accuracy, ComposedFunctionsHoldOverTheirWholeDomains) {
  for (const Composed& op : kComposed) {
    expect_accurate<float>(op);
    expect_accurate<double>(op);
  }
}

TEST(Accuracy, LogarithmsAreExactAtThePowersOfTheirBase) {
  for (const ScalarType dtype : {kFloat32, kFloat64}) {
    const Tensor exponents = arange(-120, 120, dtype);
    EXPECT_TRUE(exponents.exp2().log2().equal(exponents));
    EXPECT_TRUE(tensor({1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}, dtype).log10().equal(arange(7, dtype)));
  }
}

TEST(Accuracy, OddFunctionsKeepTheSignOfZero) {
  const Tensor zero = -zeros({1});
  for (const auto function : {asin, atan, sinh, asinh, atanh, tan, erfinv}) {
    EXPECT_TRUE(function(zero).signbit().item<bool>());
  }
}

TEST(Accuracy, CumprodSurvivesARunThatOverflows) {
  EXPECT_TRUE(
      tensor({1e-30, 1.0, 1e30, 1e30}).cumprod(0).allclose(tensor({1e-30, 1e-30, 1.0, 1e30})));
}

}  // namespace
}  // namespace tarry::test
