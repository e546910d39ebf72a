// DistributedDataParallel, parallelize_module, and the ties between weights in every mode.
#include "tests/core/sharding/models.h"

namespace tarry::test {
namespace {

using dist::Shard;
using testing::DoubleNear, testing::ElementsAre, testing::Pointwise;

// ---- DistributedDataParallel

RANKS_TEST(Ddp, LeavesWhatNoRankUsesUndefinedOnRequest, 2) {
  const int own = join();
  for (const bool finds : {false, true}) {
    const auto bag = std::make_shared<Bag>(3);
    const dist::DistributedDataParallel ddp(
        bag, {}, dist::DataParallelOptions().find_unused_parameters(finds));
    ddp(scaled(own, 2 + 2 * own)).backward();
    EXPECT_EQ(bag->gradients(), Values({1, 2, finds ? -1.0 : 0}));
  }
}

RANKS_TEST(Ddp, NoSyncPutsTheAveragingOff, 2) {
  const int own = join();
  const auto bag = std::make_shared<Bag>(2);
  const dist::DistributedDataParallel ddp(bag);
  {
    const auto guard = ddp.no_sync();
    const Since since;
    ddp(scaled(0, 1 + 2 * own)).backward();
    EXPECT_EQ(since(&Stats::collectives), 0);
  }
  ddp(scaled(1, 10 + 20 * own)).backward();
  EXPECT_EQ(bag->gradients(), Values({2, 20}));
}

RANKS_TEST(Ddp, JoinLetsRanksTakeDifferentNumbersOfSteps, 2) {
  const int own = join();
  for (const bool divides_by_all : {true, false}) {
    const auto bag = std::make_shared<Bag>(1);
    const dist::DistributedDataParallel ddp(bag);
    optim::SGD optimizer(bag->parameters(), 1);
    ddp.join(
        [&] {
          for (int step = 0; step <= own; ++step) {
            optimizer.zero_grad();
            ddp(scaled(0, 4)).backward();
            optimizer.step();
          }
        },
        divides_by_all);
    EXPECT_EQ(bag->gradients()[0], own == 1 && divides_by_all ? 2 : 4);
    EXPECT_EQ(values(bag->all[0])[0], divides_by_all ? -5 : -7);
  }
}

RANKS_TEST(Ddp, KeepsBuffersThoseOfRankZero, 2) {
  const int own = join();
  for (const bool broadcasts : {true, false}) {
    const nn::BatchNorm1d norm(1);
    const dist::DistributedDataParallel ddp(
        norm, {}, dist::DataParallelOptions().broadcast_buffers(broadcasts));
    ddp(full({2, 1}, 10.0 * (own + 1))).sum().backward();
    EXPECT_NEAR(norm->running_mean.item<double>(), broadcasts ? 1 : own + 1, 1e-6);
  }
}

RANKS_TEST(Ddp, AHookTakesThePlaceOfTheAverage, 2) {
  const int own = join();
  const auto bag = std::make_shared<Bag>(1, 64);
  const dist::DistributedDataParallel ddp(bag);
  ddp.register_comm_hook(dist::bf16_compress_hook);
  const Since since;
  ddp(scaled(0, own == 0 ? 1.001 : 3)).backward();
  EXPECT_EQ(since(&Stats::bytes_sent), 64 * 2);
  EXPECT_EQ(bag->all[0].grad().dtype(), kFloat32);
  EXPECT_EQ(bag->gradients()[0], 2);
  ddp.register_comm_hook([](const Tensor& gradient, dist::ProcessGroup) { return gradient.sum(); });
  EXPECT_THAT([&] { ddp(scaled(0, 1)).backward(); },
              throws("was given f32[64], but returned f32[]"));
}

RANKS_TEST(Ddp, GoesAcrossTensorParallelRanksAndNotAlongThem, 4) {
  const dist::DeviceMesh mesh({2, 2}, {"dp", "tp"});
  const nn::Linear layer(1, 2);
  dist::parallelize_module(layer, mesh["tp"], {{"", dist::ColwiseParallel()}});
  EXPECT_THAT([&] { dist::DistributedDataParallel{layer}; }, throws("such as mesh.group(\"dp\")"));
  const dist::DistributedDataParallel ddp(layer, mesh.group("dp"));
  (ddp(full({1, 1}, 1.0 + 2 * mesh.coordinate()[0])) * of({1, 10})).sum().backward();
  EXPECT_EQ(values(layer->weight.grad()), Values({2, 20}));
}

// ---- Tied weights

struct Tied : nn::Module {
  Tied() {
    first = register_module("first", nn::Linear(nn::LinearOptions(2, 2).bias(false)));
    first->weight.detach().copy_(eye(2));
    second = register_module("second", first);
  }
  Tensor forward(const Tensor& x) { return second(first(x)); }

