// Random tensors. The seeds are fixed, and each tolerance is several standard errors wide.
#include <cmath>
#include <map>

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

TEST(Random, OtherDistributionsHaveTheirShapes) {
  manual_seed(0);
  const auto mean_of = [](const Tensor& drawn) { return drawn.to(kFloat64).mean().item<double>(); };
  const Tensor x = empty({20000});
  EXPECT_NEAR(mean_of(x.exponential_(4)), 0.25, 0.01);
  EXPECT_NEAR(mean_of(x > 0.25), std::exp(-1), 0.02);
  EXPECT_NEAR(mean_of(x.log_normal_(1, 0.5).log()), 1, 0.02);
  EXPECT_NEAR(x.log().std().item<double>(), 0.5, 0.02);
  EXPECT_NEAR(mean_of(x.cauchy_(2, 3) < 2), 0.5, 0.02);
  EXPECT_NEAR(mean_of(x < 5), 0.75, 0.02);
  EXPECT_NEAR(mean_of(x.geometric_(0.2)), 5, 0.2);
  EXPECT_NEAR(mean_of(x == 1), 0.2, 0.02);
  EXPECT_NEAR(mean_of(x.random_()), 1 << 23, 1 << 18);
  EXPECT_NEAR(mean_of(empty({20000}, kInt8).random_()), 63.5, 1.5);
  EXPECT_NEAR(mean_of(empty({20000}, kBool).random_()), 0.5, 0.02);
  EXPECT_NEAR(mean_of(x.bernoulli_(full({}, 0.3))), 0.3, 0.02);
  const Tensor drawn = normal(full({20000}, 2.0), full({1}, 3.0));
  EXPECT_NEAR(mean_of(drawn), 2, 0.1);
  EXPECT_NEAR(drawn.std().item<double>(), 3, 0.1);
}

TEST(Random, PermutationsAreEquallyLikely) {
  manual_seed(0);
  std::map<std::vector<int>, int> counts;
  for (int i = 0; i < 300; ++i) ++counts[randperm(3).to_vector<int>()];
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 50, 28);
}

TEST(Random, GeneratorsKeepToThemselves) {
  manual_seed(7);
  const Tensor first = rand({4});
  const Tensor second = rand({4});
  manual_seed(7);
  const Generator own = make_generator<CPUGeneratorImpl>(7);
  EXPECT_TRUE(rand({4}, own).equal(first));
  EXPECT_TRUE(rand({4}).equal(first));
  EXPECT_TRUE(empty({4}).uniform_(0, 1, own).equal(second));
  EXPECT_TRUE(rand({4}, detail::getDefaultCPUGenerator()).equal(second));
}

TEST(Random, SeedingTheGpuLeavesTheCpuAlone) {
  manual_seed(7);
  const Tensor expected = rand({4});
  manual_seed(7);
  cuda::manual_seed(7);
  EXPECT_EQ(rand({4}).equal(expected), expected.is_cpu());
  manual_seed(7);
  EXPECT_TRUE(rand({4}).equal(expected));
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
