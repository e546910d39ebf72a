// Reductions and products.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

TEST(Reductions, SumsAndMeans) {
  const Tensor x = counting({2, 3});
  EXPECT_TENSOR(x.sum(), "f32[] 15");
  EXPECT_TENSOR(x.sum(0), "f32[3] 3 5 7");
  EXPECT_TENSOR(x.t().sum({-1, 0}, true), "f32[1, 1] 15");
  EXPECT_TENSOR(x.mean(-1, true), "f32[2, 1] 1 4");
  EXPECT_TENSOR(x.prod(1), "f32[2] 0 60");
  EXPECT_TENSOR(x.cumsum(1), "f32[2, 3] 0 1 3 3 7 12");
  EXPECT_TENSOR(x.count_nonzero(1), "i64[2] 2 3");
  EXPECT_TENSOR(tensor(2.0).sum(0), "f32[] 2");
  EXPECT_ERROR(x.sum(2), "[sum] dim 2 is out of range");
  EXPECT_ERROR(x.sum({1, -1}), "appears twice");
}

TEST(Reductions, Dtypes) {
  EXPECT_TENSOR(full({2}, 200, kUInt8).sum(), "i64[] 400");
  EXPECT_TENSOR(ones({3}, kBool).cumsum(0), "i64[3] 1 2 3");
  EXPECT_TENSOR(full({2}, 1.5).sum(kInt32), "i32[] 2");
  EXPECT_TENSOR(arange(4).mean(kFloat64), "f64[] 1.5");
  EXPECT_TENSOR(full({4}, 60000, kHalf).mean(), "f16[] 60000");
  EXPECT_ERROR(arange(4).mean(), "[mean] needs a floating-point dtype, but got i64");
}

TEST(Reductions, OverNothing) {
  const Tensor none = zeros({0, 2});
  EXPECT_TENSOR(none.sum(0), "f32[2] 0 0");
  EXPECT_TENSOR(none.prod(), "f32[] 1");
  EXPECT_TENSOR(none.mean(), "f32[] nan");
  EXPECT_TENSOR(none.all(), "bool[] 1");
  EXPECT_TENSOR(none.any(0), "bool[2] 0 0");
  EXPECT_TENSOR(none.amax(1), "f32[0]");
  EXPECT_ERROR(none.max(), "[max] needs an element");
  EXPECT_ERROR(none.argmin(0), "[argmin] needs an element");
}

TEST(Reductions, Extremes) {
  const Tensor x = tensor({{3, 9, 9}, {7, 1, 8}});
  EXPECT_TENSOR(x.max(), "i64[] 9");
  EXPECT_TENSOR(x.amin(0), "i64[3] 3 1 8");
  EXPECT_TENSOR(x.argmax(1), "i64[2] 1 2");
  EXPECT_TENSOR(x.t().argmin(), "i64[] 3");
  EXPECT_TENSOR(x.argmin(std::nullopt, true), "i64[1, 1] 4");
  const auto [values, indices] = x.min(1);
  EXPECT_TENSOR(values, "i64[2] 3 1");
  EXPECT_TENSOR(indices, "i64[2] 0 1");
  EXPECT_TENSOR(std::get<0>(tensor(4).max(0)), "i64[] 4");
  EXPECT_TENSOR(std::get<0>(tensor({1.0F, NAN, 2.0F}).max(0, true)), "f32[1] nan");
}

TEST(Reductions, SpreadsAndNorms) {
  const Tensor x = tensor({{1.0, 2.0, 6.0}, {0.0, -3.0, 4.0}});
  EXPECT_TENSOR(x.var(1), "f32[2] 7 12.3333");
  EXPECT_TENSOR(x.var(false), "f32[] 8.22222");
  EXPECT_TENSOR(x.std({0}, false, true), "f32[1, 3] 0.5 2.5 1");
  EXPECT_TENSOR((x[0] + 1e6).var(), "f32[] 7");
  EXPECT_TENSOR(ones({1}).var(), "f32[] nan");
  EXPECT_TENSOR(x[1].norm(), "f32[] 5");
  EXPECT_TENSOR(x.norm(1, {1}), "f32[2] 9 7");
  EXPECT_TENSOR(x.norm(0), "f32[] 5");
  EXPECT_TENSOR(x.norm(3), "f32[] 6.81128");
  EXPECT_TENSOR(x.norm(-INFINITY, {1}, true), "f32[2, 1] 1 0");
}

