#include "tests/oracle/suite.h"

namespace oracle {

// clang-format off
SUITE(pointwise) {
  suite.given({data({2, 3}), data({2, 3})});
  CASE(torch::add(a, b, 2));
  CASE(torch::sub(a, b, 0.5));
  CASE(torch::add(a, 3, 2));
  CASE(torch::sub(a, 0.5, 2));
  CASE(std::tuple(a.add(b, 2), a.add(3, 2), a.sub(b, 2), a.sub(3, 2))).only(kF32);
  CASE(a.add_(b, 2).add_(3, 2).sub_(b, 3).sub_(1, 2)).only(kF32 | kI64);
  CASE(std::tuple(torch::subtract(a, b, 2), torch::subtract(a, 3, 2), a.subtract(b, 3), a.subtract(1, 3))).only(kF32);
  CASE(a.subtract_(b, 2).subtract_(3, 2)).only(kF32);
  CASE(torch::rsub(a, b, 2));
  CASE(torch::rsub(a, 1));
  CASE(torch::div(a, b, "floor"));
  CASE(torch::div(a, b, "trunc"));
  CASE(torch::div(a, 2, "trunc"));
  CASE(torch::div(a, b, std::nullopt)).only(kI64);
  CASE(torch::div(a, b, "round")).only(kF32);
  CASE(std::tuple(a.div(b, "floor"), a.div(0.3, "floor"), a.divide(b, "trunc"), a.divide(2, "floor"),
                  torch::divide(a, b, "floor"), torch::divide(a, 2, "trunc"))).only(kF32);
  CASE(a.mul_(100).div_(b, "floor").div_(2, "trunc").divide_(b, "trunc").divide_(2, "floor")).only(kI64);

  CASE(torch::clamp(a, -1, 1));
  CASE(a.clamp(-0.5));
  CASE(a.clamp(std::nullopt, 0.5));
  CASE(a.clamp(1, -1));
  CASE(a.clamp(std::optional<torch::Scalar>())).only(kF32);
  CASE(a.clamp_(0, 1));
  CASE(a.clamp(b));
  CASE(a.clamp({}, b));
  CASE(std::tuple(torch::clip(a, -1, 1), torch::clip(a, b), a.clip(0), a.clip({}, b))).only(kF32);
  CASE(a.clip_(-1, 1).clip_(b)).only(kF32);
  CASE(torch::clamp_max_(torch::clamp_min_(torch::clamp_(a, -1.5, 1.5), -1), 1)).only(kF32);

  CASE(torch::lerp(a, b, 0.25));
  CASE(a.lerp(b, 0.75));
  CASE(a.lerp_(b, 2)).only(kF32);
  CASE(torch::isclose(a, b, 0.5, 0.5));
  CASE(a.isclose(a, 0, 0, true)).only(kNan | kInf);
  CASE(a.isclose(b, -1)).only(kF32);

  suite.given({data({2, 3}), data({2, 3}), data({2, 3})});
  CASE(torch::clamp(a, b, c))
      .gradient_differs(kEdges, "below equal bounds, the gradient goes to min and is not lost");
  CASE(a.clamp_(b, c)).only(kF32);
  CASE(torch::lerp(a, b, c));
  CASE(a.lerp(b, c[0][0])).only(kF32);
  CASE(a.lerp_(b, c)).only(kF32);
  CASE(torch::addcmul(a, b, c, 2));
  CASE(torch::addcdiv(a, b, c, 0.5));
  CASE(std::tuple(a.addcmul(b, c), a.addcdiv(b, c))).only(kF32);
  CASE(a.addcmul_(b, c, -1).addcdiv_(b, c, 3)).only(kF32 | kBroadcast);

  suite.given({data({2, 3}), data({2, 3}), mask({2, 3})});
  CASE(torch::where(c, a, b));
  CASE(torch::where(c, a, 1.5));
  CASE(torch::where(c, 1, b));
  CASE(torch::where(c, 1, 2.5)).only(kF32 | kEmpty | kZeroDim);
  CASE(torch::where(a, a, b)).only(kF32);
  CASE(std::tuple(a.where(c, b), a.where(c, 0))).only(kF32);
  CASE(torch::masked_fill(a, c, 3));
  CASE(torch::masked_fill(a, c, b.sum()));
  CASE(std::tuple(a.masked_fill(c, -INFINITY), a.masked_fill(c, b[0][0]))).only(kF32);
  CASE(a.masked_fill(c, b)).only(kF32);
  CASE(a.masked_fill(c, 1e30)).only(kF32 | kI64);
  CASE(a.masked_fill_(c, 2).masked_fill_(~c, b.sum())).only(kF32 | kStrided | kBroadcast);

  suite.given({data({2, 2, 3})});
  CASE(torch::tril(a));
  CASE(torch::triu(a, 1));
  CASE(std::tuple(a.tril(-1), a.triu(-5), a.triu(5))).only(kF32);
  CASE(a.tril_(1).triu_()).only(kF32 | kStrided);
}
// clang-format on

}  // namespace oracle
