// Users' kernels on the GPU's compute stream.
#include "tests/backend/gpu_runtime/emulated.h"

namespace tarry {
namespace {

OpDefinition like_its_operand(const std::string& name) {
  return OpDefinition(name + "(Tensor x) -> Tensor").shape([](const ShapeCall& call) {
    return call.inputs;
  });
}

void swap_halves(const KernelCall& call) {
  const int64_t half = call.inputs[0].numel() / 2;
  for (const int64_t from : {int64_t{0}, half}) {
    cudaMemcpyAsync(call.outputs[0].data<float>() + (half - from),
                    call.inputs[0].data<float>() + from, half * sizeof(float),
                    cudaMemcpyDeviceToDevice, static_cast<cudaStream_t>(call.stream));
  }
}

RANKS_TEST(UserOps, RunInOrderWithOtherKernelsOnDenseOperands, 1) {
  const CustomOp swap = register_op(like_its_operand("swap").cuda(swap_halves));
  const Tensor x = on_gpu({1, 2, 3, 4}).view({2, 2}) * 10;
  EXPECT_EQ(values(swap(x.t()) + 1), Values({21, 41, 11, 31}));
  EXPECT_THAT([&] { swap(x.cpu()); }, throws("swap"));
}

RANKS_TEST(UserOps, WhatAKernelThrowsIsThrownByTheRead, 1) {
  const CustomOp broken = register_op(like_its_operand("broken").cuda(
      [](const KernelCall&) { throw std::runtime_error("out of luck"); }));
  const Tensor result = broken(on_gpu({1})) + 1;
  EXPECT_THAT([&] { values(result); }, throws("out of luck"));
  EXPECT_EQ(values(on_gpu({1}) + 1), Values({2}));
}

}  // namespace
}  // namespace tarry
