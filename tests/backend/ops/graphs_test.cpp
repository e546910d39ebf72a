// What a single small op cannot show: fusion, shared memory and long sums.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "ir/ops/ops.h"
#include "ir/text.h"
#include "tests/backend/ops/harness/machine.h"

namespace tarry::backend {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Fusion, GivesTheBitsOfItsOpsRunOneByOne) {
  for (const char* dtype : {"f16", "bf16", "f32", "f64"}) {
    SCOPED_TRACE(dtype);
    Machine machine = with_random_inputs(fmt::format(R"(
        input %0: {0}[13, 91]
        input %1: {0}[91, 13]
        input %2: {0}[91]
        %3 = mul %0, $0
        %4 = add %3, %1{{[13, 91] [1, 13]}}
        %5 = erf %4
        %6 = lt %0, %2{{[13, 91] [0, 1]}}
        %7 = where %6, %5, $0
        %8 = mul %7, %4
        %9: i32[13, 91] = cast %8
        %10 = mul %9, $1
        %11: {0}[13, 91], %12: bool[13, 91], %13: i32[13, 91] = fused %0, %1{{[13, 91] [1, 13]}}, %2{{[13, 91] [0, 1]}}, $0, $1 {{
          r5: {0} = mul r0, r3
          r6: {0} = add r5, r1
          r7: {0} = erf r6
          r8: bool = lt r0, r2
          r9: {0} = where r8, r7, r3
          r10: {0} = mul r9, r6
          r11: i32 = cast r10
          r12: i32 = mul r11, r4
          yield r10, r8, r12
        }}
        output %11, %12, %13)",
                                                     dtype),
                                         {-0.7, 1000});
    on_every_device([&](Device& device) {
      machine.run(device);
      EXPECT_EQ(machine.bytes(11), machine.bytes(8));
      EXPECT_EQ(machine.bytes(12), machine.bytes(6));
      EXPECT_EQ(machine.bytes(13), machine.bytes(10));
    });
  }
}

// A random program over tensors %0 to %2 and the scalar $0, written twice: as separate nodes, where
// register rN is the value %N, and fused, where the results are %100, %101 and %102.
std::string random_program(std::minstd_rand& random, const std::string& dtype, int length) {
  const std::string_view binary[] = {"add", "sub", "mul", "div", "maximum", "minimum"};
  const std::string_view unary[] = {"neg", "abs", "erf", "floor", "copy"};
  const std::string type = dtype + "[4501]";
  const std::string repeated = "%2{[4501] [0]}";
  std::string nodes = fmt::format("input %0: {0}\ninput %1: {0}\ninput %2: {0}\n", type);
  std::string body;
  for (int result = 4; result < 4 + length; ++result) {
    const bool is_unary = random() % 4 == 0;
    const std::string_view op = is_unary ? unary[random() % 5] : binary[random() % 6];
    nodes += fmt::format("%{}: {} = {}", result, type, op);
    body += fmt::format("r{}: {} = {}", result, dtype, op);
    for (int i = 0; i < (is_unary ? 1 : 2); ++i) {
      const int from = random() % 2 == 0 ? result - 1 : random() % result;
      const std::string operand = from == 3   ? "$0"
                                  : from == 2 ? repeated
                                              : fmt::format("%{}", from);
      nodes += (i == 0 ? " " : ", ") + operand;
      body += fmt::format("{} r{}", i == 0 ? "" : ",", from);
    }
    nodes += "\n";
    body += "\n";
  }
  return fmt::format(
      "{0}%100: {1}, %101: {1}, %102: {1} = fused %0, %1, {2}, $0 {{\n{3}yield r5, r9, r{4}\n}}",
      nodes, type, repeated, body, 3 + length);
}

TEST(Fusion, MatchesSeparateOpsOnRandomPrograms) {
  std::minstd_rand random(11);
  for (int trial = 0; trial < (tests_sample() ? 6 : 60); ++trial) {
    const int length = 7 + trial % 20;
    const std::string text =
        random_program(random, std::array{"f32", "f64", "bf16"}[trial % 3], length);
    SCOPED_TRACE(text);
    Machine machine = with_random_inputs(text, {0.75});
    on_every_device([&](Device& device) {
      machine.run(device);
      for (const auto& [fused, separate] : {std::pair{100, 5}, {101, 9}, {102, 3 + length}}) {
        // Which of two NaNs an op passes on is up to the compiler.
        EXPECT_TRUE(std::ranges::equal(
            machine.get(fused), machine.get(separate),
            [](auto a, auto b) { return a == b || (std::isnan(a) && std::isnan(b)); }))
            << "%" << fused;
      }
    });
  }
}

