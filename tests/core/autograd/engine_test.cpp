// LibTorch's rules for backward passes, views and writes.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

Tensor gradient_at(const std::vector<double>& point, Tensor (*function)(const Tensor&)) {
  const Tensor x = variable(point);
  function(x).sum().backward();
  return x.grad();
}

#define GRADIENT_AT(expression, ...) \
  gradient_at({__VA_ARGS__}, [](const Tensor& x) -> Tensor { return expression; })

TEST(Kinks, FollowLibTorch) {
  EXPECT_TENSOR(GRADIENT_AT(x.relu() + 10 * x.abs(), 0, 1), "f32[2] 0 11");
  EXPECT_TENSOR(GRADIENT_AT(x.clamp(0, 1), -1, 0, 1, 2), "f32[4] 0 1 1 0");
  EXPECT_TENSOR(GRADIENT_AT(maximum(x, ones({1})), 1, 2), "f32[2] 0.5 1");
  EXPECT_TENSOR(GRADIENT_AT(x.max(), 3, 1, 3), "f32[3] 0.5 0 0.5");
  EXPECT_TENSOR(GRADIENT_AT(std::get<0>(x.max(0)), 3, 1, 3), "f32[3] 1 0 0");
  EXPECT_TENSOR(GRADIENT_AT(x.norm() + x.std(), 0, 0), "f32[2] 0 0");
  EXPECT_TENSOR(GRADIENT_AT(x.norm(0.5), 0, 4), "f32[2] 0 1");
  EXPECT_TENSOR(GRADIENT_AT(x.div(zeros({1}), "trunc"), 1), "f32[1] 0");
  EXPECT_TENSOR(GRADIENT_AT(x.prod(), 2, 0, 3), "f32[3] 0 6 0");
  EXPECT_TENSOR(GRADIENT_AT(x.prod(), 2, 0, 0), "f32[3] 0 0 0");
  EXPECT_TENSOR(GRADIENT_AT(x.pow(0) + x.pow(zeros({1})), 0), "f32[1] 0");
  EXPECT_TENSOR(GRADIENT_AT(zeros({1}).pow(x), 2), "f32[1] 0");
  EXPECT_TENSOR(GRADIENT_AT(x.sigmoid() + silu(x), -200, 200), "f32[2] 0 1");
  EXPECT_TENSOR(GRADIENT_AT(embedding(x.view({2, 1}), tensor({0, 1, 1}), 0), 5, 6), "f32[2] 0 2");
  EXPECT_TENSOR(GRADIENT_AT(cross_entropy_loss(x, tensor(-100)), 1, 2), "f32[2] 0 0");
}

TEST(Backward, AccumulatesIntoOneTensorOfItsOwn) {
  const Tensor x = variable({1, 2});
  const Tensor y = variable({0, 0});
  EXPECT_FALSE(x.grad().defined());
  (x + y).sum().backward();
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a second handle is the point.
  const Tensor handle = x.grad();
  EXPECT_TRUE(handle.is_contiguous());
  (x * x).backward(tensor({1, 10}));
  EXPECT_TENSOR(handle, "f32[2] 3 41");
  EXPECT_TENSOR(y.grad(), "f32[2] 1 1");
  x.mutable_grad().reset();
  x.sum().backward();
  EXPECT_TENSOR(x.grad(), "f32[2] 1 1");
}

TEST(Backward, FreesTheGraphUnlessAskedNotTo) {
  const Tensor x = variable({3});
  const Tensor y = x * x;
  y.backward({}, /*retain_graph=*/true);
  y.backward();
  EXPECT_TENSOR(x.grad(), "f32[1] 12");
  EXPECT_ERROR(y.backward(), "[mul] an earlier backward pass freed");
}

TEST(Backward, RefusesBadArguments) {
  const Tensor x = variable({1, 2});
  EXPECT_ERROR(ones({}).backward(), "[backward] tensor 0 does not require grad");
  EXPECT_ERROR((x * 2).backward(), "a tensor of sizes [2] needs a gradient");
  EXPECT_ERROR((x * 2).backward(ones({3})), "the gradient has sizes [3], but its tensor has [2]");
  EXPECT_ERROR((x * 2).requires_grad_(false), "only a leaf");
  EXPECT_ERROR(autograd::grad({x.sum()}, {ones({1})}), "input 0 does not require grad");
  EXPECT_ERROR(autograd::grad({x.sum()}, {x, variable({1})}), "do not depend on input 1");
  EXPECT_FALSE(x.grad().defined());
  EXPECT_TRUE(GradMode::is_enabled());
}

TEST(Backward, CanBeLimitedToSomeInputs) {
  const Tensor x = variable({2});
  const Tensor y = variable({5});
  const Tensor hidden = x * y;
  const Tensor loss = hidden * hidden;
  const std::vector<Tensor> gradients =
      autograd::grad({loss}, {hidden, x, variable({0})}, {}, true, false, /*allow_unused=*/true);
  EXPECT_TENSOR(gradients[0], "f32[1] 20");
  EXPECT_TENSOR(gradients[1], "f32[1] 100");
  EXPECT_FALSE(gradients[2].defined());
  autograd::backward({loss}, {}, false, false, {y, y});
  EXPECT_TENSOR(y.grad(), "f32[1] 40");
  EXPECT_FALSE(x.grad().defined());
}

TEST(Backward, CreateGraphMakesGradDifferentiable) {
  const Tensor x = variable({2});
  x.pow(3).backward({}, true, /*create_graph=*/true);
  x.pow(2).backward({}, true, /*create_graph=*/true);
  EXPECT_TENSOR(autograd::grad({x.grad()}, {x})[0], "f32[1] 14");
  x.mutable_grad().reset();  // It holds its own leaf.
}

