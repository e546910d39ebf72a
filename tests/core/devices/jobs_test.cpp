// Models and jobs that use both devices.
#include "tests/core/devices/expect.h"

namespace tarry {
namespace {

using testing::DoubleNear;
using testing::Pointwise;
using Modules = TwoDevices;
using Jobs = TwoDevices;

struct TiedImpl : nn::Module {
  nn::Linear layer = register_module("layer", nn::Linear(2, 2));
  Tensor tied = register_parameter("tied", layer->weight);
  Tensor shift = register_buffer("shift", of({1, 2}));
  Tensor count = register_buffer("count", tensor({7}));

  Tensor loss() { return (layer(shift).matmul(tied) - shift).square().sum(); }
};
TARRY_MODULE(Tied);

TEST_F(Modules, MoveParametersGradientsAndBuffersInPlace) {
  const Tied model;
  model->loss().backward();
  const Tensor weight = model->layer->weight;
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it is the handle that must follow.
  const Tensor gradient = weight.grad();
  const Values weights = values(weight), gradients = values(gradient);

  model->to(kCUDA, kFloat64);
  EXPECT_THAT(weight, Holds(kCUDA, weights));
  EXPECT_THAT(gradient, Holds(kCUDA, gradients));
  EXPECT_THAT(model->count, Holds(kCUDA, Values({7})));
  EXPECT_TRUE(weight.is_same(model->tied) && weight.is_leaf() && weight.requires_grad());
  EXPECT_EQ(gradient.dtype(), kFloat64);
  EXPECT_EQ(model->count.dtype(), kInt64);

  model->to(kFloat32);
  EXPECT_THAT(weight, Holds(kCUDA, weights));
  model->to(kCPU);
  EXPECT_THAT(weight.grad(), Holds(kCPU, gradients));
  EXPECT_THAT([&] { model->to(kCUDA, kInt32); }, throws("i32 is not a floating-point dtype"));
}

// The weights after a step on each of `devices`, with an optimizer that is made before any move.
template <typename Optimizer, typename Options>
Values trained(const Options& options, const std::vector<DeviceType>& devices) {
  manual_seed(0);
  const Tied model;
  Optimizer optimizer(model->parameters(), options);
  for (const DeviceType device : devices) {
    model->to(device);
    optimizer.zero_grad();
    model->loss().backward();
    nn::utils::clip_grad_norm_(model->parameters(), 1);
    optimizer.step();
  }
  return values(model->tied);
}

TEST_F(Modules, TrainAlikeWhereverTheyMoveBetweenSteps) {
  const std::vector<DeviceType> staying(4, kCPU), moving = {kCUDA, kCUDA, kCPU, kCUDA};
  const auto adam = optim::AdamWOptions(0.1).amsgrad(true);
  const auto sgd = optim::SGDOptions(0.1).momentum(0.9);
  EXPECT_THAT(trained<optim::AdamW>(adam, moving),
              Pointwise(DoubleNear(1e-5), trained<optim::AdamW>(adam, staying)));
  EXPECT_THAT(trained<optim::SGD>(sgd, moving),
              Pointwise(DoubleNear(1e-5), trained<optim::SGD>(sgd, staying)));
}

TEST_F(Modules, ClipGradientsThatLieOnBothDevices) {
  const Tensor a = zeros({1}), b = zeros({1}, kCUDA);
  for (const std::vector<Tensor>& parameters : {std::vector{a, b}, std::vector{b, a}}) {
    a.mutable_grad() = of({3});
    b.mutable_grad() = of({4}).cuda();
    EXPECT_EQ(nn::utils::clip_grad_norm_(parameters, 1), 5);
    EXPECT_NEAR(a.grad().item<double>(), 0.6, 1e-6);
    EXPECT_NEAR(b.grad().item<double>(), 0.8, 1e-6);
  }
}

TEST_F(Jobs, InterleaveTheDevicesCollectivesWhileOneRankReads) {
  test::expect_ranks_pass({.ranks = 2}, [] {
    const int rank = join();
    for (int reader = 0; reader < 2; ++reader) {
      std::vector<Tensor> sums;
      for (const DeviceType device : {kCUDA, kCPU, kCPU, kCUDA, kCUDA, kCPU}) {
        sums.push_back(dist::all_reduce(full({2}, 10.0 * sums.size() + rank, device)));
        EXPECT_EQ(sums.back().device().type(), device);
        if (rank == reader && sums.size() % 2 == 0) values(sums.back());
      }
      const Tensor crossed = dist::all_reduce(dist::all_reduce(sums[0].cpu()).cuda());
      EXPECT_THAT(crossed, Holds(kCUDA, Values(2, 4)));
      for (size_t i = 0; i < sums.size(); ++i) EXPECT_EQ(values(sums[i]), Values(2, 20.0 * i + 1));
    }
  });
}

TEST_F(Jobs, GiveEachRankTheGpuOfItsNumber) {
  test::expect_ranks_pass({.ranks = 2}, [] {
    EXPECT_EQ(ones({}, kCUDA).device().index(), test::rank() % cuda::device_count());
  });
}

TEST_F(Jobs, NameTheDevicesOfRanksThatDisagree) {
  test::expect_ranks_pass({.ranks = 2}, [] {
    const Tensor x = ones({2}, join() == 0 ? kCPU : kCUDA);
    EXPECT_THAT([&] { values(dist::all_reduce(x)); },
                testing::ThrowsMessage<Error>(
                    testing::ContainsRegex("disagree about collective 0.*rank 0 called "
                                           "all_reduce.f32.2., sum. at .*rank 1 .* on cuda")));
  });
}

TEST_F(Jobs, RefuseAnOutputOnTheOtherDeviceBeforeIssuingAnything) {
  test::expect_ranks_pass({.ranks = 1}, [] {
    join();
    const Tensor cpu = ones({2}), gpu = ones({2}, kCUDA);
    const auto refuses = throws("must be on one device");
    EXPECT_THAT([&] { dist::all_gather_(cpu, gpu); }, refuses);
    EXPECT_THAT([&] { dist::gather_(cpu, gpu, 0); }, refuses);
    EXPECT_THAT([&] { dist::reduce_scatter_(gpu, cpu); }, refuses);
    EXPECT_THAT([&] { dist::scatter_(gpu, cpu, 0); }, refuses);
    EXPECT_THAT([&] { dist::all_to_all_(gpu, cpu); }, refuses);
    EXPECT_EQ(stats().collectives, 0);
  });
}

}  // namespace
}  // namespace tarry
