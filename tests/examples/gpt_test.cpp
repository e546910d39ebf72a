// The whole library at once: the example's model, trained on one rank and on two.
#include "examples/gpt.h"

#include <cmath>

#include "examples/parallel_gpt.h"
#include "tests/support/ranks.h"

namespace tarry::test {
namespace {

namespace dist = tarry::distributed;

constexpr gpt::Config kTiny = {
    .vocabulary = 31, .context = 12, .width = 32, .heads = 4, .blocks = 2};
constexpr int64_t kBatch = 8;

gpt::Model make_model(uint64_t seed) {
  manual_seed(seed);
  return gpt::Model(kTiny);
}

// Each row counts up in threes from a random start.
Tensor batch_for(int step) {
  manual_seed(step);
  return (randint(kTiny.vocabulary, {kBatch, 1}) + 3 * arange(kTiny.context + 1)) %
         kTiny.vocabulary;
}

Tensor share_of(const Tensor& batch) { return batch.chunk(world_size())[rank()]; }

template <typename Forward>
Tensor train_step(Forward& forward, optim::Optimizer& optimizer, const Tensor& batch) {
  const Tensor loss = gpt::loss(forward(batch.slice(1, 0, -1)), batch.slice(1, 1));
  optimizer.zero_grad();
  loss.backward();
  optimizer.step();
  return loss.detach();
}

TEST(Gpt, DoesNotSeeTheFuture) {
  const gpt::Model model = make_model(0);
  const Tensor tokens = batch_for(0).slice(1, 1), changed = tokens.clone();
  changed.select(1, 5).add_(1).remainder_(kTiny.vocabulary);
  const Tensor moved = (model(tokens) - model(changed)).abs().amax({0, 2});
  EXPECT_EQ(moved.slice(0, 0, 5).max().item<double>(), 0);
  EXPECT_GT(moved.slice(0, 5).min().item<double>(), 0);
}

RANKS_TEST(Gpt, LossFalls, 2) {
  dist::init_process_group();
  const gpt::Model model = make_model(0);
  dist::DistributedDataParallel ddp(model);
  optim::AdamW optimizer(model->parameters(), 1e-2);
  std::vector<Tensor> losses(60);
  for (int step = 0; step < 60; ++step) {
    losses[step] = train_step(ddp, optimizer, share_of(batch_for(step)));
  }
  EXPECT_NEAR(losses.front().item<double>(), std::log(kTiny.vocabulary), 0.5);
  EXPECT_LT(losses.back().item<double>(), 0.1);
}

enum class Compare { kResults, kResultsAndWeights };

// The results are each step's loss, and the last gradients and predictions.
void expect_ranks_to_match_one(ScalarType dtype, const optim::AdamWOptions& options,
                               double tolerance, Compare compare) {
  dist::init_process_group();
  const gpt::Model alone = make_model(0), shared = make_model(rank());
  alone->to(dtype);
  shared->to(dtype);
  dist::DistributedDataParallel ddp(shared);  // Gives rank 1 the weights of seed 0.
  optim::AdamW alone_optimizer(alone->parameters(), options);
  optim::AdamW shared_optimizer(shared->parameters(), options);
  const auto distance = [](const Tensor& a, const Tensor& b) {
    return (a - b).abs().max().item<double>();
  };

  for (int step = 0; step < 10; ++step) {
    const Tensor batch = batch_for(step);
    const Tensor expected = train_step(alone, alone_optimizer, batch);
    const Tensor own = train_step(ddp, shared_optimizer, share_of(batch));
    EXPECT_LT(distance(dist::all_reduce(own, dist::ReduceOp::AVG), expected), tolerance) << step;
  }
  const Tensor tokens = batch_for(10).slice(1, 1);
  EXPECT_LT(distance(shared(tokens), alone(tokens)), tolerance);
  const auto expected = alone->named_parameters();
  for (const auto& item : shared->named_parameters()) {
    if (compare == Compare::kResultsAndWeights) {
      EXPECT_LT(distance(*item, expected[item.key()]), tolerance) << item.key();
    }
    // AdamW hardly notices a gradient's scale, so a sum in place of the mean shows best here.
    EXPECT_LT(distance(item->grad(), expected[item.key()].grad()), tolerance) << item.key();
  }
}

RANKS_TEST(Gpt, TwoRanksMatchOneOnTheJoinedBatch, 2) {
  expect_ranks_to_match_one(kFloat32, optim::AdamWOptions(), 1e-4, Compare::kResults);
}

// Softmax cancels the keys' bias, so its gradient is only rounding error, near 1e-10 in f32. AdamW
// divides that by eps, and the default of 1e-8 walks the bias by 1e-4, as it does in PyTorch. So
// weights can be compared only with a larger eps or a smaller rounding error.
RANKS_TEST(Gpt, SoDoTheirWeightsWhereRoundingErrorDoesNotDriveThem, 2) {
  expect_ranks_to_match_one(kFloat32, optim::AdamWOptions().eps(1e-6), 1e-4,
                            Compare::kResultsAndWeights);
  expect_ranks_to_match_one(kFloat64, optim::AdamWOptions(), 1e-10, Compare::kResultsAndWeights);
}

void expect_the_losses_of_one_rank(const std::string& mode) {
  dist::init_process_group();
  const gpt::Model alone = make_model(0), shared = make_model(rank());
  const gpt::Parallel parallel(shared, mode, dist::FullyShardOptions().unit_bytes(8 << 10));
  const dist::ProcessGroup group = parallel.data_group();
  optim::AdamW alone_optimizer(alone->parameters(), 3e-3);
  optim::AdamW shared_optimizer(shared->parameters(), 3e-3);
  int64_t warm_plans = 0;
  for (int step = 0; step < 10; ++step) {
    const Tensor batch = batch_for(step);
    const auto expected = train_step(alone, alone_optimizer, batch).item<double>();
    const Tensor own =
        train_step(parallel, shared_optimizer, batch.chunk(group.size())[group.rank()]);
    EXPECT_NEAR(parallel.mean(own).item<double>(), expected, 1e-4) << step;
    if (step == 3) warm_plans = stats().plans_compiled;
  }
  synchronize();
  EXPECT_EQ(stats().plans_compiled, warm_plans);
  const auto expected = alone->named_parameters();
  for (const auto& item : shared->named_parameters()) {
    EXPECT_TRUE(allclose(item->grad(), expected[item.key()].grad(), 0, 1e-4)) << item.key();
  }
}

RANKS_TEST(Gpt, DdpHasTheLossesOfOneRank, 2) { expect_the_losses_of_one_rank("ddp"); }
RANKS_TEST(Gpt, FsdpHasTheLossesOfOneRank, 2) { expect_the_losses_of_one_rank("fsdp"); }
RANKS_TEST(Gpt, TpHasTheLossesOfOneRank, 2) { expect_the_losses_of_one_rank("tp"); }
RANKS_TEST(Gpt, FsdpWithTpHasTheLossesOfOneRank, 4) { expect_the_losses_of_one_rank("fsdp+tp"); }

RANKS_TEST_AFTER(if (on_gpu()) GTEST_SKIP() << "the test of two ranks has its kernels", Gpt,
                 SoDoesTpWhereRanksSplitHeads, 3) {
  expect_the_losses_of_one_rank("tp");
}

RANKS_TEST(Gpt, SteadyStepsCompileNothingAndBucketTheirGradients, 2) {
  dist::init_process_group();
  const gpt::Model model = make_model(0);
  dist::DistributedDataParallel ddp(model);
  optim::AdamW optimizer(model->parameters());
  auto train = [&, step = 0](std::initializer_list<double> rates) mutable {
    for (const double rate : rates) {
      optimizer.param_groups()[0].options().set_lr(rate);
      const Tensor loss = train_step(ddp, optimizer, share_of(batch_for(step++)));
      if (rank() == 0 && step % 2 == 0) {
        EXPECT_GT(loss.item<double>(), 0);
      }
    }
    synchronize();
    return stats();
  };

  const Stats warm = train({1e-3, 2e-3, 3e-3});
  const Stats total = train({4e-3, 0, 1e-5, 1, 0.5});
  const int64_t collectives = total.collectives - warm.collectives;
  EXPECT_EQ(total.plans_compiled, warm.plans_compiled);
  EXPECT_EQ(collectives, 5 * model->parameters().size());
  EXPECT_LE(total.launches - warm.launches, collectives / 10);
}

}  // namespace
}  // namespace tarry::test
