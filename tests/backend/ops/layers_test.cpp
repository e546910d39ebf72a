// Products and row-wise ops, in the layouts and at the sizes that the single cases do not reach.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "ir/text.h"
#include "tests/backend/ops/harness/machine.h"

namespace tarry::backend {
namespace {

using testing::Each;

// Whole numbers keep every sum exact, whichever routine a layout leads to.
TEST(Matmul, ReadsBatchesThroughAnyView) {
  const std::string_view strides[][3] = {
      {"60, 20, 5, 1", "0, 0, 8, 1", "0, 0, 0, 1"},       // A Linear.
      {"60, 20, 5, 1", "0, 0, 1, 5", "96, 32, 8, 1"},     // One with a residual.
      {"60, 20, 5, 1", "0, 0, 8, 1", "24, 8, 0, 1"},      // A bias for each batch.
      {"0, 0, 5, 1", "120, 40, 8, 1", "0, 0, 8, 1"},      // Shared on the left.
      {"60, 5, 15, 1", "120, 8, 24, 1", "96, 8, 24, 1"},  // Heads between rows and features.
      {"20, 0, 5, 1", "0, 40, 8, 1", "0, 0, 1, 0"},       // Each broadcast another way.
      {"0, 0, 10, 2", "3, 1, 1, 1", "120, 40, 10, 1"},    // Spaced, overlapping and padded.
  };
  for (const auto& [a, b, addend] : strides) {
    const std::string text = fmt::format(R"(
        input %0: f32[300]
        %1 = floor %0
        %2 = matmul %1{{[2, 3, 4, 5] [{0}]}}, %1{{[2, 3, 5, 8] [{1}]}}, %1{{[2, 3, 4, 8] [{2}]}}
        %3 = copy %1{{[2, 3, 5, 8] [{1}]}}
        %4 = mul %1{{[2, 3, 4, 5, 8] [{0}, 0]}}, %3{{[2, 3, 4, 5, 8] [120, 40, 0, 8, 1]}}
        %5 = sum %4 dims=[3]
        %6 = add %5, %1{{[2, 3, 4, 8] [{2}]}}
        output %2, %6)",
                                         a, b, addend);
    SCOPED_TRACE(text);
    Machine machine = with_random_inputs(text);
    on_every_device([&](Device& device) {
      machine.run(device);
      EXPECT_EQ(machine.get(2), machine.get(6));
    });
  }
}

// The same elements, first where a value starts and then one element further on.
TEST(Layers, GiveTheSameBitsAtAnyAlignment) {
  for (const char* dtype : {"f32", "bf16"}) {
    const std::string text = fmt::format(R"(
        input %0: {0}[1281]
        %1 = copy %0{{[2, 640] [640, 1] + $0}}
        %2 = softmax %1
        %3 = softmax %0{{[2, 640] [640, 1] + $0}}
        %4, %5, %6 = layer_norm %1, %1{{[640] [1]}}, %1{{[640] [1]}}, $1
        %7, %8, %9 = layer_norm %0{{[2, 640] [640, 1] + $0}}, %0{{[640] [1] + $0}}, %0{{[640] [1] + $0}}, $1
        %10, %11 = attention %1{1}}}, %1{1}}}, %1{1}}}, $1 causal=1
        %12, %13 = attention %0{1} + $0}}, %0{1} + $0}}, %0{1} + $0}}, $1 causal=1
        output %2)",
                                         dtype, "{[1, 20, 2, 32] [1280, 64, 32, 1]");
    Machine machine = with_random_inputs(text, {1, 0.01});
    on_every_device([&](Device& device) {
      machine.run(device);
      for (const auto& [aligned, shifted] :
           {std::pair{2, 3}, {4, 7}, {5, 8}, {6, 9}, {10, 12}, {11, 13}}) {
        EXPECT_EQ(machine.bytes(aligned), machine.bytes(shifted)) << dtype << " %" << aligned;
      }
    });
  }
}

