#include "tests/core/sharding/models.h"

namespace tarry::test {
namespace {

using dist::FullyShardOptions, dist::Replicate, dist::Shard;
using testing::DoubleNear, testing::ElementsAre, testing::Pointwise;

RANKS_TEST(Fsdp, RanksMayUseDifferentParameters, 2) {
  const dist::DeviceMesh mesh = row();
  for (const bool finds : {false, true}) {
    const auto bag = std::make_shared<Bag>(3);
    dist::fully_shard(bag, mesh,
                      one_by_one().find_unused_parameters(finds))(scaled(rank(), 2 + 2 * rank()))
        .backward();
    EXPECT_EQ(bag->gradients(), Values({1, 2, finds ? -1.0 : 0}));
  }
}

RANKS_TEST(Fsdp, ARankMayUseNoneOrReturnOne, 2) {
  const auto bag = std::make_shared<Bag>(5);
  const auto fsdp = dist::fully_shard(bag, row(), one_by_one());
  const Tensor x = ones({2, 1}, requires_grad());
  const Tensor y =
      fsdp([&](const std::vector<Tensor>& all) { return rank() == 0 ? x * 2 : all[1]; });
  (y * y).sum().backward();
  EXPECT_EQ(bag->gradients(), Values({0, 1, 0, 0, 0}));
}

RANKS_TEST(Fsdp, GivesTheInputsGradientAloneWhateverRanksUse, 2) {
  const dist::DeviceMesh mesh = row();
  for (const bool is_frozen : {false, true}) {
    const auto bag = std::make_shared<Bag>(6);
    for (const Tensor& each : bag->all) each.requires_grad_(!is_frozen);
    const Tensor x = ones({2, 1}, requires_grad());
    const Tensor y = dist::fully_shard(bag, mesh, one_by_one())(
        [&](const std::vector<Tensor>& all) { return (x * all[rank() == 0 ? 5 : 1] * 3).sum(); });
    EXPECT_EQ(values(autograd::grad({y}, {x})[0]), Values(2, 3));
    EXPECT_EQ(bag->gradients(), Values(6, -1));
    EXPECT_EQ(dist::all_reduce(ones({})).item<int>(), 2);
  }
}

RANKS_TEST(Fsdp, ReducesGradientsThatComeWithNoUseOfTheirParameter, 2) {
  const auto bag = std::make_shared<Bag>(6);
  const auto fsdp = dist::fully_shard(bag, row(), one_by_one().reshard_after_forward(false));
  std::optional<Since> since;
  const Tensor loss = fsdp([&](const std::vector<Tensor>& all) {
    Tensor sum = all[0] + 1;
    sum.register_hook([&](const Tensor&) { EXPECT_EQ((*since)(&Stats::collectives), 4); });
    for (size_t i = 1; i < all.size(); ++i) sum = sum + all[i];
    return sum.sum();
  });
  since.emplace();
  loss.backward();
  EXPECT_EQ(bag->gradients(), Values(6, 1));
}

TEST(Fsdp, WarnsOnceIfTheOrderOfUseKeepsMostParametersGathered) {
  for (const bool is_backwards : {false, true}) {
    const JobOutcome job = run_ranks({}, [&] {
      const auto fsdp = dist::fully_shard(std::make_shared<Bag>(8), row(), one_by_one());
      for (int step = 0; step < 2; ++step) {
        fsdp([&](const std::vector<Tensor>& all) {
          Tensor x = ones({2, 1});
          for (size_t i = 0; i < all.size(); ++i) x = x * all[is_backwards ? 7 - i : i];
          return x.sum();
        }).backward();
      }
    });
    EXPECT_THAT(job.statuses, testing::Each(0)) << job.output;
    EXPECT_THAT(job.outputs[0],
                testing::ContainsRegex(
                    is_backwards ? "^[^\n]*units of parameters stay gathered[^\n]*\n$" : "^$"));
  }
}

RANKS_TEST(Fsdp, RanksMayUseThemInAnyOrderAndAnyNumberOfTimes, 3) {
  const dist::DeviceMesh mesh = row();
  const auto sharded = std::make_shared<Bag>(7, IntArrayRef{2, 2}),
             plain = std::make_shared<Bag>(7, IntArrayRef{2, 2});
  for (const auto& bag : {sharded, plain}) {
    manual_seed(0);
    for (const Tensor& each : bag->all) each.detach().normal_();
    bag->all[3].requires_grad_(false);
  }
  const auto fsdp = dist::fully_shard(sharded, mesh, one_by_one());
  const dist::DistributedDataParallel ddp(plain);
  std::mt19937 random(rank());
  for (int round = 0; round < (on_gpu() ? 3 : 60); ++round) {
    std::vector<size_t> uses(1 + random() % 8);
    for (size_t& use : uses) use = random() % 7;
    if (random() % 2 == 0) std::ranges::sort(uses);
    const bool reads = random() % 4 == 0;
    const auto loss = [&](const std::vector<Tensor>& all) {
      const Tensor early_view = all[uses.back()].t();
      Tensor x = all[0].new_ones({2, 2}).requires_grad_();
      for (const size_t use : uses) x = x.mm(all[use]).tanh();
      if (reads) values(x);
      return (uses[0] % 2 == 0 ? x.mm(early_view) : x).sum() + all[0].sum();
    };
    sharded->zero_grad();
    plain->zero_grad();
    (fsdp(loss) + 2 * fsdp(loss)).backward();
    (3 * ddp(loss)).backward();
    for (const size_t i : {0, 1, 2, 4, 5, 6}) {
      ASSERT_THAT(values(sharded->all[i].grad()),
                  Pointwise(DoubleNear(1e-4), values(plain->all[i].grad())))
          << round;
    }
  }
}

RANKS_TEST(Fsdp, GathersAgainForTheBackwardPassUnlessToldNotTo, 2) {
  const dist::DeviceMesh mesh = row();
  for (const bool reshards : {true, false}) {
    const auto fsdp =
        dist::fully_shard(mlp(6, 8), mesh, one_by_one().reshard_after_forward(reshards));
    const Since since;
    fsdp(ones({1, 8}, requires_grad())).sum().backward();
    // A gather and a reduction of everything, and all weights but the last once more.
    EXPECT_EQ(since(&Stats::bytes_sent), (2 * 6 * 72 + (reshards ? 5 * 64 : 0)) * 4 / 2);
    EXPECT_THAT(dist::placements(fsdp->parameters()[0].grad()), ElementsAre(Shard(0)));
  }
}

RANKS_TEST(Fsdp, WorksWithRetainGraphAndAutogradGrad, 2) {
  const nn::Sequential plain = mlp(4, 3), sharded = mlp(4, 3);
  const Tensor x = ones({1, 3});
  plain(x).sum().backward();
  const Tensor loss = dist::fully_shard(sharded, row(), one_by_one())(x).sum();
  const Tensor first = autograd::grad({loss}, {sharded->parameters()[2]}, {}, true)[0];
  loss.backward();
  const auto expected = Pointwise(DoubleNear(1e-6), values(plain->parameters()[2].grad()));
  EXPECT_THAT(values(first), expected);
  EXPECT_THAT(values(sharded->parameters()[2].grad()), expected);
  EXPECT_THAT([&] { loss.backward(); }, throws("an earlier backward pass"));
}

RANKS_TEST(Fsdp, ComputesInBf16OverF32Masters, 2) {
  const nn::Linear layer(nn::LinearOptions(4, 4).bias(false));
  layer->weight.detach().fill_(1.001);
  const auto fsdp = dist::fully_shard(layer, row(), FullyShardOptions().param_dtype(kBFloat16));
  optim::SGD optimizer(layer->parameters(), 1e-4);
  const Since since;
  const Tensor y = fsdp(ones({1, 4}));
  EXPECT_EQ(since(&Stats::bytes_sent), 8 * 2);
  EXPECT_EQ(y.dtype(), kBFloat16);
  EXPECT_EQ(values(y), Values(4, 4));
  y.sum().backward();
  optimizer.step();
  EXPECT_THAT(values(layer->weight), Pointwise(DoubleNear(1e-6), Values(16, 1.0009)));
}

RANKS_TEST(Fsdp, OnTwoDimensionsReplicatesAlongTheFirst, 4) {
  const auto bag = std::make_shared<Bag>(1);
  dist::fully_shard(bag, dist::DeviceMesh({2, 2}))(scaled(0, rank())).backward();
  EXPECT_THAT(dist::placements(bag->all[0]), ElementsAre(Replicate(), Shard(0)));
  EXPECT_EQ(bag->gradients()[0], 1.5);
}

RANKS_TEST(Fsdp, RefusesWhatWouldGoWrongUnseen, 2) {
  const nn::Sequential model = mlp(1, 2);
  const auto fsdp = dist::fully_shard(model, row());
  EXPECT_THAT(
      [&] {
        model->parameters()[0].clone().add_(fsdp(ones({2, 2})));
      },
      throws("may differ between ranks"));
  EXPECT_THAT([&] { (void)dist::fully_shard(model, row()); }, throws("fully sharded already"));
  const auto bag = std::make_shared<Bag>(1);
  const auto writes = [](const std::vector<Tensor>& all) { return all[0].detach().zero_(); };
  EXPECT_THAT([&] { dist::fully_shard(bag, row())(writes); },
              throws("cannot change a fully sharded"));
  EXPECT_THAT(dist::placements(bag->all[0]), ElementsAre(Shard(0)));
  EXPECT_THAT([&] { fsdp(ones({1, 2})).sum().backward({}, {}, true); }, throws("create_graph"));
}

// `loss` takes the module's output and its parameters.
using Loss = std::function<Tensor(const Tensor&, const std::vector<Tensor>&)>;

template <typename Forward>
void expect_one_devices_gradients(const Forward& forward, const nn::Sequential& sharded,
                                  const Loss& loss, int64_t replicas = 1) {
  const nn::Sequential plain = mlp(2, 4);
  const Tensor batches = arange(8.0 * world_size() / replicas).view({-1, 2, 4}).sin();
  const int64_t own = rank() / replicas;
  sharded->zero_grad();
  const Tensor actual = loss(forward(batches[own]), sharded->parameters());
  actual.backward();
  for (int64_t each = 0; each < batches.size(0); ++each) {
    const Tensor expected = loss(plain(batches[each]), plain->parameters());
    (expected / batches.size(0)).backward();
    if (each != own) continue;
    EXPECT_NEAR(actual.item<double>(), expected.item<double>(), 1e-4);
  }
  for (size_t i = 0; i < plain->parameters().size(); ++i) {
    EXPECT_THAT(values(sharded->parameters()[i].grad()),
                Pointwise(DoubleNear(1e-4), values(plain->parameters()[i].grad())));
  }
}

const std::vector<Loss>& losses_with_parameters() {
  static const std::vector<Loss> losses = {
      [](auto& y, auto& all) { return linear(y, all[0] / all[0].norm(2, {1}, true)).sin().sum(); },
      [](auto& y, auto& all) { return (y * all[1]).square().sum(); },
      [](auto& y, auto& all) { return (y * all[1][0].exp()).square().sum(); },
      [](auto& y, auto& all) { return y.sum() + all[0].square().sum(); },
      [](auto& y, auto& all) {
        return y.mm(dist::is_distributed(all[0]) ? dist::full_tensor(all[0]) : all[0]).sum();
      },
      [](auto& y, auto& all) {
        return cat({y, all[2]}).prod(0).sum();
      },
      [](auto& y, auto& all) { return (zeros({4}).copy_(all[3]) * y).sum(); },
      [](auto& y, auto& all) {
        return (y + all[0].new_ones({2, 4})).mm(all[3].diag()).square().sum();
      },
      [](auto& y, auto& all) { return layer_norm(y, {4}, all[1], all[3]).sin().sum(); }};
  return losses;
}

RANKS_TEST(Fsdp, ParametersMayMeetEachRanksBatchOutsideTheModule, 3) {
  const nn::Sequential model = mlp(2, 4);
  const auto fsdp = dist::fully_shard(model, row());
  for (size_t i = 0; i < losses_with_parameters().size(); ++i) {
    SCOPED_TRACE(i);
    expect_one_devices_gradients(fsdp, model, losses_with_parameters()[i]);
  }
  expect_one_devices_gradients(model, model, losses_with_parameters()[0]);
  EXPECT_FALSE(dist::is_distributed(fsdp(ones({1, 4})).sum() + model->parameters()[0].sum()));
}

RANKS_TEST(Fsdp, SoMayTensorParallelOnesAndTheirClones, 4) {
  const dist::DeviceMesh mesh({2, 2}, {"dp", "tp"});
  const nn::Sequential model = mlp(2, 4);
  dist::parallelize_module(model, mesh["tp"],
                           {{"0", dist::ColwiseParallel()}, {"2", dist::RowwiseParallel()}});
  const auto fsdp = dist::fully_shard(model, mesh["dp"]);
  for (size_t i = 0; i < (on_gpu() ? 1 : losses_with_parameters().size()); ++i) {
    SCOPED_TRACE(i);
    expect_one_devices_gradients(fsdp, model, losses_with_parameters()[i], 2);
  }
  const nn::Sequential twin(std::dynamic_pointer_cast<nn::SequentialImpl>(model->clone()));
  expect_one_devices_gradients(dist::fully_shard(twin, mesh["dp"]), twin,
                               losses_with_parameters()[3], 2);
}

struct Nest : nn::Module {
  Nest(const nn::Sequential& all, const dist::DeviceMesh& mesh)
      : inner(dist::fully_shard(all->ptr<nn::LinearImpl>(0), mesh)),
        outer(all->ptr<nn::LinearImpl>(2)) {
    register_module("all", all);
  }
  Tensor forward(const std::tuple<Tensor, int>& x) {
    return outer(inner(std::get<0>(x)).tanh()).tanh();
  }

