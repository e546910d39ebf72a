// Random tensors. The seeds are fixed, and each tolerance is several standard errors wide.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

TEST(Random, ValuesAreSettledAtTheCall) {
  manual_seed(7);
  const std::vector<float> first = rand({4}).to_vector<float>();
  const std::vector<float> second = rand({4}).to_vector<float>();
  EXPECT_NE(first, second);

  manual_seed(7);
  const Tensor a = rand({4});
  const Tensor b = rand({4});
  manual_seed(8);
  EXPECT_EQ(b.to_vector<float>(), second);
  EXPECT_EQ(a.to_vector<float>(), first);
  EXPECT_EQ((a + 0).to_vector<float>(), first);
  EXPECT_NE(rand({4}).to_vector<float>(), first);
}

TEST(Random, ValuesDoNotDependOnTheTargetsStrides) {
  manual_seed(3);
  const Tensor dense = empty({2, 3}).normal_();
  manual_seed(3);
  EXPECT_TRUE(empty({3, 2}).t().normal_().equal(dense));
}

TEST(Random, DistributionsHaveTheirMoments) {
  manual_seed(0);
  const Tensor uniform = empty({20000}).uniform_(2, 4);
  EXPECT_GE(uniform.min().item<double>(), 2);
  EXPECT_LE(uniform.max().item<double>(), 4);
  EXPECT_NEAR(uniform.mean().item<double>(), 3, 0.03);
  const Tensor normal = empty({20000}, kFloat64).normal_(1, 3);
  EXPECT_NEAR(normal.mean().item<double>(), 1, 0.1);
  EXPECT_NEAR(normal.std().item<double>(), 3, 0.1);
  EXPECT_NEAR(empty({20000}).bernoulli_(0.2).mean().item<double>(), 0.2, 0.02);
  EXPECT_TENSOR(bernoulli(tensor({0.0, 1.0})), "f32[2] 0 1");
}

TEST(Random, IntegersCoverTheirRange) {
  manual_seed(0);
  const Tensor drawn = randint(-1, 2, {9000});
  EXPECT_EQ(drawn.scalar_type(), kInt64);
  for (const int value : {-1, 0, 1}) EXPECT_NEAR((drawn == value).sum().item<double>(), 3000, 200);
  const Tensor wide = randint(INT64_MIN, INT64_MAX, {1000});
  EXPECT_NEAR((wide > 0).sum().item<double>(), 500, 80);
}

TEST(Random, MultinomialFollowsTheWeights) {
  manual_seed(0);
  const std::vector<double> weights = {0, 1, 0, 3, 4, 0};
  const Tensor repeated = multinomial(tensor(weights), 8000, /*replacement=*/true);
  const Tensor firsts = multinomial(tensor(weights).expand({8000, 6}), 3).select(1, 0);
  for (const Tensor& drawn : {repeated, firsts}) {
    for (size_t i = 0; i < weights.size(); ++i) {
      EXPECT_NEAR((drawn == i).sum().item<double>(), 1000 * weights[i], weights[i] > 0 ? 200 : 0);
    }
  }
  // Without replacement, each row holds 1, 3 and 4 once.
  EXPECT_TRUE((multinomial(tensor(weights).expand({50, 6}), 3).prod(1) == 12).all().item<bool>());
}

TEST(Random, RefusesBadArguments) {
  EXPECT_ERROR(rand({2}, kInt64), "[rand] needs a floating-point dtype");
  EXPECT_ERROR(randint(3, 3, {1}), "low, 3, must be less than high, 3");
  EXPECT_ERROR(randint(300, {1}, kUInt8), "without overflow");
  EXPECT_ERROR(empty({1}).uniform_(1, 0), "is not a finite range");
  EXPECT_ERROR(empty({1}).normal_(0, -1), "std must be at least 0");
  EXPECT_ERROR(multinomial(ones({2}), 3), "cannot draw 3 samples from 2 categories");
  EXPECT_ERROR(multinomial(tensor({1.0, -1.0}), 1), "weights must be finite and not negative");
  EXPECT_ERROR(multinomial(zeros({2}), 1), "a positive one in each row");
}

}  // namespace
}  // namespace tarry::test