TEST(Reductions, Truth) {
  const Tensor x = tensor({{0.5, 0.0}, {2.0, 0.0}});
  EXPECT_TENSOR(x.all(0), "bool[2] 1 0");
  EXPECT_TENSOR(x.any(), "bool[] 1");
  EXPECT_TENSOR(x.to(kUInt8).any(1), "u8[2] 0 1");
  EXPECT_TRUE(equal(x, x.clone()));
  EXPECT_FALSE(equal(x, x.t()));
  EXPECT_FALSE(equal(x, x.flatten()));
  EXPECT_TRUE(allclose(x, x * 1.000001));
  EXPECT_FALSE(allclose(x, x * 1.001));
  EXPECT_TRUE(allclose(1 / x, 1 / x));
  EXPECT_FALSE(allclose(x, 1 / zeros({1})));
  EXPECT_FALSE(allclose(x / x, x / x));
  EXPECT_TRUE(allclose(x / x, x / x, 0, 0, /*equal_nan=*/true));
}

TEST(Products, OfEveryRank) {
  const Tensor v = tensor({1.0, 2.0});
  const Tensor m = counting({2, 2});
  const Tensor batch = counting({2, 2, 2});
  EXPECT_TENSOR(matmul(v, v), "f32[] 5");
  EXPECT_TENSOR(matmul(m, v), "f32[2] 2 8");
  EXPECT_TENSOR(matmul(v, m), "f32[2] 4 7");
  EXPECT_TENSOR(mm(m.t(), m), "f32[2, 2] 4 6 6 10");
  EXPECT_TENSOR(matmul(batch, v), "f32[2, 2] 2 8 14 20");
  EXPECT_TENSOR(matmul(v, batch), "f32[2, 2] 4 7 16 19");
  EXPECT_TENSOR(matmul(m, batch), "f32[2, 2, 2] 2 3 6 11 6 7 26 31");
  EXPECT_TENSOR(bmm(batch, batch), "f32[2, 2, 2] 2 3 6 11 46 55 66 79");
  EXPECT_EQ(matmul(ones({3, 1, 4, 2}), batch).sizes().vec(), List({3, 2, 4, 2}));
  EXPECT_TENSOR(mm(ones({1, 0}), ones({0, 2})), "f32[1, 2] 0 0");
  EXPECT_TENSOR(matmul(arange(3), arange(3)), "i64[] 5");
}

TEST(Products, WithAnAddend) {
  const Tensor m = counting({2, 2});
  const Tensor bias = tensor({10.0, 20.0});
  EXPECT_TENSOR(addmm(bias, m, m), "f32[2, 2] 12 23 16 31");
  EXPECT_TENSOR(addmm(bias, m, m, 0.5, -1), "f32[2, 2] 3 7 -1 -1");
  EXPECT_TENSOR(addmm(bias * NAN, m, m, 0), "f32[2, 2] 2 3 6 11");
  EXPECT_TENSOR(linear(m.view({2, 1, 2}), m, bias), "f32[2, 1, 2] 11 23 13 33");
  EXPECT_TENSOR(linear(m[1], m), "f32[2] 3 13");
}

TEST(Products, RefuseBadOperands) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(mm(x, x), "[mm] cannot multiply f32[2, 3] by f32[2, 3]: the inner sizes differ");
  EXPECT_ERROR(x.matmul(x.t().to(kFloat64)), "their dtypes differ");
  EXPECT_ERROR(mm(x, x[0]), "both must be matrices");
  EXPECT_ERROR(matmul(x, tensor(1.0)), "each needs a dimension");
  EXPECT_ERROR(bmm(ones({1, 2, 2}), ones({3, 2, 2})), "equally many");
  EXPECT_ERROR(matmul(ones({2, 2, 2}), ones({3, 2, 2})), "do not broadcast");
  EXPECT_ERROR(linear(x, x, ones({3})), "[linear] sizes [3] cannot be expanded to [2, 2]");
}

}  // namespace
}  // namespace tarry::test