// More rows than a GPU takes at once, both short and long. They are all the same row.
TEST(LayerNorm, SumsTheGradientsOfItsParametersOverManyRows) {
  for (const auto& [rows, length] : {std::pair{2100, 6}, {130, 4100}}) {
    Machine machine = with_random_inputs(fmt::format(R"(
        input %0: f64[{1}]
        input %1: f64[{1}]
        input %2: f64[]
        %3, %4, %5 = layer_norm_backward %0, %1, %2, %2, %1
        %6, %7, %8 = layer_norm_backward %0{{[{0}, {1}] [0, 1]}}, %1, %2{{[{0}] [0]}}, %2{{[{0}] [0]}}, %1{{[{0}, {1}] [0, 1]}}
        output %6, %7, %8)",
                                                     rows, length));
    on_every_device([&, rows = rows](Device& device) {
      machine.run(device);
      for (const auto& [of_one, of_all] : {std::pair{4, 7}, {5, 8}}) {
        const Numbers one = machine.get(of_one);
        const Numbers all = machine.get(of_all);
        for (size_t i = 0; i < one.size(); ++i) {
          ASSERT_NEAR(all[i], rows * one[i], 1e-12 * rows * std::abs(one[i])) << i;
        }
      }
      const std::vector<std::byte> d_x = machine.bytes(3);
      EXPECT_TRUE(std::equal(d_x.rbegin(), d_x.rend(), machine.bytes(6).rbegin()));
    });
  }
}

// The mean square minus the squared mean would leave no digit of this variance.
TEST(LayerNorm, FindsASmallVarianceAboutALargeMean) {
  Machine machine(ir::parse_graph(R"(
      input %0: f32[20000]
      %1, %2, %3 = layer_norm %0, %0, %0, $0
      output %1)"));
  Numbers x(20000, 100001);
  std::fill_n(x.begin(), 10000, 100000);
  machine.set(0, x);
  machine.set_scalars({0.0});
  on_every_device([&](Device& device) {
    machine.run(device);
    EXPECT_EQ(machine.get(2)[0], 100000.5);
    EXPECT_NEAR(machine.get(3)[0], 2, 1e-6);
  });
}

TEST(CrossEntropy, TakesRowsAsLongAsAVocabulary) {
  Machine machine = with_random_inputs(R"(
      input %0: f32[2, 50257]
      input %1: i64[2]
      %2, %3 = cross_entropy %0, %1, $0
      output %2)",
                                       {-1});
  machine.set(1, {50256, 7});
  on_every_device([&](Device& device) {
    machine.run(device);
    const Numbers logits = machine.get(0);
    for (const int row : {0, 1}) {
      const Number* x = logits.data() + row * ptrdiff_t{50257};
      double sum = 0;
      for (int i = 0; i < 50257; ++i) sum += std::exp(static_cast<double>(x[i]));
      EXPECT_NEAR(machine.get(2)[row], std::log(sum) - x[row == 0 ? 50256 : 7], 4e-6);
    }
  });
}

TEST(CrossEntropy, IsNanForARowThatIsMaskedWholeOrHoldsANan) {
  Machine machine(ir::parse_graph(R"(
      input %0: f32[3, 2]
      input %1: i64[3]
      %2, %3 = cross_entropy %0, %1, $0
      output %2)"));
  machine.set(0, {-INFINITY, -INFINITY, 1, NAN, -INFINITY, NAN});
  machine.set(1, {0, 0, 0});
  machine.set_scalars({-1});
  const auto is_nan = testing::Truly([](Number number) { return std::isnan(number); });
  on_every_device([&](Device& device) {
    machine.run(device);
    EXPECT_THAT(machine.get(2), Each(is_nan));
    EXPECT_THAT(machine.get(3), Each(is_nan));
  });
}

}  // namespace
}  // namespace tarry::backend
