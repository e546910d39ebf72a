// Exact bits that only the CPU's kernels are held to. ../ops has the tests for every device.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tarry/tarry.h>

#include <cstring>

#include "backend/cpu/cpu_device.h"
#include "backend/cpu/kernels/philox.h"
#include "tests/backend/ops/harness/machine.h"

namespace tarry::backend::cpu {
namespace {

using testing::ElementsAre;

// Each of these nodes is large enough to be split.
TEST(CpuThreads, DoNotChangeAnyResult) {
  Machine machine = with_random_inputs(R"(
      input %0: i64[1000]
      %1: f32[1000, 601] = normal $0, $0
      %2 = mul %1, %1{[1000, 601] [1, 1000]}
      %3 = sum %2 dims=[0, 1]
      %4 = sum %2 dims=[0]
      %5 = max %2 dims=[1]
      %6 = argmax %2 dim=0
      %7 = cumsum %2 dim=1
      %8 = softmax %2
      %9 = take %2, %0{[1000, 601] [1, 0]} dim=0
      %10: f32[1000, 601] = update %9{[601, 500] [1, 601]}, %1{[601, 500] [500, 1]}
      %11, %12, %13 = layer_norm %2, %4, %4, $1
      %14, %15, %16 = layer_norm_backward %2, %4, %12, %13, %1
      %17, %18 = cross_entropy %2, %0, $0
      %19 = cross_entropy_backward %2, %0, $0, %18, %17
      %20 = matmul %1{[32, 300] [601, 1]}, %2{[300, 700] [1, 601]}, %5{[32, 700] [0, 1]}
      %21 = matmul %1{[2, 130, 70] [1, 1, 601]}, %2{[2, 70, 150] [0, 601, 1]}
      %22, %23 = attention %1{[2, 90, 3, 32] [9000, 96, 32, 1]}, %2{[2, 90, 3, 32] [9000, 96, 32, 1]}, %8{[2, 90, 3, 32] [9000, 96, 32, 1]}, $1 causal=1
      %24, %25, %26 = attention_backward %22, %22, %22, $1, %22, %23, %22 causal=1
      output %26)",
                                       {3, 0.01});
  machine.run(*make_device(1));
  std::vector<std::vector<std::byte>> alone;
  for (ir::ValueId value = 0; value <= 26; ++value) alone.push_back(machine.bytes(value));
  for (const int threads : {2, 3, 8}) {
    machine.run(*make_device(threads));
    for (ir::ValueId value = 0; value <= 26; ++value) {
      EXPECT_EQ(std::memcmp(machine.bytes(value).data(), alone[value].data(), alone[value].size()),
                0)
          << "%" << value << " on " << threads << " threads";
    }
  }
}

TEST(CpuLanes, DoNotChangeEachOthersSinesAndCosines) {
  for (const ScalarType dtype : {kFloat32, kFloat64}) {
    const Tensor angles = arange(20'000, dtype) * 7e-4;
    for (const double neighbour : {15.0, 125.0, 1e14, 1e30}) {
      const Tensor mixed = stack({angles, full_like(angles, neighbour)}, 1);
      EXPECT_TRUE(equal(mixed.sin().select(1, 0), angles.sin())) << neighbour;
      EXPECT_TRUE(equal(mixed.cos().select(1, 0), angles.cos())) << neighbour;
    }
  }
}

// The vectors that Random123, the authors' implementation, ships in kat_vectors.
TEST(Philox, GivesThePublishedAnswers) {
  const auto words = [](PhiloxWords counter, uint64_t key) {
    const auto [w0, w1, w2, w3] = philox(counter, key);
    return std::vector{w0, w1, w2, w3};
  };
  EXPECT_THAT(words({0, 0, 0, 0}, 0), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(words({~0U, ~0U, ~0U, ~0U}, ~uint64_t{0}),
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
  EXPECT_THAT(words({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0'a4093822),
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

}  // namespace
}  // namespace tarry::backend::cpu
