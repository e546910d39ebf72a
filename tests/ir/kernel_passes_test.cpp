// simplify and fuse_kernels.
#include "ir/passes/fuse_kernels.h"
#include "ir/passes/simplify.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

using testing::HasSubstr;

TEST(Simplify, RemovesWhatNothingNeeds) {
  expect_rewrite(simplify, R"(
    input %0: f32[4]
    %1 = exp %0
    %2 = neg %1
    %3 = abs %0
    output %3)",
                 R"(
    input %0: f32[4]
    %3 = abs %0
    output %3)");
}

TEST(Simplify, KeepsCollectivesAndIndexChecksThoughUnusedOrRepeated) {
  expect_unchanged(simplify, R"(
    input %0: f32[4]
    input %1: i64[2]
    %2 = neg %0
    %3 = all_reduce %2 size=2 op=sum
    %4 = wait %3
    %5 = all_reduce %2 size=2 op=sum
    %6 = wait %5
    %7 = take %0, %1 dim=0)");
}

TEST(Simplify, BypassesCopiesAndRepeats) {
  expect_rewrite(simplify, R"(
    input %0: f32[2, 2]
    %1 = copy %0
    %2: f32[2, 2] = cast %1
    %3 = exp %2{[2, 2] [1, 2]}
    %4 = exp %0{[2, 2] [1, 2]}
    %5 = matmul %3, %4
    output %5)",
                 R"(
    input %0: f32[2, 2]
    %3 = exp %0{[2, 2] [1, 2]}
    %5 = matmul %3, %3
    output %5)");
}

TEST(Simplify, LeavesOutputsTheirOwnValues) {
  expect_unchanged(simplify, R"(
    input %0: f32[4]
    %1 = copy %0
    %2 = exp %0
    %3 = exp %0
    output %1, %2, %3)");
}

TEST(Simplify, NeverTakesTwoScalarsToBeEqual) {
  expect_unchanged(simplify, R"(
    input %0: f32[4]
    %1 = mul %0, $0
    %2 = mul %0, $1
    %3 = copy %1{[2] [1] + $2}
    %4 = copy %1{[2] [1] + $3}
    %5 = add %3, %4
    %6 = neg %2
    output %5, %6)");
}

TEST(Simplify, TurnsAConstantIntoAScalarUnlessItWasRounded) {
  expect_rewrite(simplify, R"(
    input %0: f32[4]
    %1: f32[] = copy $0
    %2 = mul %1{[4] [0]}, %0
    output %2)",
                 R"(
    input %0: f32[4]
    %2 = mul $0, %0
    output %2)");
  expect_unchanged(simplify, R"(
    input %0: bf16[4]
    %1: bf16[4] = copy $0
    %2 = mul %1, %0
    output %2)");
}

void fuse(Graph& graph) { fuse_kernels(graph); }

TEST(FuseKernels, WritesOnlyWhatIsNeededOutside) {
  expect_rewrite(fuse, R"(
    input %0: f32[4]
    input %1: f32[]
    %2 = mul %0, $0
    %3 = exp %0
    %4 = add %2, %3
    %5 = lt %4, %1{[4] [0]}
    output %3, %5)",
                 R"(
    input %0: f32[4]
    input %1: f32[]
    %3: f32[4], %5: bool[4] = fused %0, $0, %1{[4] [0]} {
      r3: f32 = mul r0, r1
      r4: f32 = exp r0
      r5: f32 = add r3, r4
      r6: bool = lt r5, r2
      yield r4, r6
    }
    output %3, %5)");
}

TEST(FuseKernels, RefusesToCrossAView) {
  expect_unchanged(fuse, R"(
    input %0: f32[2, 2]
    %1 = exp %0
    %2 = add %1, %1{[2, 2] [1, 2]}
    output %2)");
}

TEST(FuseKernels, RefusesToMakeACycle) {
  expect_unchanged(fuse, R"(
    input %0: f32[2, 2]
    %1 = exp %0
    %2 = matmul %1, %1
    %3 = add %1, %2
    output %3)");
}

TEST(FuseKernels, RefusesToSlidePastAWriteToItsOperand) {
  expect_unchanged(fuse, R"(
    input %0: f32[1000] donated
    input %1: f32[2]
    %2 = exp %0{[2] [1] + $0}
    %3: f32[1000] = update %0{[2] [1] + $1}, %1
    %4 = neg %2
    output %3, %4)");
}

TEST(FuseKernels, RefusesToMakeACollectiveDependOnAnother) {
  const std::string text = R"(
    input %0: f32[4]
    %1 = exp %0
    %2 = all_reduce %0 size=2 op=sum
    %3 = wait %2
    %4 = add %1, %3
    %5 = all_reduce %1 size=2 op=sum
    %6 = wait %5
    output %4, %6)";
  expect_unchanged(fuse, text);
  EXPECT_THAT(explained(fuse, text), HasSubstr("it need not wait for a collective, unlike its "
                                               "consumer: %4\n%1: f32[4] = exp %0"));
}

TEST(FuseKernels, PutsOnlyShortWorkBehindAWait) {
  const std::string text = R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = exp %0
    %4 = add %3, %2
    output %4)";
  expect_unchanged([](Graph& graph) { fuse_kernels(graph, {.max_instructions_behind_wait = 0}); },
                   text);
  EXPECT_THAT(explained(fuse, text), HasSubstr("%4: f32[4] = fused %0, %2"));
}

TEST(FuseKernels, BoundsItsLengthAndItsOperands) {
  const std::string text = R"(
    input %0: f32[4]
    input %1: f32[4]
    input %2: f32[4]
    %3 = add %0, %1
    %4 = add %3, %2
    output %4)";
  expect_unchanged([](Graph& graph) { fuse_kernels(graph, {.max_instructions = 1}); }, text);
  expect_unchanged(
      [](Graph& graph) { fuse_kernels(graph, {.free_operands = 1, .max_operand_bytes = 31}); },
      text);
  EXPECT_THAT(explained(fuse, text), HasSubstr("fused %0, %1, %2"));
}

}  // namespace
}  // namespace tarry::ir
