// Views, their strides, and writes through them.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

void expect_layout(const Tensor& view, const List& sizes, const List& strides, int64_t offset = 0) {
  EXPECT_EQ(view.sizes().vec(), sizes);
  EXPECT_EQ(view.strides().vec(), strides);
  EXPECT_EQ(view.storage_offset(), offset);
}

TEST(Views, Layouts) {
  const Tensor x = counting({2, 3, 4});
  expect_layout(x.view({-1, 2}), {12, 2}, {2, 1});
  expect_layout(x.transpose(0, -1), {4, 3, 2}, {1, 4, 12});
  expect_layout(x.permute({1, 2, 0}), {3, 4, 2}, {4, 1, 12});
  expect_layout(x.narrow(1, -2, 2), {2, 2, 4}, {12, 4, 1}, 4);
  expect_layout(x.slice(2, 1, 100, 2), {2, 3, 2}, {12, 4, 2}, 1);
  expect_layout(x.slice(1, 2, 1), {2, 0, 4}, {12, 4, 1}, 8);
  expect_layout(x.select(1, -1), {2, 4}, {12, 1}, 8);
  expect_layout(x[1][tensor(2)], {4}, {1}, 20);
  expect_layout(x.unsqueeze(1), {2, 1, 3, 4}, {12, 12, 4, 1});
  expect_layout(x.narrow(1, 0, 1).squeeze(), {2, 4}, {12, 1});
  expect_layout(x.squeeze(0), {2, 3, 4}, {12, 4, 1});
  expect_layout(x.narrow(1, 0, 1).expand({5, -1, 2, 4}), {5, 2, 2, 4}, {0, 12, 0, 1});
  expect_layout(x.flatten(1), {2, 12}, {12, 1});
  expect_layout(x.unflatten(-1, {-1, 2}), {2, 3, 2, 2}, {12, 4, 2, 1});
  expect_layout(tensor(1).flatten(), {1}, {1});
}

TEST(Views, ViewRegroupsOnlyEvenlySpacedElements) {
  const Tensor part = counting({2, 3, 8}).narrow(2, 4, 4);
  expect_layout(part.view({6, 2, 2}), {6, 2, 2}, {8, 2, 1}, 4);
  expect_layout(ones({1}).expand({6}).view({2, 3}), {2, 3}, {0, 0});
  EXPECT_ERROR(part.view({2, 12}), "cannot be viewed as [2, 12]; use reshape()");
  EXPECT_TRUE(part.reshape({6, 4}).is_alias_of(part));
  EXPECT_FALSE(part.reshape({2, 12}).is_alias_of(part));
  EXPECT_TENSOR(counting({2, 2}).t().reshape(-1), "f32[4] 0 2 1 3");
}

TEST(Views, CopiesAndPointwiseResultsKeepTheMemoryOrder) {
  const Tensor turned = counting({2, 3}).t();
  for (const Tensor& result :
       {turned.clone(), turned.to(kInt32), turned + 0, zeros({2}) + turned}) {
    expect_layout(result, {3, 2}, {1, 3});
    EXPECT_TENSOR(result.to(kFloat32), "f32[3, 2] 0 3 1 4 2 5");
  }
  for (const Tensor& result : {turned.contiguous(), ones({3, 2}) + turned, ones({3, 2}) > turned,
                               turned.masked_fill(turned > 0, 1), turned.tril()}) {
    expect_layout(result, {3, 2}, {2, 1});
  }
  EXPECT_TRUE(turned.t().contiguous().is_alias_of(turned));
  EXPECT_TRUE(turned.to(kFloat32).is_same(turned));
  EXPECT_FALSE(turned.to(kFloat32, false, /*copy=*/true).is_alias_of(turned));
}

TEST(Views, RefuseBadArguments) {
  const Tensor x = counting({2, 3});
  EXPECT_ERROR(x.view({4, -1}), "[view] shape [4, -1] is invalid for 6 elements");
  EXPECT_ERROR(x.reshape({-1, -1}), "[reshape] shape [-1, -1] is invalid");
  EXPECT_ERROR(zeros({0}).view({0, -1}), "could stand for any size");
  EXPECT_ERROR(x.transpose(0, 2), "[transpose] dim 2 is out of range: it must be in [-2, 1]");
  EXPECT_ERROR(x.permute({0, -2}), "dim 0 appears twice");
  EXPECT_ERROR(x.permute({0}), "does not list each dimension");
  EXPECT_ERROR(x.expand({2, 6}), "sizes [2, 3] cannot be expanded to [2, 6]");
  EXPECT_ERROR(x.expand({-1, 2, 3}), "negative size");
  EXPECT_ERROR(x.narrow(1, 2, 2), "start 2 and length 2 do not fit dim 1 of f32[2, 3]");
  EXPECT_ERROR(x.slice(0, 0, 2, 0), "the step must be positive");
  EXPECT_ERROR(x[2], "index 2 is out of range for dim 0 of f32[2, 3]");
  EXPECT_ERROR(x[0][0][0], "needs at least 1 dimension");
  EXPECT_ERROR(x.flatten(1, 0), "comes after");
  EXPECT_ERROR(x.unsqueeze(0).t(), "at most 2 dimensions");
}

