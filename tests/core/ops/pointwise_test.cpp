// Values, dtypes and errors of the element-by-element ops.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

Tensor of(ScalarType dtype) { return ones({1}, dtype); }

TEST(Promotion, BetweenTensors) {
  EXPECT_EQ((of(kBool) + of(kUInt8)).scalar_type(), kUInt8);
  EXPECT_EQ((of(kUInt8) + of(kInt32)).scalar_type(), kInt32);
  EXPECT_EQ((of(kInt64) + of(kFloat16)).scalar_type(), kFloat16);
  EXPECT_EQ((of(kFloat16) + of(kBFloat16)).scalar_type(), kFloat32);
  EXPECT_EQ((of(kFloat32) + of(kFloat64)).scalar_type(), kFloat64);
}

TEST(Promotion, ZeroDimTensorsAndNumbersCountOnlyByCategory) {
  EXPECT_EQ((of(kFloat16) + ones({}, kFloat64)).scalar_type(), kFloat16);
  EXPECT_EQ((of(kInt32) + ones({}, kFloat64)).scalar_type(), kFloat64);
  EXPECT_EQ((of(kUInt8) + ones({}, kInt64)).scalar_type(), kUInt8);
  EXPECT_EQ((ones({}, kFloat16) + ones({}, kFloat64)).scalar_type(), kFloat64);
  EXPECT_EQ((ones({}, kBFloat16) * 0.5).scalar_type(), kBFloat16);
  EXPECT_EQ((of(kInt32) + 1).scalar_type(), kInt32);
  EXPECT_EQ((of(kInt64) * 0.5).scalar_type(), kFloat32);
  EXPECT_EQ((of(kBool) + 1).scalar_type(), kInt64);
  EXPECT_EQ(of(kInt32).exp().scalar_type(), kFloat32);
  EXPECT_EQ(of(kInt32).floor().scalar_type(), kInt32);
}

TEST(Pointwise, Broadcasts) {
  EXPECT_TENSOR(counting({2, 1}) * 10 + arange(3), "f32[2, 3] 0 1 2 10 11 12");
  EXPECT_TENSOR(zeros({0, 1}) + ones({3}), "f32[0, 3]");
  EXPECT_ERROR(ones({2, 3}) + ones({2}), "[add] sizes [2, 3] and [2] do not broadcast");
}

TEST(Pointwise, Arithmetic) {
  const Tensor x = tensor({1.0, -2.0, 4.0});
  EXPECT_TENSOR(1 - x, "f32[3] 0 3 -3");
  EXPECT_TENSOR(2 / x, "f32[3] 2 -1 0.5");
  EXPECT_TENSOR(add(x, x, 2), "f32[3] 3 -6 12");
  EXPECT_TENSOR(x.sub(3, 2), "f32[3] -5 -8 -2");
  EXPECT_TENSOR(x.addcmul(x, x, 0.5), "f32[3] 1.5 0 12");
  EXPECT_TENSOR(x.addcdiv(x, x * x, 4), "f32[3] 5 -4 5");
  EXPECT_TENSOR(x.pow(3), "f32[3] 1 -8 64");
  EXPECT_TENSOR(x.pow(0.5), "f32[3] 1 nan 2");
  EXPECT_TENSOR(x.pow(-2), "f32[3] 1 0.25 0.0625");
  EXPECT_TENSOR(pow(2, x), "f32[3] 2 0.25 16");
  EXPECT_TENSOR(tensor({250}, kUInt8) + 10, "u8[1] 4");
  EXPECT_ERROR(arange(2).pow(-1), "negative power");
  EXPECT_ERROR(arange(2).add(arange(2), 0.5), "the factor 0.5 must be an integer");
}

