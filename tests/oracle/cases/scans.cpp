#include "tests/oracle/suite.h"

namespace oracle {

// clang-format off
SUITE(scans) {
  suite.given({data({2, 5})});
#define SCAN(name, different)                                         \
  CASE(torch::name(a, 0)).gradient_differs(different, kNotByDivision); \
  CASE(a.name(-1)).gradient_differs(different, kNotByDivision);        \
  CASE(a.name(2)).only(kF32)
  constexpr const char* kNotByDivision = "a NaN factor's gradient is the product of the others";
  SCAN(cumsum, 0);
  SCAN(cumprod, kNan);
  SCAN(logcumsumexp, 0);
  SCAN(cummax, 0);
  SCAN(cummin, 0);
  CASE(a.cumsum(1, torch::kFloat64)).only(kF32 | kBool);
  CASE((a.detach() * 3).cumprod(1, torch::kInt32)).only(kF32 | kI64);
  CASE(a.cumsum_(1));
  CASE(a.cumprod_(1)).gradient_differs(kNan, kNotByDivision);
  CASE(a.cumsum_(1, torch::kFloat64)).only(kF32);
  CASE((a * (a > -1)).cumprod(1)).only(kF64);
  CASE((a * 500).logcumsumexp(1)).only(kF64);

  CASE(torch::diff(a));
  CASE(a.diff(2, 0));
  CASE(a.diff(3));
  CASE(a.diff(0)).only(kF32);
  CASE(a.diff(9)).only(kF32);
  CASE(a.diff(-1)).only(kF32);
  CASE(a.diff(2, 1, a.narrow(1, 1, 2), a * 2)).only(kF32);
  CASE(a.diff(1, 1, a[0])).only(kF32);

  suite.given({data({37}, 0.5, 1.5)});
  CASE(std::tuple(a.cumprod(0), a.logcumsumexp(0), a.cummax(0))).only(kF32 | kF64);
  CASE(torch::arange(600, a.options()).cumprod(0)[-1]).only(kF32 | kF64);
}
// clang-format on

}  // namespace oracle
