#include "tests/oracle/suite.h"

namespace oracle {
namespace {

using namespace torch::indexing;
using IndexList = c10::List<std::optional<Tensor>>;

constexpr int kLayouts = kF32 | kF64 | kStrided | kExpanded | kEmpty | kZeroDim;
constexpr int kWritable = kLayouts & ~kExpanded;

void views(Suite& suite) {
  suite.given({data({2, 3, 4})});
  CASE(a.index({1})).only(kLayouts);
  CASE(a.index({Slice(), -1, Slice(1, None, 2)})).only(kLayouts);
  CASE(a.index({Ellipsis, 2})).only(kLayouts);
  CASE(a.index({None, "...", None})).only(kLayouts);
  CASE(a.index({"..."})).only(kF32 | kZeroDim);
  CASE(a.index({0, Ellipsis, 1, 2})).only(kF32);
  CASE(a.index({Slice(-9, 9), Slice(2, 1), Slice(None, -1)})).only(kF32);
  CASE(a.index({int64_t{1}, torch::tensor(2), None})).reads().only(kF32);
  CASE(a.index(std::vector<TensorIndex>{Slice(1), 0})).only(kF32);
  CASE(a.index({0, 0, 0, 0})).only(kF32);
  CASE(a.index({0, 3})).only(kF32);
  CASE(a.index({Slice(None, None, -1)})).only(kF32);
  CASE(a.index({".."})).only(kF32);
  CASE(a.index({true})).only(kLayouts);
  CASE(a.index({0, false, Slice(1)})).only(kF32);
}

void tensors(Suite& suite) {
  suite.given({data({3, 4, 2}), indices({3}, 3), indices({2, 1}, 2)});
  CASE(a.index({b})).only(kEvery & ~kZeroDim);
  CASE(a.index({Slice(), c - 2})).only(kF32 | kF64 | kStrided | kExpanded);
  CASE(a.index({b, c})).only(kF32 | kF64 | kStrided | kExpanded | kEmpty | kBroadcast);
  CASE(a.index({Slice(1), b, c})).only(kF32 | kStrided);
  CASE(a.index({b, Slice(), c})).only(kF32 | kF64 | kStrided);
  CASE(a.index({None, b, None, -c})).only(kF32);
  CASE(a.index({b, 1, c})).only(kF32);
  CASE(a.index({1, Ellipsis, c})).only(kF32);
  CASE(a.index({b, b, c})).only(kF32);
  CASE(a.index({true, Slice(), b})).only(kF32);
  CASE(a.index({b.to(torch::kInt32)})).only(kF32);
  CASE(a.index({torch::tensor({2, -3}, torch::kCPU)})).reads().only(kF32);
  CASE(a.index({b + 1})).only(kF32);
  CASE(a.index({b - 4})).only(kF32);
  CASE(a.index({c, b + 2})).only(kF32);
  CASE(a.index({b, c.flatten()})).only(kF32);
  CASE(a.index({b * 1.0})).only(kF32);
  CASE(a.index(IndexList({std::nullopt, b}))).only(kF32);
  CASE(torch::index(a, {b, Tensor(), c})).only(kF32);
  CASE(torch::index(a, {b, b, c, c})).only(kF32);
}

void masks(Suite& suite) {
  suite.given({data({3, 4, 2}), mask({3, 4}), indices({2, 1}, 2)});
  CASE(a.index({b})).reads().only(kLayouts | kBool | kBroadcast);
  CASE(a.index({a > 0})).reads().only(kLayouts | kNan);
  CASE(a.index({Slice(), b[0]})).reads().only(kF32 | kStrided);
  CASE(a.index({b, 1})).reads().only(kF32);
  CASE(a.index({b, c})).reads().only(kF32 | kF64);
  CASE(a.index({b.select(1, 0), Slice(), c})).reads().only(kF32);
  CASE(a.index({b[0][0]})).reads().only(kF32);
  CASE(a.index({b.to(torch::kUInt8)})).reads().only(kF32);
  CASE(a.index({a > 9})).reads().only(kF32);
  CASE(a.index({b.t()})).only(kF32);
}

void writes(Suite& suite) {
  suite.given({data({3, 4}), indices({3}, 3), data({4}), data({3, 4})});
  CASE(a.index_put_({1}, 5)).only(kWritable | kBool);
  CASE(a.index_put_({Slice(1), Ellipsis}, c)).only(kWritable | kMixed);
  CASE(a.index_put_({0}, c.view({1, 1, 4}))).only(kF32);
  CASE(a.index_put_({Slice(), 0}, c)).only(kF32);
  CASE(a.index_put_({"..."}, 1.5)).only(kF32 | kZeroDim);
  CASE(a.index_put_({true}, c)).only(kF32);
  CASE(a.index_put_({false}, 1)).only(kF32);
  STEPS(a.index({Slice(None, 2), 1}) = c.slice(0, 2); a.index({2}) = 3; return a;).only(kF32);
  STEPS(a.index({Slice(), 0}) += 2; return a;).only(kF32);

  CASE(a.index_put_({b}, d)).only(kF32 | kF64 | kBool | kMixed | kStrided | kEmpty);
  CASE(a.index_put_({b.slice(0, 1) - 3}, c)).only(kF32 | kF64);
  CASE(a.index_put_({b, b + 1}, 7)).only(kF32 | kI64 | kStrided);
  CASE(a.index_put_({Slice(1), b}, d.slice(1, 1)[0])).only(kF32 | kF64 | kStrided);
  CASE(a.view({3, 2, 2}).index_put_({b, Slice(), b % 2}, d.slice(1, 2))).only(kF32 | kF64);
  CASE(a.index_put_({b, b + 2}, 7)).only(kF32);
  CASE(a.index_put_({b}, c.slice(0, 1))).only(kF32);
  CASE(a.index_put_(std::vector<TensorIndex>{b, 0}, 2)).only(kF32);
  CASE(a.index_put_({b % 2}, d, /*accumulate=*/true)).only(kF32 | kF64 | kStrided | kI64 | kBool);
  CASE(a.index_put({std::nullopt, b % 2}, c[0], true)).only(kF32 | kExpanded);
  CASE(torch::index_put(a, {b, b}, c.slice(0, 1))).only(kF32);
  CASE(torch::index_put_(a, {b}, c)).only(kF32);

  suite.given({data({3, 4}), mask({3, 4}), data({4}), data({})});
  CASE(a.index_put_({b}, 9)).only(kWritable | kI64 | kBool | kNan);
  CASE(a.index_put_({b}, 0))
      .only(kExpanded)
      .differs(kExpanded, "no op but a fill writes to elements that are one in memory");
  CASE(a.index_put_({a < 0}, d)).only(kF32 | kF64 | kMixed);
  CASE(a.index_put_({b.select(1, 0)}, c)).only(kF32 | kF64 | kStrided);
  CASE(a.index_put_({Slice(1), b[0]}, 0)).only(kF32);
  CASE(a.index_put_({b[0][0], 1}, 0)).only(kF32);
  CASE(a.index_put_({b}, d, /*accumulate=*/true)).only(kF32 | kF64);
  CASE(a.index_put_({b}, a.index({b}) * 3)).reads().only(kF32 | kF64 | kStrided | kEmpty);
  CASE(a.index_put_({Slice(), b[0]}, c.slice(0, 1).unsqueeze(1))).reads().only(kF32);
  CASE(a.index_put_({b}, c)).reads().only(kF32);
  STEPS(Tensor leaf = a.detach().requires_grad_(); return leaf.index_put_({b}, 0);).only(kF32);
}

void lists(Suite& suite) {
  suite.given({data({3, 4}), indices({3}, 3)});
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the copy is what is tested.
  STEPS(IndexList list; const IndexList shared = list; const IndexList own = list.copy();
        list.reserve(2); list.emplace_back(); shared.push_back(b);
        return std::tuple(a.index(list), own.size(), shared.size());)
      .only(kF32);
}

}  // namespace

SUITE(indexing) {
  views(suite);
  tensors(suite);
  masks(suite);
  writes(suite);
  lists(suite);
}

}  // namespace oracle
