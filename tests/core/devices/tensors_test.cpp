// Making tensors on a device, moving them, and mixing devices in one op.
#include <sstream>
#include <thread>

#include "tests/core/devices/expect.h"

namespace tarry {
namespace {

using testing::HasSubstr;
using Moves = TwoDevices;
using Factories = TwoDevices;
using Mixing = TwoDevices;

TEST(Options, TellAGivenDeviceFromNone) {
  EXPECT_FALSE(dtype(kInt32).has_device());
  EXPECT_EQ(TensorOptions().device(), kCPU);
  EXPECT_EQ(TensorOptions(kCPU).requires_grad(true).device_opt(), Device(kCPU));
  EXPECT_EQ(dtype(kInt32).device(kCUDA, 1).device(), Device("cuda:1"));
  EXPECT_FALSE(device(kCUDA).device(std::nullopt).has_device());
}

TEST(DefaultDevice, IsTheOneUnderTestOnEveryThread) {
  EXPECT_EQ(get_default_device().type(), test::device_under_test().type());
  std::thread([] { EXPECT_EQ(ones({2}).device(), get_default_device()); }).join();
}

TEST(NoGpu, IsAnErrorThatNamesWhatIsMissing) {
  if (test::on_gpu()) GTEST_SKIP() << "the run on the CPU covers it";
  test::expect_ranks_pass({.ranks = 1, .environment = {{"CUDA_VISIBLE_DEVICES", ""}}}, [] {
    const auto names_it = testing::ThrowsMessage<Error>(testing::ContainsRegex(
        "^.cuda. .*(built without CUDA|needs the libraries|no NVIDIA driver|finds no GPU)"));
    EXPECT_FALSE(cuda::is_available());
    EXPECT_EQ(cuda::device_count(), 0);
    const Tensor x = of({1, 2}) + 1;
    const nn::Linear layer(2, 2);
    EXPECT_THAT([] { ones({2}, kCUDA); }, names_it);
    EXPECT_THAT([&] { x.cuda(); }, names_it);
    EXPECT_THAT([&] { layer->to(kCUDA); }, names_it);
    EXPECT_THAT([] { cuda::synchronize(); }, names_it);
    set_default_device(kCUDA);
    EXPECT_THAT([] { rand({2}); }, names_it);
    EXPECT_THAT(get_default_device, names_it);
    EXPECT_THAT(x.cumsum(0), Holds(kCPU, Values({2, 5})));
  });
}

TEST_F(Moves, GoThereAndBackInEveryDtype) {
  for (const ScalarType dtype : kAllScalarTypes) {
    const Tensor x = tensor({1, 0, 1}, dtype);
    const Tensor there = x.cuda();
    EXPECT_EQ(there.dtype(), dtype);
    EXPECT_THAT(there, Holds(kCUDA, Values({1, 0, 1})));
    EXPECT_THAT(there.cpu(), Holds(kCPU, Values({1, 0, 1})));
  }
  EXPECT_EQ(zeros({0, 2}).cuda().cpu().sizes(), IntArrayRef({0, 2}));
  EXPECT_EQ(tensor(INT64_MAX - 1).cuda().cpu().item<int64_t>(), INT64_MAX - 1);
  EXPECT_EQ(tensor(0.1, kFloat64).cuda().cpu().item<double>(), 0.1);
}

TEST_F(Moves, ConvertOnTheWayAndCopyOnlyIfNeeded) {
  const Tensor x = of({1.5, 257});
  const Tensor wide = x.to(kCUDA, kFloat64);
  EXPECT_EQ(wide.dtype(), kFloat64);
  EXPECT_THAT(x.to(kCUDA, kBFloat16), Holds(kCUDA, Values({1.5, 256})));
  EXPECT_THAT(wide.to(tensor({0})), Holds(kCPU, Values({1, 257})));
  EXPECT_THAT(wide.to(dtype(kFloat32)), Holds(kCUDA, Values({1.5, 257})));
  EXPECT_EQ(x.type_as(wide).device(), wide.device());
  EXPECT_TRUE(wide.cuda().is_same(wide));
  EXPECT_TRUE(wide.to(wide.device()).is_same(wide));
  EXPECT_FALSE(wide.to(kCUDA, false, /*copy=*/true).is_alias_of(wide));
}

TEST_F(Moves, KeepMemoryOrderAndShareNothing) {
  const Tensor x = arange(6, kFloat32).view({2, 3});
  const Tensor turned = x.t().cuda();
  const Tensor column = x.select(1, 1).cuda();
  x.zero_();
  EXPECT_EQ(turned.strides(), IntArrayRef({1, 3}));
  EXPECT_EQ(turned.cpu().strides(), IntArrayRef({1, 3}));
  EXPECT_THAT(turned.cpu(), Holds(kCPU, Values({0, 3, 1, 4, 2, 5})));
  EXPECT_THAT(column.expand({2, 2}).cpu(), Holds(kCPU, Values({1, 4, 1, 4})));
}

TEST_F(Moves, CopyIntoAViewOnTheOtherDevice) {
  const Tensor grid = zeros({2, 2}, kCUDA);
  grid.select(1, 0).copy_(tensor({7}));
  grid[1][1].fill_(tensor(9));
  EXPECT_THAT(grid, Holds(kCUDA, Values({7, 0, 7, 9})));
  double memory[2] = {};
  from_blob(memory, {2}, kFloat64).copy_(grid[1]);
  EXPECT_THAT(memory, testing::ElementsAre(7, 9));
}

TEST_F(Moves, SendTheGradientBack) {
  const Tensor x = of({1, 2}).requires_grad_();
  const Tensor w = of({3, 4}).cuda().requires_grad_();
  const Tensor gain = tensor(2.0).requires_grad_();
  const Tensor out = zeros({2});
  out.copy_(x.to(kCUDA, kFloat64) * w * gain);
  out.sum().backward();
  EXPECT_THAT(x.grad(), Holds(kCPU, Values({6, 8})));
  EXPECT_THAT(w.grad(), Holds(kCUDA, Values({2, 4})));
  EXPECT_THAT(gain.grad(), Holds(kCPU, Values({11})));

  const Tensor slope = autograd::grad({x.cuda().pow(3).sum()}, {x}, {}, true, true)[0];
  EXPECT_THAT(autograd::grad({slope.sum()}, {x})[0], Holds(kCPU, Values({6, 12})));
}

TEST_F(Moves, NameTheOneGpuOfTheProcess) {
  const Tensor x = of({1, 2}).cuda();
  EXPECT_TRUE(cuda::is_available());
  EXPECT_EQ(x.device(), Device("cuda:0"));
  EXPECT_EQ((std::ostringstream() << x).str(), " 1\n 2\n[ CUDAFloatType{2} ]");
  EXPECT_THAT([&] { x.to(Device(kCUDA, 1)); }, throws("[to] cannot use cuda:1"));
  EXPECT_THAT([] { cuda::synchronize(1); }, throws("this one has cuda:0"));
  EXPECT_THAT([] { cuda::synchronize(256); }, throws("256 is not the index of a GPU"));
  const Tensor y = x + 1;
  const int64_t kernels = stats().kernels;
  cuda::synchronize();
  EXPECT_GT(stats().kernels, kernels);
}

TEST_F(Factories, FollowTheirModelUnlessTold) {
  const Tensor model = tensor({1, 2}, device(kCUDA).dtype(kInt32));
  EXPECT_THAT(ones_like(model), Holds(kCUDA, Values({1, 1})));
  EXPECT_THAT(ones_like(model, kCPU), Holds(kCPU, Values({1, 1})));
  EXPECT_THAT(model.new_full({1}, 2.5), Holds(kCUDA, Values({2})));
  EXPECT_THAT(model.new_full({1}, 2.5, kFloat32), Holds(kCUDA, Values({2.5})));
  EXPECT_THAT(model.new_zeros({1}, kCPU), Holds(kCPU, Values({0})));
  EXPECT_TRUE(rand_like(model, kFloat32).is_cuda());
}

TEST_F(Factories, DrawTheSameUniformNumbersOnBothDevices) {
  manual_seed(5);
  const Tensor expected = rand({9});
  manual_seed(5);
  EXPECT_THAT(rand({9}, kCUDA), Holds(kCUDA, values(expected)));
}

TEST_F(Factories, TakeTheDefaultDeviceOnlyFromTheUser) {
  const Tensor x = ones({2, 2}, requires_grad());
  const test::DefaultDevice gpu(kCUDA);
  float memory = 0;
  for (const Tensor& made :
       {tensor({1}), scalar_tensor(1), empty({1}), zeros({1}), ones({1}), full({1}, 1), arange(1),
        linspace(0, 1, 2), eye(1), rand({1}), randn({1}), randint(2, {1}), nn::Linear(1, 1)->bias,
        nn::Embedding(1, 1)->weight, nn::LayerNorm(nn::LayerNormOptions({1}))->weight}) {
    EXPECT_TRUE(made.is_cuda());
  }
  for (const Tensor& made : {ones({1}, kCPU), zeros_like(x), x.new_ones({1}), x.tril(),
                             dropout(x, 0.5, true), from_blob(&memory, {1})}) {
    EXPECT_TRUE(made.is_cpu());
  }
  x.register_hook([](const Tensor&) { EXPECT_TRUE(ones({1}).is_cuda()); });
  x[0].cumsum(0).sum().backward();
  EXPECT_THAT(x.grad(), Holds(kCPU, Values({2, 1, 0, 0})));
}

// A 0-dim temporary that was left on the CPU would still give the right value, by way of a read.
TEST_F(Factories, WithinOpsNeedNoTripThroughTheHost) {
  const Tensor x = ones({2, 2}, device(kCUDA).requires_grad(true));
  const Tensor index = zeros_like(x, kInt64);
  const Tensor number = x.sum();
  const Stats before = stats();
  const Tensor loss = addmm(x, x, x, 2, 3).sum() + x.scatter(0, index, 5).sum() +
                      number.lerp(number, 0.3) + dropout(number, 0.5, true) +
                      number.detach().clone().uniform_().normal_().bernoulli_().bernoulli() +
                      layer_norm(x, {2}).sum() + x[0][0];
  loss.backward();
  EXPECT_EQ(stats().flushes, before.flushes);
  EXPECT_EQ(stats().host_blocks, before.host_blocks);
}

TEST_F(Mixing, ANumberOnTheCpuMayJoinAPointwiseOp) {
  const Tensor x = of({1, 4}).cuda();
  const Tensor two = tensor(2.0, kFloat64);
  EXPECT_THAT(two * x, Holds(kCUDA, Values({2, 8})));
  EXPECT_EQ((two * x).dtype(), kFloat32);
  EXPECT_THAT(x[1] - two, Holds(kCUDA, Values({2})));
  EXPECT_THAT(x.clone().add_(two, 3), Holds(kCUDA, Values({7, 10})));
  EXPECT_THAT(x.clamp(two), Holds(kCUDA, Values({2, 4})));
  EXPECT_THAT(where(tensor(false), x, two), Holds(kCUDA, Values({2, 2})));
  EXPECT_THAT(x.masked_fill(x > two, two), Holds(kCUDA, Values({1, 2})));
}

TEST_F(Mixing, AnyOtherMixNamesBothDevices) {
  const Tensor cpu = ones({2, 2});
  const Tensor gpu = ones({2, 2}, device(kCUDA).requires_grad(true));
  const Tensor index = zeros({2, 2}, kInt64);
  const auto refuses =
      testing::ThrowsMessage<Error>(testing::AllOf(HasSubstr("on cpu"), HasSubstr("on cuda:0")));
  EXPECT_THAT([&] { cpu + gpu; }, throws("[add] f32[2, 2] is on cpu and f32[2, 2] on cuda:0"));
  EXPECT_THAT([&] { ones({1}) * gpu; }, refuses);
  EXPECT_THAT([&] { cpu* gpu.sum(); }, refuses);
  EXPECT_THAT([&] { ones({}).add_(gpu.sum()); }, refuses);
  EXPECT_THAT([&] { cpu.mm(gpu); }, refuses);
  EXPECT_THAT([&] { addmm(ones({}), gpu, gpu, 2); }, refuses);
  EXPECT_THAT([&] { cat({gpu, zeros({0})}); }, refuses);
  EXPECT_THAT([&] { gpu.gather(0, index); }, refuses);
  EXPECT_THAT([&] { gpu.scatter(0, index, 1); }, refuses);
  EXPECT_THAT([&] { layer_norm(gpu, {2}, cpu[0]); }, refuses);
  EXPECT_THAT([&] { cross_entropy_loss(gpu, index[0]); }, refuses);
  EXPECT_THAT([&] { gpu.equal(ones({3})); }, refuses);
  EXPECT_THAT([&] { (gpu * 2).backward(cpu); }, refuses);
  gpu.register_hook([](const Tensor& gradient) { return gradient.cpu(); });
  EXPECT_THAT([&] { gpu.sum().backward(); }, refuses);
  EXPECT_THAT(gpu + 1, Holds(kCUDA, Values(4, 2)));
}

TEST_F(Mixing, OnlyTheCpuHasAddresses) {
  float memory = 0;
  const Tensor x = ones({1}, kCUDA);
  EXPECT_THAT([&] { x.data_ptr<float>(); }, throws("of a tensor on cuda:0; call cpu() first"));
  EXPECT_THAT([&] { from_blob(&memory, {1}, kCUDA); }, throws("takes only the CPU's memory"));
}

}  // namespace
}  // namespace tarry
