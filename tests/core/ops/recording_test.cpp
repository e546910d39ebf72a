// What ops record: how many nodes, and whether a number can change the plan.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

int64_t nodes_recorded_by(const std::function<void()>& work) {
  const int64_t before = stats().ops;
  work();
  return stats().ops - before;
}

TEST(Recording, ViewsAndWholeCopiesRecordNothing) {
  const Tensor x = ones({4, 6});
  EXPECT_EQ(nodes_recorded_by([&] { x.view({2, 12}).t().chunk(3)[1].unsqueeze(0); }), 0);
  EXPECT_EQ(nodes_recorded_by([&] { x.clone().copy_(x); }), 0);
  EXPECT_EQ(nodes_recorded_by([&] { x.t().clone().mul_(2); }), 1);
}

TEST(Recording, ReadingAComputedValueRecordsAndFlushesNothing) {
  const Tensor x = counting({2, 2}) + 1;
  synchronize();
  const Stats before = stats();
  EXPECT_EQ(x.t()[0].to_vector<double>(), std::vector<double>({1, 3}));
  EXPECT_EQ(x[1][1].item<int>(), 4);
  EXPECT_EQ(stats().ops, before.ops);
  EXPECT_EQ(stats().flushes, before.flushes);
}

TEST(Recording, ALinearLayerIsOneNodeAndEachOfItsGradientsOneMore) {
  const Tensor x = ones({2, 3, 4}, requires_grad());
  const Tensor weight = ones({5, 4}, requires_grad());
  const Tensor bias = ones({5}, requires_grad());
  const Tensor seed = ones({2, 3, 5});
  const Tensor product = linear(x, weight);
  const int64_t without_bias = nodes_recorded_by([&] { autograd::grad({product}, {x}, {seed}); });

  Tensor y;
  EXPECT_EQ(nodes_recorded_by([&] { y = linear(x, weight, bias); }), 1);
  EXPECT_EQ(nodes_recorded_by([&] { y.backward(seed); }), without_bias + 2);
  EXPECT_TRUE(weight.grad().is_contiguous());
}

TEST(Recording, TheGradientOfPiecesIsAssembledOnce) {
  const auto backward_nodes = [](int64_t pieces) {
    const Tensor x = ones({pieces, 2}, requires_grad());
    const std::vector<Tensor> seeds(pieces, ones({2}));
    return nodes_recorded_by([&] { autograd::backward(x.unbind(), seeds); });
  };
  EXPECT_EQ(backward_nodes(12) - backward_nodes(2), 10);
}

TEST(Recording, NoNumberChangesThePlan) {
  const Tensor w = zeros({8});
  const Tensor average = zeros({8});
  const Tensor g = ones({8});
  const Tensor window = counting({16});
  const auto step = [&](double rate, int64_t start) {
    w.add_(g, -rate).mul_(rate).addcdiv_(g, g, rate).addcmul_(g, window.narrow(0, start, 8), rate);
    average.lerp_(w, rate).clamp_(-rate - 100, 100 + rate);
    synchronize();
  };
  step(0.3, 3);
  step(0.3, 3);
  const int64_t plans = stats().plans_compiled;
  int64_t start = 0;
  for (const double rate : {0.0, 1.0, 0.5, 2.0, -1.0}) step(rate, start++);
  EXPECT_EQ(stats().plans_compiled, plans);
}

TEST(Recording, ABadIndexFailsOnlyTheReadsThatDependOnIt) {
  const Tensor bad = tensor({1, 2, 3}).gather(0, tensor({5})) + 1;
  EXPECT_ERROR(bad.item(), "gather");
  EXPECT_TENSOR(ones({1}) + 1, "f32[1] 2");
}

TEST(Recording, RollNeedsNoPlanForANewShift) {
  const Tensor x = arange(5);
  const auto first_after = [&](int64_t shift) { return x.roll(shift, 0).to_vector<int64_t>()[0]; };
  synchronize();
  EXPECT_EQ(first_after(1), 4);
  const int64_t plans = stats().plans_compiled;
  EXPECT_EQ(first_after(2), 3);
  EXPECT_EQ(first_after(-6), 1);
  EXPECT_EQ(stats().plans_compiled, plans);
}

}  // namespace
}  // namespace tarry::test
