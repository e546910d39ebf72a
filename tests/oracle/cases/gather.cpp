#include "tests/oracle/suite.h"

namespace oracle {
namespace {

constexpr int kLayouts = kF32 | kF64 | kStrided | kExpanded | kEmpty | kZeroDim;

void reading(Suite& suite) {
  suite.given({data({3, 4}), indices({3, 2}, 4)});
  CASE(a.gather(1, b));
  CASE(a.gather(0, b.clamp_max(2).to(torch::kInt32))).only(kF32);
  CASE(a.gather(0, b)).only(kF32);
  CASE(a.gather(1, -b)).only(kF32);
  CASE(a.gather(1, b[0])).only(kF32);
  CASE(a.gather(1, a)).only(kF32);
  CASE(a.take_along_dim(b, 1)).only(kLayouts | kBroadcast);
  CASE(a.take_along_dim(b - 2, -1)).only(kF32);
  CASE(a.take_along_dim(b)).only(kLayouts).differs(kStrided | kExpanded, "any strides will do");
  CASE(a.take(b * 4 - 3)).only(kLayouts);
  CASE(a.take(b + 10)).only(kF32);
  CASE(a.index_select(1, b.flatten())).only(kLayouts | kBool);
  CASE(a.index_select(0, b[1][0])).only(kF32);
  CASE(a.index_select(0, b)).only(kF32);
  CASE(std::tuple(torch::gather(a, 1, b, false), torch::take_along_dim(a, b, 1), torch::take(a, b),
                  torch::index_select(a, 1, b[0])))
      .only(kF32);

  suite.given({data({4, 2}), indices({2, 3}, 4)});
  CASE(torch::embedding(a, b)).only(kLayouts | kBf16);
  CASE(torch::embedding(a, b, /*padding_idx=*/1)).only(kF32 | kF64);
  CASE(torch::embedding(a, b, -1, /*scale_grad_by_freq=*/true))
      .only(kF32 | kF64)
      .gradient_differs(kF64, "the second derivative has the scale too");
  CASE(torch::embedding(a, b + 1)).only(kF32);

  suite.given({indices({2, 2}, 3)});
  CASE(torch::one_hot(a, 4));
  CASE(torch::one_hot(a)).reads();
  CASE(torch::one_hot(a, 2)).only(kF32);
  CASE(torch::one_hot(a - 1, 4)).only(kF32);
  CASE(torch::one_hot(a * 1.0, 4)).only(kF32);
}

void scattering(Suite& suite) {
  suite.given({data({3, 4}), indices({3, 2}, 4), data({3, 3})});
  CASE(a.scatter(1, b, c));
  CASE(a.scatter(1, b, 2)).only(kLayouts | kBool);
  CASE(a.scatter_(1, b, c)).only(kLayouts);
  CASE(a.scatter_(1, b, 0.5)).only(kF32 | kI64);
  CASE(a.scatter(0, b, c)).only(kF32);
  CASE(a.scatter(1, b, c[0])).only(kF32);
  CASE(std::tuple(torch::scatter(a, 1, b, c), torch::scatter(a, 1, b, 1))).only(kF32);

  // Positions are hit several times, and some not at all.
  suite.given({data({2, 4}), indices({2, 7}, 3), data({2, 7})});
  CASE(a.scatter_add(1, b, c));
  CASE(a.scatter_add_(1, b, c)).only(kLayouts);
  CASE(a.scatter(1, b, c, "add")).only(kF32);
  CASE(a.scatter_(1, b, 2, "multiply")).only(kF32 | kI64);
  CASE(a.scatter(1, b, c, "amax")).only(kF32);
  CASE(a.scatter_reduce(1, b, c, "sum", false));
  CASE(a.scatter_reduce(1, b, c, "prod"))
      .gradient_differs(kNan, "a NaN gets the product of the others");
  CASE(a.scatter_reduce(1, b, c, "prod", false)).only(kLayouts | kEdges);
  CASE(a.scatter_reduce(1, b, c, "mean")).only(kEvery & ~kBool);
  CASE(a.scatter_reduce(1, b, c, "mean", false)).only(kLayouts | kI64);
  CASE(a.scatter_reduce(1, b, c, "amax"));
  CASE(a.scatter_reduce(1, b, c, "amin", false));
  CASE(a.scatter_reduce_(1, b, c, "amin")).only(kF32 | kStrided);
  CASE(a.scatter_reduce(1, b, c, "median")).only(kF32);
  CASE(a.scatter_reduce(1, b + 2, c, "amax")).only(kF32);
  CASE(std::tuple(torch::scatter_add(a, 1, b, c), torch::scatter_reduce(a, 1, b, c, "amax", false)))
      .only(kF32);

  suite.given({data({2, 3})});
  CASE(torch::ones_like(a).scatter_add(0, torch::zeros({0, 3}, torch::kLong), a.narrow(0, 0, 0)))
      .only(kF32 | kF64);
}

void slices(Suite& suite) {
  suite.given({data({2, 4}), indices({3}, 4), data({2, 3}), data({})});
  CASE(a.index_copy(1, b, c)).only(kLayouts | kMixed | kBool);
  CASE(a.index_copy_(-1, b, c)).only(kLayouts);
  CASE(a.index_copy(0, b, c)).only(kF32);
  CASE(a.index_add(1, b % 2, c));
  CASE(a.index_add_(1, b, c, 2.5)).only(kF32 | kF64 | kStrided | kI64);
  CASE(a.index_add(1, b - 1, c)).only(kF32);
  CASE(a.index_reduce(1, b % 2, c, "amax")).only(kLayouts | kNan);
  CASE(a.index_reduce_(1, b % 2, c, "mean", false)).only(kF32);
  CASE(a.index_reduce(1, b, c, "sum")).only(kF32);
  CASE(a.index_fill(1, b - 1, 7)).only(kLayouts | kBool);
  CASE(a.index_fill(1, b % 2, d)).only(kF32 | kF64 | kMixed);
  CASE(a.index_fill_(1, b, -1)).only(kF32 | kStrided);
  CASE(a.index_fill_(1, b, d)).only(kF32);
  CASE(a.index_fill(0, b, 1)).only(kF32);
  CASE(std::tuple(torch::index_copy(a, 1, b, c), torch::index_add(a, 1, b, c),
                  torch::index_reduce(a, 1, b % 2, c, "prod"), torch::index_fill(a, 1, b, 0)))
      .only(kF32);
}

void flat(Suite& suite) {
  suite.given({data({2, 3}), indices({2, 2}, 6), data({2, 2})});
  CASE(a.put(b - 2, c)).only(kLayouts | kMixed);
  CASE(a.put_(b % 2, c, /*accumulate=*/true)).only(kF32 | kF64 | kStrided);
  CASE(torch::put(a, b, c[0])).only(kF32);

  suite.given({data({2, 3}), mask({2, 3}), data({2, 4})});
  CASE(a.masked_scatter(b, c));
  CASE(a.masked_scatter_(b[0], c)).only(kF32 | kStrided);
  CASE(torch::masked_scatter(a[0], b, c)).only(kF32);
  CASE(a.masked_scatter(b, c[0][0])).only(kF32);
  CASE(a.masked_scatter(b.to(torch::kInt64), c)).only(kF32);
}

}  // namespace

SUITE(gather) {
  reading(suite);
  scattering(suite);
  slices(suite);
  flat(suite);
}

}  // namespace oracle
