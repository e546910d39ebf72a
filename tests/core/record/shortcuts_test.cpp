// The quick ways to record must give what the general one does.
#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

// The same elements in part of a larger storage, which no shortcut takes.
Tensor as_slice(const Tensor& x) { return cat({x, x}).narrow(0, 0, x.size(0)); }

TEST(Shortcuts, GiveAnActivationTheSameBits) {
  const std::function<Tensor(const Tensor&)> activations[] = {
      [](const Tensor& x) { return gelu(x); }, [](const Tensor& x) { return gelu(x, "tanh"); },
      [](const Tensor& x) { return silu(x); }, [](const Tensor& x) { return x.sigmoid(); },
      [](const Tensor& x) { return 2 / (x * x + 1) - x; }};
  const Tensor input = randn({300}) * 3;
  for (const auto& activation : activations) {
    const Tensor whole = input.clone().requires_grad_();
    const Tensor slice = as_slice(input).requires_grad_();
    for (const Tensor& x : {whole, slice}) activation(x).sum().backward();
    EXPECT_EQ(values(activation(input)), values(activation(slice)));
    EXPECT_EQ(values(whole.grad()), values(slice.grad()));
  }
}

TEST(Shortcuts, GiveAdamTheSameBits) {
  for (const bool amsgrad : {false, true}) {
    const Tensor whole = randn({300}, requires_grad());
    const Tensor slice = as_slice(whole.detach()).requires_grad_();
    optim::AdamW optimizer({whole, slice}, optim::AdamWOptions(0.1).amsgrad(amsgrad));
    for (int step = 0; step < 3; ++step) {
      whole.mutable_grad() = slice.mutable_grad() = randn({300});
      optimizer.step();
    }
    EXPECT_EQ(values(whole), values(slice));
  }
}

TEST(Shortcuts, LetAdamWriteThroughToViewsAndPointers) {
  const Tensor viewed = ones({4}, requires_grad());
  const Tensor pointed_to = ones({4}, requires_grad().device(kCPU));
  const Tensor view = viewed.detach()[3];
  const Tensor copy = viewed.detach().clone();
  const float* pointer = pointed_to.data_ptr<float>();
  optim::Adam optimizer({viewed, pointed_to}, 0.5);
  for (const Tensor& x : {viewed, pointed_to}) x.mutable_grad() = ones_like(x);
  optimizer.step();
  EXPECT_NEAR(pointer[3], 0.5, 1e-6);
  EXPECT_NEAR(view.item<float>(), 0.5, 1e-6);
  EXPECT_EQ(values(copy), Values(4, 1));
}

TEST(Shortcuts, CountAdamsStepAsAWrite) {
  const Tensor weight = ones({4}, requires_grad());
  const Tensor loss = (weight * weight).sum();
  weight.mutable_grad() = ones({4});
  optim::Adam({weight}).step();
  EXPECT_THROW(loss.backward(), Error);
}

TEST(Recycling, ATensorMayOutliveTheThreadThatMadeIt) {
  std::vector<Tensor> made;
  for (int round = 0; round < 4; ++round) {
    std::jthread([&] {
      made.clear();
      const Tensor x = full({2}, round, requires_grad().dtype(kFloat32));
      for (int i = 0; i < 500; ++i) made.push_back(x * i);
      synchronize();
    }).join();
    EXPECT_EQ(values(made[7]), Values(2, 7 * round));
    made.resize(250);
  }
}

TEST(SkippedPasses, ChangeThePlanButNoValue) {
  for (const std::string skipped : {"", "simplify,fuse_kernels"}) {
    test::expect_ranks_pass({.ranks = 1, .environment = {{"TARRY_SKIP_PASSES", skipped}}}, [&] {
      const Tensor x = of({1, 2});
      const Since since;
      EXPECT_EQ(values((x + 1) * 2 - x), Values({3, 4}));
      EXPECT_EQ(since(&Stats::kernels), skipped.empty() ? 1 : 3);
    });
  }
}

TEST(SkippedPasses, MustBeOptimizations) {
  for (const std::string name : {"fusion", "insert_copies"}) {
    test::expect_ranks_pass({.ranks = 1, .environment = {{"TARRY_SKIP_PASSES", name}}}, [&] {
      EXPECT_THAT([] { values(ones({2}) + 1); }, throws(name + "\", which is not a pass"));
    });
  }
}

}  // namespace
}  // namespace tarry
