// Data-parallel training, and case 10 of docs/agreement.md: a read on one rank costs no launch.
#include "core/autograd/custom.h"
#include "tests/support/tensors.h"

namespace tarry {
namespace {

struct ThreeParametersImpl : nn::Module {
  Tensor a = register_parameter("a", ones({2}) + test::rank());
  Tensor b = register_parameter("b", ones({2}));
  Tensor c = register_parameter("c", ones({2}));
  Tensor tied = register_parameter("tied", a);
  Tensor frozen = register_parameter("frozen", ones({2}), false);
  Tensor count = register_buffer("count", full({1}, 7 + test::rank()));

  std::vector<Tensor> forward(double factor) { return {(a * factor).sum(), (b * factor).sum()}; }
};
TARRY_MODULE(ThreeParameters);

RANKS_TEST(DataParallel, StartsFromRankZeroAndCountsAMissingGradientAsZeros, 2) {
  const int rank = join();
  const ThreeParameters model;
  const dist::DistributedDataParallel ddp(model);
  EXPECT_EQ(values(cat({model->a, model->count})), Values({1, 1, 7}));

  const Since since;
  ddp(2.0 + 2 * rank)[rank].backward();
  EXPECT_EQ(since(&Stats::collectives), 3 + 1);  // The gradients and the buffer.
  EXPECT_EQ(values(cat({model->a.grad(), model->b.grad(), model->c.grad()})),
            Values({1, 1, 2, 2, 0, 0}));
  EXPECT_FALSE(model->frozen.grad().defined());

  // One pass through both outputs averages once, and adds to what is there.
  const std::vector<Tensor> outputs = ddp(1.0 + 2 * rank);
  (outputs[0] + outputs[1]).backward();
  EXPECT_EQ(since(&Stats::collectives), 2 * (3 + 1));
  EXPECT_EQ(values(cat({model->a.grad(), model->b.grad()})), Values({3, 3, 4, 4}));
}

RANKS_TEST(DataParallel, LetsOneRankTakeGradientsThatAreNotAccumulated, 2) {
  const int rank = join();
  const ThreeParameters model;
  const dist::DistributedDataParallel ddp(model);
  const Since since;
  if (rank == 0) {
    EXPECT_EQ(values(autograd::grad({ddp(5.0)[0]}, {model->a})[0]), Values({5, 5}));
  }
  EXPECT_EQ(since(&Stats::collectives), 0);
}

constexpr int kLayers = 6;
constexpr int64_t kWidth = 512;

// Runs steps with and without rank 0 reading the loss before backward().
void expect_the_read_to_cost_no_launch(const std::function<Tensor()>& forward,
                                       const std::vector<Tensor>& parameters, int rounds_without,
                                       int rounds_with) {
  optim::SGD optimizer(parameters, 0.01);
  const auto step = [&](bool reads) {
    const Since since;
    optimizer.zero_grad();
    const Tensor loss = forward();
    if (reads && test::rank() == 0) values(loss);
    loss.backward();
    optimizer.step();
    EXPECT_EQ(since(&Stats::rounds), reads ? rounds_with : rounds_without);
    EXPECT_GT(since(&Stats::launches), 1);
    return since(&Stats::launches);
  };
  const int64_t launches = step(false);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(step(true), launches);
}

RANKS_TEST(Agreement, 10_DataParallel, 2) {
  join();
  const int64_t width = test::on_gpu() ? 1088 : kWidth;  // The gradients must fill a bucket.
  nn::Sequential model;
  for (int i = 0; i < kLayers; ++i) model->push_back(nn::Linear(width, width));
  const dist::DistributedDataParallel ddp(model);
  const auto local = [&] { return ddp(randn({4, width})).square().mean(); };
  // The local loss's plan has no collective, and so no round.
  expect_the_read_to_cost_no_launch(local, model->parameters(), 1, 1);
  expect_the_read_to_cost_no_launch([&] { return dist::all_reduce(local(), ReduceOp::AVG); },
                                    model->parameters(), 1, 2);
}

// x @ gathered(shard), where the weight is dropped after use and gathered again for backward.
Tensor sharded_product(const Tensor& x, const Tensor& shard, dist::ProcessGroup group) {
  const Tensor input = x.detach();
  const Tensor weights = shard.detach();
  Tensor y = input.mm(dist::all_gather(weights, group));
  core::attach_backward({x, shard}, y, [=](TensorList gradients) -> std::vector<Tensor> {
    const Tensor d_x = gradients[0].mm(dist::all_gather(weights, group).t());
    return {d_x, dist::reduce_scatter(input.t().mm(gradients[0]), ReduceOp::AVG, group)};
  });
  return y;
}

Tensor new_shard(int64_t rows, int64_t columns) {
  return (randn({rows / 2, columns}) * 0.05).requires_grad_();
}

RANKS_TEST(Agreement, 10_FullySharded, 2) {
  join();
  // Small weights share buckets, and large ones are prefetched.
  for (const int64_t width : {int64_t{16}, kWidth, 2 * kWidth}) {
    std::vector<Tensor> shards(kLayers);
    for (Tensor& shard : shards) shard = new_shard(width, width);
    const auto forward = [&] {
      Tensor x = randn({4, width});
      for (const Tensor& shard : shards) x = sharded_product(x, shard, {}).tanh();
      return x.square().mean();
    };
    expect_the_read_to_cost_no_launch(forward, shards, 1, 2);
  }
}

RANKS_TEST(Agreement, 10_ShardedAndTensorParallel, 4) {
  const int rank = join();
  const std::vector<dist::ProcessGroup> rows = {dist::new_group({0, 1}), dist::new_group({2, 3})};
  const std::vector<dist::ProcessGroup> columns = {dist::new_group({0, 2}),
                                                   dist::new_group({1, 3})};
  const dist::ProcessGroup tensor_parallel = rows[rank / 2];
  const dist::ProcessGroup data_parallel = columns[rank % 2];
  std::vector<Tensor> shards;
  for (int i = 0; i < kLayers; ++i) {
    shards.push_back(new_shard(kWidth, kWidth / 2));
    shards.push_back(new_shard(kWidth / 2, kWidth));
  }
  const auto forward = [&] {
    Tensor x = randn({4, kWidth});
    for (size_t i = 0; i < shards.size(); i += 2) {
      const Tensor hidden = sharded_product(x, shards[i], data_parallel).relu();
      x = x + dist::all_reduce(sharded_product(hidden, shards[i + 1], data_parallel), ReduceOp::SUM,
                               tensor_parallel);
    }
    return x.square().mean();
  };
  // Two rounds for each group that rank 0 is in, and one for each other.
  const std::vector<int> rounds = {4, 3, 3, 2};
  expect_the_read_to_cost_no_launch(forward, shards, 2, rounds[rank]);
}

}  // namespace
}  // namespace tarry