  dist::FullyShardedDataParallel<nn::LinearImpl> inner;
  nn::Linear outer;
};

RANKS_TEST(Fsdp, MayBeNested, 2) {
  const nn::Sequential model = mlp(2, 4);
  const auto fsdp = dist::fully_shard(std::make_shared<Nest>(model, row()), row());
  expect_one_devices_gradients([&](const Tensor& x) { return fsdp(std::tuple(x, 0)); }, model,
                               losses_with_parameters()[3]);
}

RANKS_TEST(Fsdp, MayShardAModuleAgainWhileAnOldGraphLives, 2) {
  const nn::Sequential model = mlp(2, 4);
  const Tensor old = dist::fully_shard(model, row())(ones({1, 4}));
  expect_one_devices_gradients(dist::fully_shard(model, row()), model, losses_with_parameters()[3]);
}

RANKS_TEST(Fsdp, ConvertsTheTensorsInATuple, 2) {
  const auto fsdp =
      dist::fully_shard(nn::LSTMCell(2, 3), row(), FullyShardOptions().param_dtype(kBFloat16));
  const auto [hidden, cell] = fsdp(ones({1, 2}), std::tuple(ones({1, 3}), ones({1, 3})));
  EXPECT_EQ(cell.dtype(), kBFloat16);
}

template <typename Optimizer, typename Options>
void expect_no_collective_in_step(const Options& options) {
  const nn::Sequential model = mlp(1, 4);
  const auto fsdp = dist::fully_shard(model, row());
  Optimizer optimizer(model->parameters(), options);
  for (int step = 0; step < 2; ++step) {
    fsdp(ones({1, 4})).sum().backward();
    const Since since;
    optimizer.step();
    EXPECT_EQ(since(&Stats::collectives), 0);
  }
}

RANKS_TEST(Fsdp, OptimizersGatherNothing, 2) {
  expect_no_collective_in_step<optim::SGD>(optim::SGDOptions(0.1).momentum(0.9).weight_decay(0.1));
  expect_no_collective_in_step<optim::Adam>(optim::AdamOptions().amsgrad(true).weight_decay(0.1));
  expect_no_collective_in_step<optim::RMSprop>(
      optim::RMSpropOptions().centered(true).momentum(0.5));
  expect_no_collective_in_step<optim::Adagrad>(optim::AdagradOptions());
}

RANKS_TEST(Fsdp, LoadsAndSavesOrdinaryFiles, 2) {
  const nn::Sequential plain = mlp(1, 3), sharded = mlp(1, 3);
  const auto fsdp = dist::fully_shard(sharded, row());
  plain->parameters()[0].detach().fill_(2);
  std::stringstream there, back;
  save(plain, there);
  load(sharded, there);
  EXPECT_THAT(dist::placements(sharded->parameters()[0]), ElementsAre(Shard(0)));
  sharded->parameters()[0].detach().add_(1);
  save(sharded, back);
  load(plain, back);
  EXPECT_EQ(values(plain->parameters()[0]), Values(9, 3));
}

int64_t peak_of(bool shards) {
  const JobOutcome job = run_ranks({.ranks = 4, .environment = {{"TARRY_OVERLAP_MIB", "8"}}}, [&] {
    const nn::Sequential model = mlp(16, 512);
    std::function<Tensor(const Tensor&)> forward;
    if (const dist::DeviceMesh mesh = row(); shards) {
      forward = dist::fully_shard(model, mesh, one_by_one());
    } else {
      forward = dist::DistributedDataParallel(model);
    }
    optim::AdamW optimizer(model->parameters());
    for (int step = 0; step < 3; ++step) {
      optimizer.zero_grad();
      forward(ones({8, 512})).sum().backward();
      optimizer.step();
    }
    synchronize();
    std::cout << "peak " << stats().peak_bytes << '\n';
  });
  EXPECT_THAT(job.statuses, testing::Each(0)) << job.output;
  return std::stoll(job.outputs[0].substr(job.outputs[0].find("peak ") + 5));
}

TEST(Fsdp, TakesAtMostHalfOfDdpsMemoryOnFourRanks) {
  SKIP_HUGE_TEST_ON_GPU();
  const int64_t sharded = peak_of(true);
  EXPECT_GT(sharded, 16 << 20);
  EXPECT_LE(2 * sharded, peak_of(false));
}

TEST(Fsdp, ANewModelIsNeverWhole) {
  SKIP_HUGE_TEST_ON_GPU();
  expect_ranks_pass({.ranks = 4, .environment = {{"TARRY_OVERLAP_MIB", "4"}}}, [] {
    const dist::DeviceMesh mesh = row();
    const auto fsdp = dist::fully_shard(mlp(32, 512), mesh);
    synchronize();
    EXPECT_LE(stats().peak_bytes, (32 << 20) / 2);
  });
}

}  // namespace
}  // namespace tarry::test