// The CPU folds each of these products into the sum that reads it.
TEST(Fusion, RoundsAScaledTermBeforeAddingIt) {
  for (const char* sum : {"add r3, r4", "add r4, r3", "sub r3, r4", "sub r4, r3"}) {
    SCOPED_TRACE(sum);
    std::string apart = sum;
    std::ranges::replace(apart, 'r', '%');
    Machine machine = with_random_inputs(fmt::format(R"(
        input %0: f32[4501]
        input %1: f32[4501]
        %3 = mul %0, $0
        %4 = mul $0, %1
        %5 = {}
        %6: f32[4501] = fused %0, %1, $0 {{
          r3: f32 = mul r0, r2
          r4: f32 = mul r2, r1
          r5: f32 = {}
          yield r5
        }}
        output %6)",
                                                     apart, sum),
                                         {0.3});
    on_every_device([&](Device& device) {
      machine.run(device);
      EXPECT_EQ(machine.bytes(6), machine.bytes(5));
    });
  }
}

TEST(Fusion, ResultsMayOverwriteOperandsThatAreReadNoMore) {
  for (const int count : {1, 128, 1100}) {
    const std::string text = fmt::format(R"(
        input %0: f32[{0}]
        input %1: f32[{0}]
        input %2: i32[{0}]
        %3: f32[{0}], %4: f32[{0}], %5: f32[{0}] = fused %0, %1, %2, $0 {{
          r4: f32 = cast r2
          r5: f32 = mul r1, r3
          r6: f32 = add r5, r4
          r7: f32 = sqrt r6
          r8: f32 = div r4, r7
          r9: f32 = sub r0, r8
          yield r9, r6, r4
        }}
        output %3, %4, %5)",
                                         count);
    Machine apart = with_random_inputs(text, {0.9});
    Machine shared = with_random_inputs(text, {0.9});
    for (const ir::ValueId operand : {0, 1, 2}) shared.overwrite(operand, operand + 3);
    on_every_device([&](Device& device) {
      apart.run(device);
      shared.run(device);
      for (const ir::ValueId result : {3, 4, 5}) {
        EXPECT_EQ(shared.bytes(result), apart.bytes(result));
      }
    });
  }
}

TEST(Fusion, AnElementsValueDoesNotDependOnItsPosition) {
  for (const ir::OpDef* op : ir::builtin_ops()) {
    if (op->pointwise.domain != ir::Domain::kReal || op->pointwise.arity != 1) continue;
    Machine machine(
        ir::parse_graph(fmt::format("input %0: f32[601]\n%1 = {} %0\noutput %1", op->name)));
    machine.set(0, Numbers(601, 1.2345));
    on_every_device([&](Device& device) {
      machine.run(device);
      EXPECT_THAT(machine.get(1), Each(machine.get(1)[0])) << op->name;
    });
  }
}

TEST(Update, ReplacesOnlyTheViewedElementsOfAnEmptyValue) {
  Machine machine(ir::parse_graph(R"(
      input %0: i32[2, 2]
      %1: i32[3, 3] = empty
      %2: i32[3, 3] = update %1{[2, 2] [1, 3] + $0}, %0
      output %2)"));
  machine.set(0, {1, 2, 3, 4});
  machine.set_scalars({4});
  on_every_device([&](Device& device) {
    machine.run(device);
    EXPECT_THAT(machine.get(2), ElementsAre(-1, -1, -1, -1, 1, 3, -1, 2, 4));
  });
}

TEST(Sum, StaysAccurateOverMillionsOfTerms) {
  Machine machine(ir::parse_graph(R"(
      %0: f32[1500001, 2] = copy $0
      %1 = sum %0 dims=[0, 1]
      %2 = sum %0 dims=[0]
      output %1, %2)"));
  machine.set_scalars({0.1});
  on_every_device([&](Device& device) {
    machine.run(device);
    // Adding in order would be off by one part in twenty.
    EXPECT_NEAR(machine.get(1)[0], 300000.2, 0.2);
    for (const Number column : machine.get(2)) EXPECT_NEAR(column, 150000.1, 0.1);
  });
}

}  // namespace
}  // namespace tarry::backend