  nn::Linear first{nullptr}, second{nullptr};
};

RANKS_TEST(TiedWeights, StayOneParameterInEveryMode, 2) {
  const dist::DeviceMesh mesh = row();
  const Tensor x = of({1, 2}).view({1, 2});
  const std::array tied = {std::make_shared<Tied>(), std::make_shared<Tied>(),
                           std::make_shared<Tied>()};
  (dist::DistributedDataParallel(tied[0]))(x).sum().backward();
  dist::fully_shard(tied[1], mesh)(x).sum().backward();
  dist::parallelize_module(
      *tied[2], mesh, {{"first", dist::ColwiseParallel()}, {"second", dist::RowwiseParallel()}});
  tied[2]->forward(x).sum().backward();
  for (const auto& model : tied) {
    EXPECT_TRUE(model->parameters()[0].is_same(model->parameters()[1]));
    EXPECT_EQ(values(model->second->weight.grad()), Values({2, 4, 2, 4}));
  }
}

RANKS_TEST(TiedWeights, ThatShareElementsGoOnSharingThem, 2) {
  for (const bool is_fsdp : {true, false}) {
    const nn::Sequential model(nn::Linear(2, 3), nn::Linear(2, 3));
    const Tensor first = model->parameters()[0], second = model->parameters()[2];
    second.set_data(first);
    std::stringstream file;
    save(model, file);
    if (is_fsdp) (void)dist::fully_shard(model, row());
    if (!is_fsdp)
      dist::parallelize_module(model, row(),
                               {{"1", dist::RowwiseParallel()}, {"0", dist::ColwiseParallel()}});
    for (int round = 0; round < 2; ++round) {
      first.detach().fill_(round);
      EXPECT_EQ(values(second), Values(6, round));
      EXPECT_THAT(dist::placements(first), ElementsAre(Shard(is_fsdp ? 0 : 1)));
      load(model, file);
    }
  }
  const auto bag = std::make_shared<Bag>(2);
  bag->all[1].set_data(bag->all[0].t());
  EXPECT_THAT([&] { (void)dist::fully_shard(bag, row()); }, throws("lay them out differently"));
  EXPECT_FALSE(dist::is_distributed(bag->all[0]));
}

// ---- parallelize_module

RANKS_TEST(TensorParallel, AColumnAndARowLayerNeedNoCollectiveBetweenThem, 3) {
  const auto two_layers = [] {
    manual_seed(0);
    const nn::Linear first(4, 5), second(5, 4);
    return nn::Sequential(first, nn::Tanh(), second);
  };
  const nn::Sequential plain = two_layers(), split = two_layers();
  dist::parallelize_module(split, row(),
                           {{"0", dist::ColwiseParallel()}, {"2", dist::RowwiseParallel()}});
  const Tensor x = arange(8.0).view({2, 4});
  const Since since;
  const Tensor y = split(x);
  EXPECT_EQ(since(&Stats::collectives), 0);
  EXPECT_THAT(values(y), Pointwise(DoubleNear(1e-6), values(plain(x))));
}

RANKS_TEST(TensorParallel, WithFsdpClipsAsOneDeviceDoesAndOneRankMayReadTheLoss, 4) {
  const dist::DeviceMesh mesh({2, 2}, {"dp", "tp"});
  const Tensor batch = arange(10.0).view({2, 1, 5}) / 10;
  for (const ScalarType dtype : {kFloat32, kBFloat16}) {
    const double tolerance = dtype == kFloat32 ? 1e-5 : 2e-2;
    const nn::Sequential plain = mlp(2, 5), split = mlp(2, 5);
    dist::parallelize_module(split, mesh["tp"],
                             {{"0", dist::ColwiseParallel()}, {"2", dist::RowwiseParallel()}});
    const auto fsdp = dist::fully_shard(split, mesh["dp"], one_by_one().param_dtype(dtype));
    const Tensor loss = fsdp(batch[mesh.coordinate()[0]]).mean();
    if (rank() == 3) {
      EXPECT_NEAR(loss.item<double>(), plain(batch[1]).mean().item<double>(), tolerance);
    }
    loss.backward();
    plain(batch).mean().backward();
    EXPECT_NEAR(nn::utils::clip_grad_norm_(split->parameters(), 0.25),
                nn::utils::clip_grad_norm_(plain->parameters(), 0.25), tolerance);
    for (size_t i = 0; i < 4; ++i) {
      EXPECT_THAT(values(split->parameters()[i].grad()),
                  Pointwise(DoubleNear(tolerance), values(plain->parameters()[i].grad())));
    }
  }
}

RANKS_TEST(TensorParallel, SplitsAnEmbeddingEitherWay, 3) {
  for (const dist::ParallelStyle style : {dist::ParallelStyle{true}, dist::ParallelStyle{false}}) {
    const nn::Embedding table(4, 2);
    table->weight.detach().copy_(arange(8).view({4, 2}));
    dist::parallelize_module(table, row(), {{"", style}});
    const Since since;
    const Tensor rows = table(tensor({3, 0, 3}));
    EXPECT_EQ(since(&Stats::collectives), 0);
    EXPECT_EQ(values(rows), Values({6, 7, 0, 1, 6, 7}));
    rows.sum().backward();
    EXPECT_EQ(values(table->weight.grad()), Values({1, 1, 0, 0, 0, 0, 2, 2}));
  }
}

RANKS_TEST(TensorParallel, RefusesAPlanThatDoesNotFitAndChangesNothing, 2) {
  const nn::Sequential model = mlp(1, 2);
  const auto applying = [&](const std::string& path) {
    return [=] {
      dist::parallelize_module(model, row(),
                               {{"0", dist::ColwiseParallel()}, {path, dist::ColwiseParallel()}});
    };
  };
  EXPECT_THAT(applying("0.*"), throws("matches \"0.*\""));
  EXPECT_THAT(applying("*"), throws("only a Linear or an Embedding"));
  EXPECT_FALSE(dist::is_distributed(model->parameters()[0]));
}

}  // namespace
}  // namespace tarry::test