TEST(Pointwise, DivisionRoundsAsAsked) {
  const Tensor ints = tensor({7, -7, 6}, kInt32);
  EXPECT_TENSOR(ints / 2, "f32[3] 3.5 -3.5 3");
  EXPECT_TENSOR(div(ints, 2, "floor"), "i32[3] 3 -4 3");
  EXPECT_TENSOR(div(ints, -2, "floor"), "i32[3] -4 3 -3");
  EXPECT_TENSOR(div(ints, 2, "trunc"), "i32[3] 3 -3 3");
  EXPECT_TENSOR(ints % 3, "i32[3] 1 2 0");
  EXPECT_TENSOR(ints % tensor({-3}), "i64[3] -2 -1 0");
  EXPECT_TENSOR(ints.fmod(3), "i32[3] 1 -1 0");
  EXPECT_TENSOR(tensor({-0.5, 5.5}).remainder(2), "f32[2] 1.5 1.5");
  // 1 / 0.1 rounds up to 10, though only nine of that 0.1 fit.
  EXPECT_TENSOR(div(tensor({1.0, -1.0, 1.0}), tensor({0.1, 0.3, 0.0}), "floor"), "f32[3] 9 -4 inf");
  EXPECT_ERROR(ints % 0, "cannot divide integers by zero");
  EXPECT_ERROR(div(ints, 2, "up"), "but is 'up'");
}

TEST(Pointwise, UnaryMaths) {
  const Tensor x = tensor({-1.5, 0.0, 2.5});
  EXPECT_TENSOR(x.sign(), "f32[3] -1 0 1");
  EXPECT_TENSOR(x.round(), "f32[3] -2 0 2");
  EXPECT_TENSOR(x.ceil() * 100 + x.floor() * 10 + x.trunc(), "f32[3] -121 0 322");
  EXPECT_TENSOR(x.reciprocal(), "f32[3] -0.666667 inf 0.4");
  EXPECT_TENSOR(x.rsqrt(), "f32[3] nan inf 0.632456");
  EXPECT_TENSOR(x.expm1().log1p(), "f32[3] -1.5 0 2.5");
  EXPECT_TENSOR(x.sin().square() + x.cos().square(), "f32[3] 1 1 1");
  EXPECT_TENSOR(x.sigmoid(), "f32[3] 0.182426 0.5 0.924142");
  EXPECT_TENSOR(silu(x), "f32[3] -0.273638 0 2.31035");
  EXPECT_TENSOR(gelu(x), "f32[3] -0.100211 0 2.48448");
  EXPECT_TENSOR(gelu(x, "tanh"), "f32[3] -0.100428 0 2.48492");
  EXPECT_ERROR(gelu(x, "fast"), "but is 'fast'");
  EXPECT_ERROR(gelu(arange(2)), "[gelu] needs a floating-point dtype, but got i64");
  const std::function<Tensor(const Tensor&)> as_a_value = relu;
  EXPECT_TENSOR(as_a_value(x), "f32[3] 0 0 2.5");
}

TEST(Pointwise, NanAndInfinity) {
  const Tensor odd = tensor({1.0, -1.0, 0.0, 6.0}) / tensor({0.0, 0.0, 0.0, 4.0});
  EXPECT_TENSOR(odd.isnan(), "bool[4] 0 0 1 0");
  EXPECT_TENSOR(odd.isinf(), "bool[4] 1 1 0 0");
  EXPECT_TENSOR(odd.isfinite(), "bool[4] 0 0 0 1");
  EXPECT_TENSOR(odd * 0, "f32[4] nan nan nan 0");
  EXPECT_TENSOR(odd.relu(), "f32[4] inf 0 nan 1.5");
  EXPECT_TENSOR(odd.sigmoid(), "f32[4] 1 0 nan 0.817574");
  EXPECT_TENSOR(odd.clamp(-1, 1), "f32[4] 1 -1 nan 1");
  EXPECT_TENSOR(odd >= 1.5, "bool[4] 1 0 0 1");
}

