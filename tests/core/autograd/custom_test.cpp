// What the library's own code builds on: custom gradients, callbacks, and what a graph holds.
#include "tests/core/ops/expect.h"

#include "core/autograd/custom.h"
#include "core/record/call.h"
#include "core/tensor/impl.h"

namespace tarry::test {
namespace {

TEST(CustomBackward, GetsZerosForUnusedOutputsAndTheForwardCall) {
  const Tensor x = variable({1, 2});
  const std::vector<Tensor> outputs = {ones({2}), ones({1}, kFloat64), ones({1}, kInt64)};
  std::string name;
  {
    const core::CallScope call({"mine", nullptr});
    core::attach_backward({x, ones({1})}, outputs, [&](TensorList gradients) {
      name = core::call_name();
      EXPECT_TENSOR(gradients[1], "f64[1] 0");
      return std::vector{gradients[0] * 7, Tensor()};
    });
  }
  EXPECT_FALSE(outputs[2].requires_grad());
  outputs[0].sum().backward();
  EXPECT_TENSOR(x.grad(), "f32[2] 7 7");
  EXPECT_EQ(name, "mine");
}

TEST(Callbacks, RunOnceEveryGradientIsAccumulated) {
  const Tensor early = variable({1});
  const Tensor late = variable({1});
  int calls = 0;
  early.register_hook([&](const Tensor&) {
    EXPECT_EQ(core::current_call.name, nullptr);
    core::queue_callback([&] {
      EXPECT_TENSOR(late.grad(), "f32[1] 2");
      core::queue_callback([&] { ++calls; });
    });
  });
  (late * 2 + early).backward();
  EXPECT_EQ(calls, 1);
  EXPECT_ERROR(core::queue_callback([] {}), "no backward pass is under way");
}

TEST(Callbacks, OfAFailedPassAreDropped) {
  const Tensor x = variable({1});
  std::vector<uint64_t> passes;
  int calls = 0;
  x.register_hook([&](const Tensor&) {
    passes.push_back(core::current_backward_pass());
    core::queue_callback([&] { ++calls; });
    if (passes.size() == 1) throw Error("the first pass fails");
  });
  EXPECT_ERROR(x.backward(), "the first pass fails");
  EXPECT_EQ(core::current_backward_pass(), 0U);
  x.backward();
  EXPECT_EQ(calls, 1);
  EXPECT_NE(passes.at(0), passes.at(1));
}

TEST(SavedTensors, AreOnlyThoseNeededAndGoAsBackwardPassesThem) {
  const auto watch = [](const Tensor& tensor) {
    return std::weak_ptr(core::array_of(tensor).storage);
  };
  const Tensor x = variable({1});
  Tensor scaled = x * 2;
  Tensor shifted = scaled + 1;
  const Tensor loss = shifted.sin();
  const auto unneeded = watch(scaled);
  const auto needed = watch(shifted);
  bool was_released = false;
  scaled.register_hook([&](const Tensor&) { was_released = needed.expired(); });
  scaled.reset();
  shifted.reset();
  EXPECT_TRUE(unneeded.expired());
  EXPECT_FALSE(needed.expired());
  loss.backward();
  EXPECT_TRUE(was_released);
}

}  // namespace
}  // namespace tarry::test
