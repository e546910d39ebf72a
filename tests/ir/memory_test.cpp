// insert_copies and plan_memory.
#include "ir/passes/arena.h"
#include "ir/passes/insert_copies.h"
#include "ir/passes/plan_memory.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

using testing::StartsWith;

std::string planned(const std::string& text) { return to_text(plan_memory(parse_graph(text))); }

void expect_blocks(const std::string& text, const std::string& blocks) {
  EXPECT_THAT(planned(text), StartsWith(trimmed(blocks) + "com"));
}

TEST(InsertCopies, LeavesAWriteToADeadValueInPlace) {
  expect_unchanged(insert_copies, R"(
    input %0: f32[1000] donated
    input %1: f32[2]
    %2 = sum %0 dims=[0]
    %3: f32[1000] = update %0{[2] [1] + $0}, %1
    %4 = all_reduce %3 size=2 op=sum
    %5 = wait %4
    output %2, %5)");
}

TEST(InsertCopies, CopiesWhatAHandleStillHolds) {
  expect_rewrite(insert_copies, R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1)",
                 R"(
    input %0: f32[4]
    %3 = copy %0
    %1 = all_reduce %3 size=2 op=sum
    %2 = wait %1)");
}

TEST(InsertCopies, CopiesWhenTheSourceOverlapsTheTarget) {
  expect_rewrite(insert_copies, R"(
    input %0: f32[4] donated
    %1: f32[4] = update %0{[3] [1] + $0}, %0{[3] [1] + $1})",
                 R"(
    input %0: f32[4] donated
    %2 = copy %0
    %1: f32[4] = update %2{[3] [1] + $0}, %0{[3] [1] + $1})");
}

TEST(InsertCopies, CopiesWhatACollectiveInFlightIsReading) {
  expect_rewrite(insert_copies, R"(
    input %0: f32[4] donated
    input %1: f32[2]
    %2 = all_gather %0 size=2
    %3: f32[4] = update %0{[2] [1] + $0}, %1
    %4 = wait %2)",
                 R"(
    input %0: f32[4] donated
    input %1: f32[2]
    %2 = all_gather %0 size=2
    %5 = copy %0
    %3: f32[4] = update %5{[2] [1] + $0}, %1
    %4 = wait %2)");
}

TEST(InsertCopies, PacksOnlyWhatWasNotMadeForTheBucket) {
  expect_rewrite(insert_copies, R"(
    input %0: f32[4] donated
    %1 = exp %0
    %2 = all_reduce %1 size=2 op=sum want=1
    %3 = all_reduce %0 size=2 op=sum want=1 join
    %4, %5 = wait %2, %3)",
                 R"(
    input %0: f32[4] donated
    %1 = exp %0
    %2 = all_reduce %1 size=2 op=sum want=1
    %6 = copy %0
    %3 = all_reduce %6 size=2 op=sum want=1 join
    %4, %5 = wait %2, %3)");
}

