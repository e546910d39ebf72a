#include "tests/oracle/suite.h"

namespace oracle {
namespace {

constexpr int kLayouts = kF32 | kF64 | kStrided | kExpanded | kEmpty | kZeroDim;
// Where an op leaves open which of equal elements it picks, only its values are compared on these.
constexpr int kTies = kI64 | kBool | kEdges;

Tensor values_of(const std::tuple<Tensor, Tensor>& both) { return std::get<0>(both).detach(); }

void sorts(Suite& suite) {
  suite.given({data({2, 6})});
  CASE(a.sort());
  CASE(a.sort(std::optional(true), 1, /*descending=*/true));
  CASE(a.sort(0, true)).only(kLayouts);
  CASE(a.sort(2)).only(kF32);
  CASE(a.argsort());
  CASE(a.argsort(true, 0, true));
  CASE(a.msort()).only(kLayouts);
  CASE(std::tuple(torch::sort(a, 0), torch::argsort(a, 1, true), torch::msort(a))).only(kF32);
}

void selections(Suite& suite) {
  suite.given({data({2, 6})});
  CASE(a.topk(3)).only(kEvery & ~kTies);
  CASE(a.topk(1)).only(kEvery & ~kTies);
  CASE(a.topk(1, 1, /*largest=*/false)).only(kEvery & ~kTies);
  CASE(values_of(a.topk(4, -1, false))).only(kTies);
  CASE(a.topk(0)).only(kF32);
  CASE(a.topk(7)).only(kF32);
  CASE(torch::topk(a, 2, 0)).only(kF32 | kEmpty);
  CASE(a.kthvalue(2)).only(kEvery & ~kTies);
  CASE(a.kthvalue(6, 1, true)).only(kF32 | kNan);
  CASE(values_of(a.kthvalue(3))).only(kTies);
  CASE(torch::kthvalue(a, 1, 0)).only(kF32 | kEmpty | kZeroDim);
  CASE(a.kthvalue(0)).only(kF32);
  CASE(a.mode()).only(kEvery & ~kNan);
  CASE(torch::mode(a, 0, true)).only(kF32 | kEdges | kEmpty);
}

void medians(Suite& suite) {
  suite.given({data({2, 6})});
  CASE(a.median());
  CASE(a.nanmedian());
  CASE(a.median(-1));
  CASE(a.nanmedian(1, true));
  CASE(torch::median(a, 0, true)).only(kF32 | kNan | kEmpty);
  CASE(std::tuple(torch::median(a[0]), torch::nanmedian(a[0]))).only(kF32 | kNan);
  CASE(values_of(torch::nanmedian(a * NAN, 1))).only(kF32);
}

void quantiles(Suite& suite) {
  suite.given({data({2, 6}), fractions({3})});
  CASE(a.quantile(0.3));
  CASE(a.quantile(0.5, 1, true)).only(kLayouts | kNan);
  CASE(a.quantile(b, 1)).only(kEvery & ~kInf);
  CASE(a.quantile(b, std::nullopt, true)).only(kF32);
  CASE(a.nanquantile(b, 1, true)).only(kLayouts | kEdges);
  CASE(a.nanquantile(0.6, 1)).only(kF32 | kNan);
  CASE(torch::nanquantile(a * NAN, 0.6)).only(kF32);
  CASE(std::tuple(torch::quantile(a, b, 1, false, "lower"), a.quantile(b, 1, false, "higher"),
                  a.quantile(b, 0, false, "nearest"), a.quantile(b, 1, false, "midpoint")))
      .only(kF32);
  CASE(std::tuple(a.quantile(0.0), a.quantile(1.0))).only(kF32);
  CASE(a.quantile(1.5)).only(kF32);
  CASE(a.quantile(b + 0.5, 0, false, "lower")).only(kF32);
  CASE(a.quantile(0.5, 0, false, "cubic")).only(kF32);
}

}  // namespace

SUITE(sorting) {
  sorts(suite);
  selections(suite);
  medians(suite);
  quantiles(suite);
}

}  // namespace oracle
