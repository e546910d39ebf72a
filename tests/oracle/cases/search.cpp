#include "tests/oracle/suite.h"

namespace oracle {
namespace {

constexpr int kLayouts = kF32 | kStrided | kExpanded | kEmpty | kZeroDim;

// In order, and with no NaN, among which LibTorch's search gets lost.
Tensor ordered(const Tensor& x) { return std::get<0>(torch::where(x.eq(x), x, true).sort()); }

void searches(Suite& suite) {
  suite.given({data({2, 5}), data({2, 3})});
  CASE(torch::searchsorted(ordered(a), b));
  CASE(torch::searchsorted(ordered(a), b, /*out_int32=*/true, /*right=*/true));
  CASE(torch::searchsorted(a, b, false, false, "right", a.argsort())).only(kF32 | kEdges);
  CASE(torch::searchsorted(ordered(a[0]), 0.5)).only(kF32 | kI64);
  CASE(torch::searchsorted(ordered(a), 0.5)).only(kF32);
  CASE(torch::searchsorted(ordered(a), b, false, true, "left")).only(kF32);
  CASE(torch::bucketize(a, ordered(b.flatten())));
  CASE(torch::bucketize(a, ordered(b[0]), false, true)).only(kF32 | kEdges);
  CASE(torch::bucketize(1, ordered(b[0]), true)).only(kF32 | kEdges);
  CASE(torch::bucketize(a, b)).only(kF32);

  CASE(torch::isin(a, b)).differs(kStrided | kExpanded, "any strides will do");
  CASE(torch::isin(a, a.flatten().slice(0, 1, 99, 2), false, /*invert=*/true))
      .only(kF32 | kNan | kEmpty);
  CASE(std::tuple(torch::isin(a, 1), torch::isin(1.5, b), torch::isin(-1, b))).only(kI64 | kEdges);
}

void positions(Suite& suite) {
  suite.given({data({2, 3, 2}), mask({3, 2})});
  CASE(a.nonzero()).reads();
  CASE(torch::nonzero(b)).reads().only(kLayouts);
  CASE(torch::nonzero(a > 9)).reads().only(kF32 | kZeroDim);
  CASE(torch::where(a > 0)).reads().only(kLayouts);
  CASE(std::tuple(a.argwhere(), torch::argwhere(b), b.nonzero_numpy(), torch::nonzero_numpy(b[0])))
      .reads()
      .only(kEdges);
  CASE(a.masked_select(b)).reads();
  CASE(torch::masked_select(a[0][0], b)).reads().only(kF32);
  CASE(a.masked_select(a)).only(kF32);
}

void distinct(Suite& suite) {
  suite.given({data({4, 3})});
  CASE(torch::_unique2(a, true, true, true)).reads();
  CASE(torch::_unique2(a)).reads().only(kEdges | kEmpty);
  CASE(torch::_unique2(a, false, false, true)).reads().only(kEdges);
  CASE(torch::_unique(a, true, true)).reads().only(kEdges | kZeroDim);
  CASE(torch::_unique(a)).reads().only(kEdges);
  CASE(torch::unique_dim(a, 0, true, true, true)).reads().only(kEvery & ~kNan);
  CASE(torch::unique_dim(a.repeat({1, 2}), 1)).reads().only(kF32 | kEdges | kEmpty);
  CASE(torch::unique_consecutive(a, true, true)).reads();
  CASE(torch::unique_consecutive(a)).reads().only(kEdges);
  CASE(torch::unique_consecutive(a.flatten(), false, true, 0)).reads().only(kEdges);
  CASE(torch::unique_consecutive(a, true, true, 0)).reads().only(kLayouts | kBool);
}

void histograms(Suite& suite) {
  suite.given({indices({7}, 4), data({7})});
  CASE((a * 2).bincount()).reads().only(kLayouts);
  CASE(torch::bincount(a, b, 6)).reads();
  CASE(a.to(torch::kUInt8).bincount({}, 2)).reads().only(kF32);
  CASE((a - 1).bincount()).reads().only(kF32);
  CASE(b.bincount()).only(kF32);

  suite.given({data({3, 4})});
  CASE(a.histc(4, -1, 1));
  CASE(a.histc(5)).reads().only(kEvery & ~kBf16);
  CASE(torch::histc(a, 3, 1, -1)).only(kF32);
  CASE(a.histc(0)).only(kF32);
}

}  // namespace

SUITE(search) {
  searches(suite);
  positions(suite);
  distinct(suite);
  histograms(suite);
}

}  // namespace oracle