TEST(Pieces, AreViews) {
  const Tensor x = counting({5, 2});
  const std::vector<Tensor> chunks = x.chunk(4);
  ASSERT_EQ(chunks.size(), 3U);
  expect_layout(chunks[2], {1, 2}, {2, 1}, 8);
  expect_layout(x.split({1, 4})[1], {4, 2}, {2, 1}, 2);
  expect_layout(x.unbind(1)[1], {5}, {2}, 1);
  EXPECT_EQ(zeros({0}).chunk(3).size(), 3U);
  x.split(2)[1].zero_();
  EXPECT_TENSOR(x, "f32[5, 2] 0 1 2 3 0 0 0 0 8 9");
  EXPECT_ERROR(x.split({1, 3}), "lengths [1, 3] do not add up to dim 0 of f32[5, 2]");
  EXPECT_ERROR(x.split(0), "must be positive");
  EXPECT_ERROR(x.chunk(0), "must be positive");
}

TEST(Pieces, JoinWithPromotion) {
  const Tensor x = counting({2, 2});
  EXPECT_TENSOR(cat({x.t(), ones({2, 1}, kInt64)}, -1), "f32[2, 3] 0 2 1 1 3 1");
  EXPECT_TENSOR(cat({zeros({0}), x, zeros({2, 0})}, 1), "f32[2, 2] 0 1 2 3");
  EXPECT_TENSOR(stack({x[0], x[1]}, -1), "f32[2, 2] 0 2 1 3");
  EXPECT_TENSOR(stack({tensor(1), tensor(2)}), "i64[2] 1 2");
  EXPECT_TENSOR(x[0].repeat({2, 2}), "f32[2, 4] 0 1 0 1 0 1 0 1");
  EXPECT_FALSE(cat({x}).is_alias_of(x));
  EXPECT_FALSE(x.repeat({1, 1}).is_alias_of(x));
  EXPECT_ERROR(cat({x, ones({1, 3})}), "[cat] sizes [2, 2] and [1, 3] must match except in dim 0");
  EXPECT_ERROR(cat({x, x[0]}), "must match");
  EXPECT_ERROR(cat(std::vector<Tensor>()), "needs at least one tensor");
  EXPECT_ERROR(stack({x, x[0]}), "[stack] sizes [2, 2] and [2] must be equal");
  EXPECT_ERROR(x.repeat({2}), "fewer counts");
}

TEST(Writes, AreNotSeenByEarlierReaders) {
  const Tensor x = tensor({1.0, 2.0});
  const Tensor earlier = x + 10;
  x.slice(0, 0, 1).fill_(9);
  EXPECT_TENSOR(earlier, "f32[2] 11 12");
  EXPECT_TENSOR(x, "f32[2] 9 2");
}

TEST(Writes, ReachEveryViewAcrossAFlush) {
  const Tensor x = zeros({4});
  const Tensor square = x.view({2, 2});
  const Tensor repeated = x.narrow(0, 0, 1).expand({2});
  flush();
  square[0][0] = 1;
  x.slice(0, 1, 3).add_(2);
  square.t()[1] *= 3;
  EXPECT_TENSOR(x, "f32[4] 1 6 2 0");
  EXPECT_TENSOR(repeated, "f32[2] 1 1");
}

TEST(Writes, AssignmentRebindsAHandleAndWritesToATemporary) {
  Tensor x = zeros({2, 2});
  const Tensor old = x;
  const Tensor row = tensor({1, 2});
  x[0] = row;
  x.select(1, 1) = tensor(7.5, kFloat64);
  x = x + 100;
  EXPECT_TENSOR(old, "f32[2, 2] 1 7.5 0 7.5");
  EXPECT_TENSOR(x, "f32[2, 2] 101 107.5 100 107.5");
}

TEST(Writes, ToATransposedTensorKeepItsStrides) {
  const Tensor x = counting({2, 3}).t().clone();
  x.mul_(2).add_(counting({3, 2}));
  expect_layout(x, {3, 2}, {1, 3});
  EXPECT_TENSOR(x, "f32[3, 2] 0 7 4 11 8 15");
}

TEST(Writes, ThatAreRefusedChangeNothing) {
  const Tensor x = tensor({1, 2});
  EXPECT_ERROR(x.add_(0.5), "[add_] the result, f32[2], cannot be stored in i64[2]");
  EXPECT_ERROR(x.div_(2), "cannot be stored");
  EXPECT_ERROR(x.add_(ones({2, 2}, kInt64)), "the result, i64[2, 2], cannot be stored");
  EXPECT_ERROR(x.copy_(ones({3})), "[copy_] sizes [3] cannot be expanded to [2]");
  EXPECT_ERROR(x.expand({2, 2}).add_(1), "are one in memory");
  EXPECT_ERROR(x.fill_(ones({1})), "must be 0-dim");
  EXPECT_TENSOR(x, "i64[2] 1 2");
  x.expand({3, 2}).fill_(4);
  EXPECT_TENSOR(x, "i64[2] 4 4");
}

}  // namespace
}  // namespace tarry::test
