// Numbers with nine digits are what PyTorch 2.13 gives for the same calls in float64.
#include <cmath>

#include "tests/core/nn/matchers.h"

namespace tarry::test {
namespace {

namespace F = nn::functional;
using testing::ElementsAre;

Tensor input() { return tensor({{1.0, -2.0, 0.5}, {0.0, 3.0, -1.0}}, kFloat64); }

// Of tens of thousands of draws, whose sample deviation is good to under 1%.
void expect_centred_with_deviation(const Tensor& draws, double deviation) {
  EXPECT_NEAR(draws.mean().item<double>(), 0, 0.02 * deviation);
  EXPECT_NEAR(draws.std().item<double>(), deviation, 0.02 * deviation);
}

TEST(Linear, IsAnAffineMapOfTheLastDimension) {
  const nn::Linear linear(3, 2);
  linear->to(kFloat64);
  linear->weight.detach().copy_(tensor({{1.0, 2.0, 4.0}, {0.0, -1.0, 2.0}}));
  linear->bias.detach().copy_(tensor({10.0, 20.0}));
  const Tensor y = linear(input().unsqueeze(0));
  EXPECT_THAT(y.sizes().vec(), ElementsAre(1, 2, 2));
  EXPECT_THAT(values(y), ElementsAre(9, 23, 12, 15));

  y.sum().backward();
  EXPECT_THAT(values(linear->weight.grad()), ElementsAre(1, 1, -0.5, 1, 1, -0.5));
  EXPECT_THAT(values(linear->bias.grad()), ElementsAre(2, 2));
  EXPECT_THAT([&] { linear(input().t()); }, fails_with("[Linear]"));
}

TEST(Linear, StartsUniformWithinTheInverseRootOfItsInputs) {
  const nn::Linear wide(400, 100), tall(4, 40000);
  expect_centred_with_deviation(wide->weight, 0.05 / std::sqrt(3));
  EXPECT_NEAR(wide->weight.abs().max().item<double>(), 0.05, 1e-4);
  expect_centred_with_deviation(tall->bias, 0.5 / std::sqrt(3));
  EXPECT_THAT(values(nn::Linear(0, 2)->bias), ElementsAre(0, 0));
}

TEST(Embedding, LooksUpRowsAndLeavesThePaddingRowAlone) {
  const nn::Embedding table(nn::EmbeddingOptions(3, 2).padding_idx(-1));
  const std::vector<double> w = values(table->weight);
  const Tensor rows = table(tensor({1, 2, 1}));
  EXPECT_THAT(values(rows), ElementsAre(w[2], w[3], 0, 0, w[2], w[3]));
  rows.sum().backward();
  EXPECT_THAT(values(table->weight.grad()), ElementsAre(0, 0, 2, 2, 0, 0));

  expect_centred_with_deviation(nn::Embedding(200, 200)->weight, 1);
  EXPECT_THAT([] { return nn::Embedding(nn::EmbeddingOptions(3, 2).padding_idx(3)); },
              fails_with("padding_idx 3 is out of range for 3 embeddings"));
}

TEST(LayerNorm, MatchesPyTorch) {
  const nn::LayerNorm norm(nn::LayerNormOptions({3}).eps(0.1));
  norm->to(kFloat64);
  norm->weight.detach().mul_(tensor({1.0, 2.0, 3.0}));
  norm->bias.detach().add_(0.5);
  const auto expected =
      near({1.3642634, -2.21625639, 1.98159439, 0.114385056, 3.19930461, -2.39211208});
  EXPECT_THAT(values(norm(input())), expected);
  const auto options = F::LayerNormFuncOptions({3}).weight(norm->weight).bias(norm->bias).eps(0.1);
  EXPECT_THAT(values(F::layer_norm(input(), options)), expected);

  const nn::LayerNorm plain(nn::LayerNormOptions({2, 3}).elementwise_affine(false));
  EXPECT_TRUE(plain->parameters().empty());
  EXPECT_THAT(values(plain(input())), near({0.476329551, -1.42898865, 0.158776517, -0.158776517,
                                            1.74654169, -0.793882585}));
}

TEST(Activations, MatchPyTorch) {
  EXPECT_THAT(values(nn::GELU()(input())),
              near({0.841344746, -0.0455002639, 0.345731231, 0, 2.99595031, -0.158655254}));
  EXPECT_THAT(values(nn::GELU(nn::GELUOptions().approximate("tanh"))(input())),
              near({0.841191991, -0.0454023059, 0.34571401, 0, 2.99636261, -0.158808009}));
  EXPECT_THAT(values(nn::Tanh()(input())),
              near({0.761594156, -0.96402758, 0.462117157, 0, 0.995054754, -0.761594156}));
  EXPECT_THAT(values(F::softmax(input(), 0)), near({0.731058579, 0.00669285092, 0.817574476,
                                                    0.268941421, 0.993307149, 0.182425524}));
}

TEST(ReLU, WritesItsInputOnlyWhenAsked) {
  const Tensor x = input();
  EXPECT_THAT(values(nn::ReLU()(x)), ElementsAre(1, 0, 0.5, 0, 3, 0));
  EXPECT_EQ(values(x), values(input()));
  nn::ReLU(nn::ReLUOptions().inplace(true))(x);
  EXPECT_THAT(values(x), ElementsAre(1, 0, 0.5, 0, 3, 0));
}

TEST(Dropout, DropsAndScalesOnlyWhileTraining) {
  const nn::Dropout dropout(0.75);
  const Tensor x = ones({40000});
  const Tensor y = dropout(x);
  EXPECT_TRUE((y == 0).logical_or(y == 4).all().item<bool>());
  EXPECT_NEAR(y.mean().item<double>(), 1, 0.05);
  dropout->eval();
  EXPECT_TRUE(dropout(x).equal(ones({40000})));

  F::dropout(x, F::DropoutFuncOptions().p(1).inplace(true));
  EXPECT_FALSE(x.any().item<bool>());
  EXPECT_THAT([] { return nn::Dropout(1.5); }, fails_with("p is 1.5"));
}

TEST(Losses, MatchPyTorch) {
  const Tensor labels = tensor({2, 0});
  const auto loss = [&](const F::CrossEntropyFuncOptions& options) {
    return values(F::cross_entropy(input(), labels, options));
  };
  EXPECT_THAT(loss({}), near({2.0352404}));
  EXPECT_THAT(loss(F::CrossEntropyFuncOptions().reduction(kNone).ignore_index(2)),
              near({0, 3.0658839}));
  const Tensor weight = tensor({1.0, 2.0, 3.0}, kFloat64);
  EXPECT_THAT(
      loss(F::CrossEntropyFuncOptions().weight(weight).reduction(kSum).label_smoothing(0.1)),
      near({6.33580331}));

  EXPECT_THAT(values(F::mse_loss(input(), 2 * input())), near({15.25 / 6}));
  EXPECT_THAT(values(F::mse_loss(input(), 2 * input(), kSum)), near({15.25}));
}

TEST(Init, ScalesByTheFans) {
  const Tensor weight = empty({50, 200, 4}, requires_grad());  // 800 in, 200 out.
  expect_centred_with_deviation(nn::init::kaiming_normal_(weight), 0.05);
  expect_centred_with_deviation(nn::init::kaiming_uniform_(weight, std::sqrt(3)), 0.025);
  expect_centred_with_deviation(nn::init::xavier_normal_(weight), std::sqrt(0.002));
  expect_centred_with_deviation(nn::init::xavier_uniform_(weight, 3), 3 * std::sqrt(0.002));
  EXPECT_TRUE(weight.is_leaf());
  EXPECT_THAT([] { nn::init::xavier_normal_(empty({3})); }, fails_with("the tensor is [3]"));
}

TEST(ClipGradNorm, ScalesAllGradientsAsOneVector) {
  const Tensor a = zeros({2}, requires_grad()), b = zeros({1}, requires_grad());
  const Tensor unused = zeros({1}, requires_grad());
  a.mutable_grad() = tensor({3.0, -4.0});
  b.mutable_grad() = tensor({12.0});

  EXPECT_NEAR(nn::utils::clip_grad_norm_({a, b}, 100, INFINITY), 12, 1e-5);
  EXPECT_THAT(values(a.grad()), ElementsAre(3, -4));
  EXPECT_NEAR(nn::utils::clip_grad_norm_({a, unused, b, a}, 6.5), 13, 1e-5);
  EXPECT_THAT(values(a.grad()), near({1.5, -2}, 1e-5));
  EXPECT_THAT(values(b.grad()), near({6}, 1e-5));
  EXPECT_EQ(nn::utils::clip_grad_norm_(unused, 1), 0);

  b.grad().fill_(INFINITY);
  EXPECT_THAT([&] { nn::utils::clip_grad_norm_({a, b}, 1, 2, true); }, fails_with("is inf"));
  EXPECT_THAT(values(a.grad()), near({1.5, -2}, 1e-5));
}

}  // namespace
}  // namespace tarry::test