TEST(Pointwise, BoolsAndBits) {
  const Tensor a = tensor({true, true, false});
  const Tensor b = tensor({true, false, false});
  EXPECT_TENSOR(a + b, "bool[3] 1 1 0");
  EXPECT_TENSOR(a * b, "bool[3] 1 0 0");
  EXPECT_TENSOR(~(a ^ b), "bool[3] 1 0 1");
  EXPECT_TENSOR((~tensor({5, -1}) & 14) | 1, "i64[2] 11 1");
  EXPECT_TENSOR(logical_and(tensor({0.5, 0.0}), tensor({2, 2})), "bool[2] 1 0");
  EXPECT_TENSOR(tensor({0.5, 0.0}).logical_not(), "bool[2] 0 1");
  EXPECT_TENSOR(counting({3}).gt_(0.5), "f32[3] 0 1 1");
  EXPECT_TENSOR(1 < arange(3), "bool[3] 0 0 1");
  EXPECT_ERROR(a - b, "[sub] is not defined for bool");
  EXPECT_ERROR(-a, "[neg] is not defined for bool");
  EXPECT_ERROR(ones({1}) & 1, "[bitwise_and] is not defined for f32");
}

TEST(Pointwise, Selection) {
  const Tensor x = counting({2, 3});
  const Tensor mask = tensor({true, false, true});
  EXPECT_TENSOR(where(mask, x, -1), "f32[2, 3] 0 -1 2 3 -1 5");
  EXPECT_TENSOR(where(mask, 1, 0.5), "f32[3] 1 0.5 1");
  EXPECT_TENSOR(arange(3).masked_fill(mask, 7.9), "i64[3] 7 1 7");
  EXPECT_TENSOR(arange(3).masked_fill_(mask, tensor(7.9)), "i64[3] 7 1 7");
  EXPECT_ERROR(x.masked_fill(mask, ones({1})), "the value must be 0-dim, but is f32[1]");
  EXPECT_TENSOR(arange(3).clamp(0.5), "f32[3] 0.5 1 2");
  EXPECT_TENSOR(x.clamp(std::nullopt, tensor({1.0, 2.0, 3.0})), "f32[2, 3] 0 1 2 1 2 3");
  EXPECT_TENSOR(x.clamp(4, 2), "f32[2, 3] 2 2 2 2 2 2");
  EXPECT_TENSOR(x.tril(), "f32[2, 3] 0 0 0 3 4 0");
  EXPECT_TENSOR(ones({2, 2}, kBool).triu_(1), "bool[2, 2] 0 1 0 0");
  EXPECT_ERROR(where(x, x, x), "the condition must be bool, but is f32[2, 3]");
  EXPECT_ERROR(x.to(kHalf).masked_fill(mask, -1e9), "without overflow");
  EXPECT_ERROR(x.clamp(std::optional<Scalar>()), "needs a min, a max or both");
  EXPECT_ERROR(x[0].tril(), "needs at least 2 dimensions");
}

TEST(Pointwise, LerpIsExactAtBothEnds) {
  const Tensor from = tensor({1e8, 0.1});
  const Tensor to = tensor({0.1, 1e8});
  EXPECT_TRUE(from.lerp(to, 0).equal(from));
  EXPECT_TRUE(from.lerp(to, 1).equal(to));
  EXPECT_TENSOR(from.lerp(to, tensor({1.0, 0.25})), "f32[2] 0.1 2.5e7");
  EXPECT_TENSOR(ones({1}).lerp_(full({1}, 5.0), 0.75), "f32[1] 4");
}

TEST(Pointwise, HalfCompositesRoundOnce) {
  // Each product is beyond f16, though the result is not.
  const Tensor big = full({1}, 300, kHalf);
  EXPECT_TENSOR(full({1}, -60000, kHalf).addcmul(big, big), "f16[1] 30000");
  const Tensor x = linspace(-6, 6, 97).to(kBFloat16);
  EXPECT_TRUE(x.sigmoid().equal(x.to(kFloat32).sigmoid().to(kBFloat16)));
  EXPECT_TRUE(silu(x).equal(silu(x.to(kFloat32)).to(kBFloat16)));
  EXPECT_TENSOR(full({1}, 0.1, kHalf) == 0.1, "bool[1] 1");
}

}  // namespace
}  // namespace tarry::test