TEST(Backward, RunsAndFreesADeepChain) {
  const Tensor x = variable({1});
  Tensor y = x;
  for (int i = 0; i < 200000; ++i) y = y.view({1});
  y.backward();
  y.reset();
  EXPECT_TENSOR(x.grad(), "f32[1] 1");
}

TEST(Tracking, StopsAtGuardsAndDetach) {
  const Tensor x = variable({1});
  {
    const NoGradGuard guard;
    EXPECT_FALSE((x * 2).requires_grad());
    x.sub_(3);
  }
  EXPECT_TRUE(x.is_leaf());
  EXPECT_FALSE((x * 2).is_leaf());
  EXPECT_FALSE((x > 0).requires_grad());
  (x * x.detach()).backward();
  EXPECT_TENSOR(x.grad(), "f32[1] -2");
  EXPECT_FALSE((x.requires_grad_(false) * 2).requires_grad());
}

TEST(Tracking, AViewCanBecomeALeaf) {
  const Tensor x = counting({4}).view({2, 2}).requires_grad_();
  EXPECT_TRUE(x.is_leaf());
  x[1].square().sum().backward();
  EXPECT_TENSOR(x.grad(), "f32[2, 2] 0 0 4 6");
}

TEST(Tracking, SetDataKeepsTheLeaf) {
  const Tensor x = variable({1});
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a second handle is the point.
  const Tensor handle = x;
  x.set_data(tensor({3.0, 4.0}, kFloat64));
  handle.square().sum().backward();
  EXPECT_TENSOR(x.grad(), "f64[2] 6 8");
}

TEST(Hooks, SeeAndReplaceTheTotalGradientInOrder) {
  const Tensor x = variable({1});
  const Tensor hidden = x * 2;
  Tensor seen;
  hidden.register_hook([](const Tensor& gradient) { return gradient * 10; });
  hidden.register_hook([&](const Tensor& gradient) { seen = gradient; });
  const unsigned negate = x.register_hook([](const Tensor& gradient) { return -gradient; });
  (hidden + hidden * 2).backward();
  EXPECT_TENSOR(seen, "f32[1] 30");
  EXPECT_TENSOR(x.grad(), "f32[1] -60");
  x.remove_hook(negate);
  x.sum().backward();
  EXPECT_TENSOR(x.grad(), "f32[1] -59");
}

TEST(Hooks, RunAsSoonAsALeafsGradientIsComplete) {
  const Tensor first = variable({1});
  const Tensor second = variable({1});
  const Tensor hidden = first * 2;
  std::string order;
  first.register_hook([&](const Tensor&) { order += "first "; });
  second.register_hook([&](const Tensor&) { order += "second "; });
  hidden.register_hook([&](const Tensor&) { order += "hidden "; });
  (hidden.sin() * second).backward();
  EXPECT_EQ(order, "second hidden first ");
}

TEST(Hooks, MustKeepTheType) {
  const Tensor x = variable({1});
  x.register_hook([](const Tensor&) { return ones({2}); });
  EXPECT_ERROR(x.sum().backward(), "a hook was given f32[1], but returned f32[2]");
  EXPECT_ERROR(ones({1}).register_hook([](const Tensor&) {}), "does not require grad");
}

TEST(InPlace, IsRefusedWhereAutogradCannotFollow) {
  const Tensor x = variable({1, 2});
  EXPECT_ERROR(x.add_(1), "[add_] a leaf that requires grad cannot be changed in place");
  EXPECT_ERROR(x[0].zero_(), "a view of a leaf");
  const Tensor y = x * 1;
  EXPECT_ERROR(y.unbind()[0].mul_(2), "a view from unbind, chunk or split");
  Tensor untracked;
  {
    const NoGradGuard guard;
    untracked = y[0];
  }
  EXPECT_ERROR(untracked.mul_(2), "a view made while gradients were off");
  EXPECT_TENSOR(x + y, "f32[2] 2 4");
}

TEST(InPlace, OnASavedTensorFailsTheBackwardPass) {
  const Tensor x = variable({1, 2});
  const Tensor gate = x.sigmoid();
  gate.add_(1);
  EXPECT_ERROR(gate.sum().backward(), "[sigmoid] a tensor that its gradient needs, f32[2], was");
  const Tensor factor = ones({2});
  const Tensor product = x * factor;
  factor[0] = 3;
  EXPECT_ERROR(product.sum().backward(), "it is at version 1, but was saved at 0");
}

TEST(InPlace, OnATensorThatNoNeededGradientReadsIsHarmless) {
  const Tensor x = variable({1, 2});
  const Tensor hidden = x + 1;
  const Tensor product = hidden * tensor({3.0, 4.0});
  hidden.zero_();
  (product + hidden).sum().backward();
  EXPECT_TENSOR(x.grad(), "f32[2] 3 4");
}

TEST(InPlace, OverwritingEverythingLeavesAZeroGradient) {
  EXPECT_TENSOR(GRADIENT_AT((x * 2).fill_(1), 1), "f32[1] 0");
  EXPECT_TENSOR(GRADIENT_AT((x * 2).gt_(1), 1), "f32[1] 0");
}

TEST(InPlace, OnACloneLeavesTheOriginalsHooksAlone) {
  const Tensor x = variable({1});
  const Tensor target = zeros({1}).copy_(x);
  target.register_hook([](const Tensor& gradient) { return gradient * 10; });
  (target + x).backward();
  EXPECT_TENSOR(x.grad(), "f32[1] 11");
}

}  // namespace
}  // namespace tarry::test
