// Numbers with nine digits are what PyTorch 2.13 gives for the same steps in float64.
#include <cmath>

#include "tests/core/nn/matchers.h"

namespace tarry::test {
namespace {

using optim::AdamW, optim::AdamWOptions, optim::SGD, optim::SGDOptions;
using testing::ElementsAre;

// The gradients shrink, so that the largest second moment is not the latest.
template <typename Optimizer, typename Options>
std::vector<double> after_five_steps(const Options& options) {
  const Tensor p = tensor({1.0, -2.0, 0.5}, dtype(kFloat64).requires_grad(true));
  Optimizer optimizer({p}, options);
  for (int step = 0; step < 5; ++step) {
    optimizer.zero_grad();
    (p.pow(3).sum() / (1 + step * step)).backward();
    optimizer.step();
  }
  return values(p);
}

Tensor with_unit_gradient(IntArrayRef sizes = {1}) {
  Tensor parameter = ones(sizes, requires_grad());
  parameter.mutable_grad() = ones(sizes);
  return parameter;
}

// What a step costs once the optimizer's state exists, at any learning rate.
void expect_one_plan_and_a_kernel_for_each_parameter(optim::Optimizer&& optimizer) {
  const auto step_at = [&](double lr) {
    optimizer.param_groups()[0].options().set_lr(lr);
    optimizer.step();
    synchronize();
    return stats();
  };
  step_at(0.1);
  const Stats before = step_at(0.1);
  step_at(0);
  step_at(1);
  const Stats after = step_at(0.5);
  EXPECT_EQ(after.plans_compiled, before.plans_compiled);
  EXPECT_EQ(after.kernels - before.kernels, 3 * optimizer.param_groups()[0].params().size());
}

TEST(AdamW, MatchesPyTorch) {
  EXPECT_THAT(after_five_steps<AdamW>(AdamWOptions()),
              near({0.995839247, -2.00401405, 0.495866442}));
  const auto fast = [] { return AdamWOptions(0.1).betas({0.8, 0.6}); };
  EXPECT_THAT(after_five_steps<AdamW>(fast().eps(0.01).weight_decay(0.3)),
              near({0.439710967, -2.17321492, 0.0421124878}));
  EXPECT_THAT(after_five_steps<AdamW>(fast().amsgrad(true)),
              near({0.66673103, -2.36530742, 0.193289535}));
}

TEST(SGD, MatchesPyTorch) {
  EXPECT_THAT(after_five_steps<SGD>(SGDOptions(0.01)),
              near({0.946109456, -2.23964082, 0.486296941}));
  EXPECT_THAT(
      after_five_steps<SGD>(SGDOptions(0.01).momentum(0.9).dampening(0.2).weight_decay(0.5)),
      near({0.769769442, -2.65375684, 0.427763343}));
  EXPECT_THAT(after_five_steps<SGD>(SGDOptions(0.01).momentum(0.9).nesterov(true)),
              near({0.780222767, -3.07925306, 0.443327243}));
}

TEST(AdamW, IsOneKernelForEachParameterAtAnyLearningRate) {
  expect_one_plan_and_a_kernel_for_each_parameter(
      AdamW({with_unit_gradient({64, 8}), with_unit_gradient({8})}, AdamWOptions().amsgrad(true)));
}

TEST(SGD, IsOneKernelForEachParameterAtAnyLearningRate) {
  expect_one_plan_and_a_kernel_for_each_parameter(
      SGD({with_unit_gradient({64, 8}), with_unit_gradient({8})},
          SGDOptions(0.1).momentum(0.9).weight_decay(0.1)));
}

TEST(Optimizer, TheOthersAreOneKernelForEachParameterToo) {
  const auto parameters = [] { return std::vector{with_unit_gradient({9}), with_unit_gradient()}; };
  expect_one_plan_and_a_kernel_for_each_parameter(
      optim::Adam(parameters(), optim::AdamOptions().weight_decay(0.1)));
  expect_one_plan_and_a_kernel_for_each_parameter(
      optim::RMSprop(parameters(), optim::RMSpropOptions().centered(true).momentum(0.5)));
  expect_one_plan_and_a_kernel_for_each_parameter(
      optim::Adagrad(parameters(), optim::AdagradOptions().lr_decay(0.1)));
}

TEST(Adagrad, StartsALateGroupFromItsOwnOptions) {
  const Tensor late = with_unit_gradient();
  optim::Adagrad optimizer({with_unit_gradient()}, 1);
  optimizer.add_param_group({{late}, optim::AdagradOptions().initial_accumulator_value(3).clone()});
  optimizer.step();
  EXPECT_THAT(values(late), ElementsAre(0.5));
}

TEST(Adagrad, StateFollowsItsParameterToAnotherDtype) {
  const Tensor p = ones({2}, requires_grad());
  optim::Adagrad optimizer({p}, optim::AdagradOptions(1).eps(0));
  p.set_data(p.detach().to(kFloat64));
  p.mutable_grad() = full_like(p, 1e-30);  // Its square is zero in f32.
  optimizer.step();
  EXPECT_THAT(p.to_vector<double>(), testing::Each(testing::DoubleNear(0, 1e-12)));
}

// Three steps, on a gradient whose square f16 cannot hold.
template <typename Optimizer>
double after_steps(ScalarType later_dtype) {
  const Tensor p = ones({1}, requires_grad());
  Optimizer optimizer({p}, 0.01);
  for (int step = 0; step < 3; ++step) {
    p.mutable_grad() = full_like(p, 1e-4);
    optimizer.step();
    p.set_data(p.detach().to(later_dtype));
  }
  return p.item<double>();
}

TEST(Optimizers, KeepTheirStateWideWhenAParameterNarrows) {
  EXPECT_NEAR(after_steps<optim::Adam>(kFloat16), 0.970703, 1e-3);
  EXPECT_NEAR(after_steps<optim::AdamW>(kFloat16), after_steps<optim::AdamW>(kFloat32), 1e-3);
  EXPECT_NEAR(after_steps<optim::RMSprop>(kFloat16), after_steps<optim::RMSprop>(kFloat32), 1e-3);
  EXPECT_NEAR(after_steps<optim::Adagrad>(kFloat16), after_steps<optim::Adagrad>(kFloat32), 1e-3);
}

TEST(ReduceLROnPlateau, AddsAnAbsoluteThresholdToTheBestMaximum) {
  using Plateau = optim::ReduceLROnPlateauScheduler;
  SGD optimizer({with_unit_gradient()}, 1);
  Plateau scheduler(optimizer, Plateau::max, 0.5, 0, 0.25, Plateau::abs);
  for (const float metric : {5.0F, 5.5F, 5.6F}) scheduler.step(metric);
  EXPECT_EQ(optimizer.param_groups()[0].options().get_lr(), 0.5);
}

TEST(Optimizer, RefusesWhatItsSchedulersAndLbfgsCannotUse) {
  struct TooFew : optim::LRScheduler {
    using LRScheduler::LRScheduler;
    std::vector<double> get_lrs() override { return {}; }
  };
  struct NoRate : optim::OptimizerCloneableOptions<NoRate> {};
  const std::vector<optim::OptimizerParamGroup> groups = {{{with_unit_gradient()}}, {{}, nullptr}};
  SGD optimizer(groups, 0.1);
  EXPECT_THAT([&] { TooFew(optimizer).step(); }, fails_with("gave 0 rates for 2 groups"));
  EXPECT_THAT([&] { return optim::StepLR(optimizer, 0); }, fails_with("step_size is 0"));
  EXPECT_THAT([] { NoRate().set_lr(1); }, fails_with("NoRate has to override set_lr()"));
  EXPECT_THAT([&] { return optim::LBFGS(groups); }, fails_with("got 2 groups, but takes one"));
  EXPECT_THAT([&] { optim::LBFGS(groups[0].params()).step(nullptr); }, fails_with("a closure"));
}

TEST(SGD, LeavesTheGradientAndAnInfiniteParameterAlone) {
  const Tensor p = with_unit_gradient({2});
  p.detach()[0] = -INFINITY;
  SGD optimizer({p}, SGDOptions(1).momentum(0.5));
  optimizer.step();
  optimizer.step();
  EXPECT_THAT(values(p), ElementsAre(-INFINITY, -1.5));
  EXPECT_THAT(values(p.grad()), ElementsAre(1, 1));
}

TEST(Optimizer, StepsATiedParameterOnceAndOneWithoutAGradientNever) {
  const Tensor tied = with_unit_gradient(), unused = ones({1}, requires_grad());
  SGD({tied, unused, tied}, SGDOptions(0.25).weight_decay(1)).step();
  EXPECT_THAT(values(tied), ElementsAre(0.5));
  EXPECT_THAT(values(unused), ElementsAre(1));
}

TEST(Optimizer, GroupsInheritWhatTheyLeaveUnset) {
  const Tensor a = with_unit_gradient(), b = with_unit_gradient();
  SGD sgd({a}, SGDOptions(0.25).weight_decay(1));
  sgd.add_param_group({{b}, std::make_unique<SGDOptions>(2)});
  sgd.step();
  EXPECT_THAT(values(a), ElementsAre(0.5));
  EXPECT_THAT(values(b), ElementsAre(-3));

  const AdamW adamw({optim::OptimizerParamGroup({a}, AdamWOptions().weight_decay(0).clone())},
                    AdamWOptions(0.5).weight_decay(0.1));
  const auto& options = static_cast<const AdamWOptions&>(adamw.param_groups()[0].options());
  EXPECT_EQ(options.lr(), 0.5);
  EXPECT_EQ(options.weight_decay(), 0);
}

TEST(Optimizer, StepRunsTheClosureAndFlushesWithoutBlocking) {
  const Tensor p = full({1}, 3.0, requires_grad());
  SGD optimizer({p}, 0.25);
  const Stats before = stats();
  const NoGradGuard no_grad;
  const Tensor loss = optimizer.step([&] {
    Tensor square = p.square().sum();
    square.backward();
    return square;
  });
  EXPECT_GT(stats().flushes, before.flushes);
  EXPECT_EQ(stats().host_blocks, before.host_blocks);
  EXPECT_EQ(loss.item<double>(), 9);
  EXPECT_EQ(p.item<double>(), 1.5);
}

TEST(Optimizer, RefusesBadParametersAndOptions) {
  const Tensor p = with_unit_gradient();
  EXPECT_THAT(
      [&] {
        return SGD({p, p * 2}, 0.1);
      },
      fails_with("parameter 1 of group 0 is not a leaf"));
  EXPECT_THAT([&] { return SGD({Tensor()}, 0.1); }, fails_with("is undefined"));
  EXPECT_THAT([&] { return SGD({p}, -1); }, fails_with("lr is -1, but must be at least 0"));
  EXPECT_THAT([&] { return SGD({p}, SGDOptions(1).nesterov(true)); }, fails_with("needs momentum"));
  EXPECT_THAT([&] { return AdamW({p}, AdamWOptions().eps(NAN)); }, fails_with("eps is nan"));
  EXPECT_THAT(
      [&] {
        return AdamW({p}, AdamWOptions().betas({0.9, 1}));
      },
      fails_with("betas are 0.9 and 1"));

  SGD optimizer({p}, 0.1);
  EXPECT_THAT([&] { optimizer.add_param_group({{p}, nullptr}); }, fails_with("an earlier group"));
  EXPECT_THAT(
      [&] {
        optimizer.add_param_group({{}, AdamWOptions().clone()});
      },
      fails_with("this optimizer takes tarry::optim::SGDOptions"));
  EXPECT_EQ(optimizer.param_groups().size(), 1);
}

TEST(Adam, LeavesAHalfParameterWithNoGradientAlone) {
  const Tensor weight = ones({2}, dtype(kFloat16).requires_grad(true));
  optim::Adam optimizer({weight}, optim::AdamOptions(0.1).eps(1e-7));
  (weight * 0).sum().backward();
  optimizer.step();
  EXPECT_TRUE(weight.equal(ones_like(weight)));
}

}  // namespace
}  // namespace tarry::test