TEST(PlanMemory, ProducersWriteStraightIntoTheirBucket) {
  EXPECT_EQ(planned(R"(
    input %0: f32[5, 5]
    %1 = matmul %0, %0
    %2 = all_reduce %1 size=2 op=sum want=1
    %3 = sum %0 dims=[0]
    %4 = all_reduce %3 size=2 op=sum want=1 join
    %5, %6 = wait %2, %4
    %7 = div %6, $0
    output %5, %7)"),
            trimmed(R"(
    input 100: %0@0
    pooled 192: %1@0 %3@128 %2@0 %4@128 %5@0 %6@128 %7@128
    compute: %1: f32[5, 5] = matmul %0, %0
    comm 0: %2: f32[5, 5] = all_reduce %1 size=2 op=sum want=1
    compute: %3: f32[5] = sum %0 dims=[0]
    comm 0: %4: f32[5] = all_reduce %3 size=2 op=sum want=1 join
    compute: %5: f32[5, 5], %6: f32[5] = wait %2, %4
    compute: %7: f32[5] = div %6, $0
    compute: publish %7)"));
}

TEST(PlanMemory, LeavesALastWaitPendingAndItsBuffersOutOfTheArena) {
  EXPECT_EQ(planned(R"(
    input %0: f32[4]
    %1 = neg %0
    %2 = exp %0
    %3 = all_gather %2 size=2
    %4 = wait %3
    output %1)"),
            trimmed(R"(
    input 16: %0@0
    pooled 16: %1@0
    pooled 16: %2@0
    pooled 32: %3@0 %4@0
    compute: %1: f32[4] = neg %0
    compute: %2: f32[4] = exp %0
    compute: publish %1
    comm 0: %3: f32[2, 4] = all_gather %2 size=2
    pending: %4: f32[2, 4] = wait %3)"));
}

TEST(PlanMemory, AnOptimizerStepStaysInItsDonatedInputs) {
  expect_blocks(R"(
    input %0: f32[4] donated
    input %1: f32[4] donated
    input %2: f32[4] donated
    %3: f32[4], %4: f32[4] = fused %0, %1, %2, $0 {
      r4: f32 = mul r0, r3
      r5: f32 = add r2, r1
      r6: f32 = sub r4, r5
      yield r5, r6
    }
    output %3, %4)",
                R"(
    input 16: %0@0 %4@0
    input 16: %1@0
    input 16: %2@0 %3@0)");
}

TEST(PlanMemory, RefusesToOverwriteWhatIsBorrowedViewedOrReadLater) {
  expect_blocks("input %0: f32[4]\n%1 = neg %0\noutput %1", "input 16: %0@0\npooled 16: %1@0");
  expect_blocks("input %0: f32[2, 2] donated\n%1 = add %0, %0{[2, 2] [1, 2]}\noutput %1",
                "input 16: %0@0\npooled 16: %1@0");
  expect_blocks(R"(
    input %0: f32[4] donated
    %1: f32[4], %2: bool[4] = fused %0 {
      r1: f32 = neg r0
      r2: bool = lt r1, r0
      yield r1, r2
    }
    output %1, %2)",
                "input 16: %0@0\npooled 16: %1@0\npooled 4: %2@0");
}

TEST(PlanMemory, TemporariesShareTheArenaOnceDead) {
  expect_blocks(R"(
    input %0: f32[4, 4]
    %1 = matmul %0, %0
    %2 = matmul %1, %1
    %3 = matmul %2, %2
    %4 = matmul %3, %3
    output %4)",
                R"(
    input 64: %0@0
    pooled 64: %4@0
    arena 128: %1@0 %2@64 %3@0)");
}

TEST(PlanMemory, ACollectiveOwnsItsBuffersThroughItsWindow) {
  // %1 stays until its wait, and %6 exists from slot 0 on, so %3 and %4 can take neither's place.
  expect_blocks(R"(
    input %0: f32[16]
    %1 = neg %0
    %2 = all_gather %1 size=1
    %3 = exp %0
    %4 = cumsum %3 dim=0
    %5 = wait %2
    %6 = all_gather %0 size=1 want=0
    %7 = wait %6
    %8 = sum %7 dims=[0, 1]
    output %8)",
                R"(
    input 64: %0@0
    pooled 4: %8@0
    arena 320: %1@0 %2@64 %5@64 %6@128 %7@128 %3@192 %4@256)");
}

TEST(Arena, JoinsGapsAndGrowsIntoTheLastOne) {
  Arena arena;
  for (const int64_t expected : {0, 10, 20, 30}) EXPECT_EQ(arena.allocate(10), expected);
  arena.release(0, 10);
  arena.release(20, 10);
  arena.release(10, 10);
  EXPECT_EQ(arena.allocate(25), 0);
  arena.release(30, 10);
  EXPECT_EQ(arena.allocate(20), 25);
  EXPECT_EQ(arena.size(), 45);
}

}  // namespace
}  // namespace tarry::ir
