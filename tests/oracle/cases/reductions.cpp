#include "tests/oracle/suite.h"

namespace oracle {

// clang-format off
SUITE(reductions) {
  suite.given({data({2, 3, 2})});
  CASE(torch::sum(a));
  CASE(torch::sum(a, 0));
  CASE(a.sum({-1, 0}, true));
  CASE(a.sum(torch::kFloat64));
  CASE(a.detach().sum(1, false, torch::kInt32)).only(kF32 | kBool);
  CASE(std::tuple(a.sum(std::nullopt, true), a.sum(torch::IntArrayRef()), a.sum(Sizes{1, 2}), a.sum({1}))).only(kF32);
  CASE(a.sum({0, 0})).only(kF32);
  CASE(a.sum(3)).only(kF32);
  CASE(torch::mean(a));
  CASE(torch::mean(a, 0));
  CASE(a.mean({1, 2}, true, torch::kFloat64));
  CASE(a.mean(torch::kInt64)).only(kF32);
  CASE(torch::prod(a));
  CASE(torch::prod(a, 0));
  CASE(std::tuple(a.prod(torch::kFloat64), a.prod(-1, true))).only(kF32 | kEdges);
  CASE(torch::nansum(a));
  CASE(a.nansum(0, true));
  CASE(torch::nanmean(a));
  CASE(a.nanmean({0, 2}, true, torch::kFloat64));
  CASE(torch::logsumexp(a, 0));
  CASE(a.logsumexp({1, 2}, true));
  CASE((a * 1000).logsumexp(1)).only(kF32);
  CASE((a - INFINITY).logsumexp(1)).only(kF32);
  CASE(torch::count_nonzero(a));
  CASE(torch::count_nonzero(a, std::optional<int64_t>(0)));
  CASE(std::tuple(a.count_nonzero(), a.count_nonzero(std::optional<int64_t>(-1)), a.count_nonzero({0, 1}),
                  torch::count_nonzero(a, Sizes{2}))).only(kEdges);

  constexpr const char* kToTheNan = "the gradient of a NaN goes to that element, as in max()";
#define EXTREME(name, aname, argname)                                                    \
  CASE(torch::name(a));                                                                  \
  CASE(torch::name(a, 0));                                                               \
  CASE(std::tuple(a.name(), a.name(a[0]), torch::name(a, a[1]))).only(kF32 | kEdges);    \
  CASE(a.name(-1, true));                                                                \
  CASE(torch::aname(a, 0)).gradient_differs(kNan, kToTheNan);                             \
  CASE(a.aname({1, 2}, true)).gradient_differs(kNan, kToTheNan);                         \
  CASE(torch::argname(a));                                                               \
  CASE(a.argname(-1, true));                                                             \
  CASE(a.argname(std::nullopt, true)).only(kF32)
  EXTREME(max, amax, argmax);
  EXTREME(min, amin, argmin);
  CASE(torch::aminmax(a)).gradient_differs(kNan, kToTheNan);
  CASE(a.aminmax(-1, true)).gradient_differs(kNan, kToTheNan);

  constexpr const char* kInfiniteMean = "the mean is that of mean(), and not NaN";
#define SPREAD(name)                                                                     \
  CASE(torch::name(a));                                                                  \
  CASE(torch::name(a, false)).only(kF32 | kZeroDim);                                     \
  CASE(torch::name(a, {1, 2}, false, true)).only(kF32 | kF64);                           \
  CASE(torch::name(a, 1, torch::Scalar(0.5), true)).only(kF32);                          \
  CASE(torch::name(a.detach(), 1, torch::Scalar(5))).only(kF32);                         \
  CASE(torch::name(a, 0))
  SPREAD(var);
  SPREAD(std);
  SPREAD(var_mean).differs(kInf, kInfiniteMean);
  SPREAD(std_mean).differs(kInf, kInfiniteMean);
  CASE(std::tuple(a.var(), a.var(false), a.var(0), a.var({1}, false), a.var({0, 1}), a.var({-1}, 0, true))).only(kF32);
  CASE(std::tuple(a.std(), a.std(false), a.std(0), a.std({1}, false), a.std(std::nullopt, torch::Scalar(2)))).only(kF32);

#define TRUTH(name)                                                                      \
  CASE(torch::name(a));                                                                  \
  CASE(torch::name(a, 0));                                                               \
  CASE(torch::name(a > 0, {0, 2}, true));                                                \
  CASE(std::tuple(a.name(), a.name(1, true), a.name({1, 2}), a.name(torch::IntArrayRef()), \
                  a.name(std::nullopt, true), a.abs().to(torch::kUInt8).name(0))).only(kEdges)
  TRUTH(all); TRUTH(any);
  CASE(torch::is_nonzero(a)).reads().only(kF32 | kEmpty | kZeroDim);
  CASE(a[0][0][0].is_nonzero()).reads().only(kF32 | kEdges);

  suite.given({data({2, 3}), data({2, 3})});
  CASE(torch::equal(a, b)).reads();
  CASE(a.equal(a.clone())).reads();
  CASE(torch::allclose(a, b)).reads();
  CASE(a.allclose(a * 1.001, 0.01, 0, true)).reads();

  suite.given({data({3, 4})});
  CASE(torch::trace(a));
  CASE(a.t().trace()).only(kF32);
  CASE(torch::cov(a));
  CASE(std::tuple(a.cov(0), a[0].cov(), a.cov(7))).only(kF32);
  CASE(torch::corrcoef(a));
  CASE(a[0].corrcoef()).only(kF32);
  CASE(a.unsqueeze(0).cov()).only(kF32);
}
// clang-format on

}  // namespace oracle
