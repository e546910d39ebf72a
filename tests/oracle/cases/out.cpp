#include "tests/oracle/suite.h"

namespace oracle {

// clang-format off
SUITE(out) {
#define INTO_EMPTY(name, ...)                                                            \
  STEPS(const torch::NoGradGuard guard; Tensor out = torch::empty({0}, a.options());     \
        torch::name(out, __VA_ARGS__); return out;)

  suite.given({data({2, 3}), data({2, 3}), data({2, 3})});
  STEPS(const torch::NoGradGuard guard; return torch::add_out(a, b, c).detach(););
  STEPS(const torch::NoGradGuard guard; return torch::mul_out(a, a, b).detach();).only(kF32 | kStrided);
  STEPS(const torch::NoGradGuard guard; Tensor row = a[1]; torch::exp_out(row, b[0]); return a.detach();).only(kF32 | kI64);
  STEPS(Tensor out = torch::empty({0}, a.options()); return torch::add_out(out, a, b);).only(kF32 | kI64);
  STEPS(Tensor out = torch::empty({0}, a.options()); return torch::lt_out(out, a, b);).only(kF32);
  CASE(torch::add_out(a, b.detach(), c.detach())).only(kF32);
  STEPS(Tensor out = a.detach().flatten().clone(); return torch::neg_out(out, b.detach()[0]);).only(kF32);

  INTO_EMPTY(add_out, a, b, 2).only(kF32 | kEmpty | kZeroDim | kMixed);
  INTO_EMPTY(sub_out, a, b, 2).only(kF32);
  INTO_EMPTY(mul_out, a, 2).only(kF32);
  INTO_EMPTY(div_out, a, b).only(kF32 | kI64);
  INTO_EMPTY(div_out, a, b, "floor").only(kF32 | kI64);
  INTO_EMPTY(clamp_out, a, -1, 1).only(kF32);
  INTO_EMPTY(where_out, a > 0, b, c).only(kF32);
  INTO_EMPTY(lerp_out, a, b, 0.25).only(kF32);
  INTO_EMPTY(addcmul_out, a, b, c, 2).only(kF32);
  INTO_EMPTY(addcdiv_out, a, b, c).only(kF32);
  INTO_EMPTY(sum_out, b, 1).only(kF32 | kMixed | kBool);
  INTO_EMPTY(mean_out, a, {0, 1}, true).only(kF32);
  INTO_EMPTY(cumsum_out, b, 1).only(kF32 | kMixed);
}
// clang-format on

}  // namespace oracle
