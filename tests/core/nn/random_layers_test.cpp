// What the recorded cases cannot compare, since LibTorch draws other numbers.
#include <cmath>

#include "tests/core/nn/matchers.h"

namespace tarry::test {
namespace {

namespace F = nn::functional;

double mean_of(const Tensor& x) { return x.to(kFloat64).mean().item<double>(); }
double largest_of(const Tensor& x) { return x.abs().max().item<double>(); }

TEST(Dropout2d, DropsWholeChannels) {
  const Tensor y = nn::Dropout2d(0.75)(ones({100, 200, 2, 1}));
  EXPECT_TRUE(y.select(2, 0).equal(y.select(2, 1)));
  EXPECT_TRUE((y == 0).logical_or(y == 4).all().item<bool>());
  EXPECT_NEAR(mean_of(y), 1, 0.06);

  const Tensor unbatched = F::dropout2d(ones({100, 2, 2})).flatten(1);
  EXPECT_TRUE(unbatched.amin(1).equal(unbatched.amax(1)));
}

TEST(AlphaDropout, KeepsTheMeanAndTheVariance) {
  const Tensor y = nn::AlphaDropout(0.3)(randn({40000}));
  EXPECT_NEAR(mean_of(y), 0, 0.03);
  EXPECT_NEAR(y.std().item<double>(), 1, 0.03);

  const Tensor channels = nn::FeatureAlphaDropout(0.3)(ones({100, 200, 2}));
  EXPECT_TRUE(channels.select(2, 0).equal(channels.select(2, 1)));
  EXPECT_NEAR(mean_of(channels < 0), 0.3, 0.02);
}

TEST(RReLU, DrawsASlopeForEachNegativeElement) {
  const Tensor x = full({40000}, -1.0, requires_grad());
  const Tensor y = nn::RReLU(nn::RReLUOptions().lower(0.2).upper(0.4))(x);
  EXPECT_NEAR(y.min().item<double>(), -0.4, 1e-3);
  EXPECT_NEAR(y.max().item<double>(), -0.2, 1e-3);
  y.sum().backward();
  EXPECT_TRUE(x.grad().allclose(-y));
}

TEST(GumbelSoftmax, SamplesEachClassByItsProbability) {
  const Tensor logits = tensor({0.1, 0.2, 0.7}).log().requires_grad_();
  const Tensor samples =
      F::gumbel_softmax(logits.expand({40000, 3}), F::GumbelSoftmaxFuncOptions().hard(true));
  EXPECT_TRUE((samples == 0).logical_or(samples == 1).all().item<bool>());
  EXPECT_TRUE(samples.mean(0).allclose(logits.exp(), 0, 0.012));
  samples.select(1, 0).mean().backward();
  EXPECT_GT(logits.grad()[0].item<double>(), 0);
}

TEST(Init, OrthogonalHoldsForLargeMatricesAndFavoursNoSign) {
  const Tensor q = nn::init::orthogonal_(empty({100, 100}));
  EXPECT_LT(largest_of(q.mm(q.t()) - eye(100)), 1e-5);
  EXPECT_NEAR(mean_of(q.diagonal() > 0), 0.5, 0.25);
}

TEST(Init, KaimingGoesByTheModeAndTheNonlinearity) {
  const Tensor weight = nn::init::kaiming_uniform_(empty({300, 100}), 0, kFanOut, kTanh);
  EXPECT_NEAR(largest_of(weight), 5.0 / 3 * 0.1, 1e-3);
}

TEST(Init, ModulesStartWithinLibTorchsBounds) {
  EXPECT_NEAR(largest_of(nn::Bilinear(25, 4, 100)->weight), 0.2, 1e-3);
  EXPECT_NEAR(largest_of(nn::utils::parameters_to_vector(nn::GRU(4, 100)->parameters())), 0.1,
              1e-3);

  const nn::MultiheadAttention attention(64, 2);
  EXPECT_NEAR(largest_of(attention->in_proj_weight), std::sqrt(6.0 / 256), 1e-3);
  EXPECT_NEAR(largest_of(attention->out_proj->weight), 0.125, 1e-3);
  EXPECT_EQ(largest_of(cat({attention->in_proj_bias, attention->out_proj->bias})), 0);

  const nn::Transformer model(nn::TransformerOptions(4, 2, 1, 1));
  EXPECT_NEAR(largest_of(model->named_parameters()["decoder.layers.0.linear1.weight"]),
              std::sqrt(6.0 / 2052), 1e-3);
}

}  // namespace
}  // namespace tarry::test
