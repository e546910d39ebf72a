#include "ir/passes/schedule.h"

#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

using testing::HasSubstr;

void run(Graph& graph) { schedule(graph); }

constexpr const char* kWaitBeforeIndependentWork = R"(
    input %0: f32[4, 4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = neg %2
    %4 = matmul %0, %0
    %5 = matmul %4, %4
    output %3, %5)";

TEST(Schedule, SinksAWaitPastIndependentCompute) {
  expect_rewrite(run, kWaitBeforeIndependentWork, R"(
    input %0: f32[4, 4]
    %1 = all_reduce %0 size=2 op=sum
    %4 = matmul %0, %0
    %5 = matmul %4, %4
    %2 = wait %1
    %3 = neg %2
    output %3, %5)");
  EXPECT_THAT(explained(run, kWaitBeforeIndependentWork),
              HasSubstr("its first consumer is: %3\n%2: f32[4, 4] = wait %1"));
}

TEST(Schedule, RunsWhatFeedsACollectiveFirst) {
  expect_rewrite(run, R"(
    input %0: f32[4, 4]
    %1 = matmul %0, %0
    %2 = exp %0
    %3 = neg %0
    %4 = all_reduce %3 size=2 op=sum
    %5 = wait %4
    %6 = all_reduce %2 size=2 op=max
    %7 = wait %6
    output %1, %5, %7)",
                 R"(
    input %0: f32[4, 4]
    %3 = neg %0
    %4 = all_reduce %3 size=2 op=sum
    %2 = exp %0
    %6 = all_reduce %2 size=2 op=max
    %1 = matmul %0, %0
    %5 = wait %4
    %7 = wait %6
    output %1, %5, %7)");
}

TEST(Schedule, WaitsFirstForWhatWasLaunchedFirst) {
  expect_rewrite(run, R"(
    input %0: f32[4, 4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = all_reduce %0 size=2 op=max
    %4 = wait %3
    %5 = neg %4
    %6 = exp %2
    output %5, %6)",
                 R"(
    input %0: f32[4, 4]
    %1 = all_reduce %0 size=2 op=sum
    %3 = all_reduce %0 size=2 op=max
    %2 = wait %1
    %6 = exp %2
    %4 = wait %3
    %5 = neg %4
    output %5, %6)");
}

TEST(Schedule, RefusesToReorderSlots) {
  expect_unchanged(run, R"(
    input %0: f32[4, 4]
    %1 = matmul %0, %0
    %2 = all_reduce %1 size=2 op=sum
    %3 = all_reduce %0 group=1 size=2 op=sum
    %4 = wait %2
    %5 = wait %3)");
}

TEST(Schedule, RefusesToSinkAWaitPastItsConsumer) {
  expect_unchanged(run, R"(
    input %0: f32[4, 4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = matmul %2, %0
    output %3)");
}

TEST(Schedule, TakesTheWaitThatIsNeededSoonest) {
  expect_rewrite(run, R"(
    input %0: f32[4, 4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = all_reduce %0 size=2 op=max
    %4 = wait %3
    %5 = matmul %4, %4
    %6 = add %5, %2
    output %6)",
                 R"(
    input %0: f32[4, 4]
    %1 = all_reduce %0 size=2 op=sum
    %3 = all_reduce %0 size=2 op=max
    %4 = wait %3
    %5 = matmul %4, %4
    %2 = wait %1
    %6 = add %5, %2
    output %6)");
}

TEST(Schedule, PutsAReadBeforeTheSlotsThatItDoesNotNeed) {
  expect_rewrite(run, R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = sum %0 dims=[0]
    output %2, %3
    read %3)",
                 R"(
    input %0: f32[4]
    %3 = sum %0 dims=[0]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    output %2, %3
    read %3)");
}

TEST(Schedule, RefusesToWriteInPlaceBeforeAReaderOfTheOldValue) {
  expect_unchanged(run, R"(
    input %0: f32[1000] donated
    input %1: f32[2]
    %2 = sum %0 dims=[0]
    %3: f32[1000] = update %0{[2] [1] + $0}, %1
    %4 = all_reduce %3 size=2 op=sum
    %5 = wait %4
    output %2, %5)");
}

TEST(Schedule, RefusesOverlapThatCostsMoreThanItsAllowance) {
  // Program order peaks at 6008 bytes, with %1, %4 and %5. Overlap needs 12004: %0, %1, %2 and %5.
  const std::string text = R"(
    input %0: f32[500] donated
    input %1: f32[]
    %2 = all_gather %0 size=2
    %3 = wait %2
    %4 = sum %3 dims=[0, 1]
    %5 = exp %1{[1500] [0]}
    output %4, %5)";
  const auto with = [](int64_t bytes) { return [=](Graph& graph) { schedule(graph, {bytes}); }; };
  expect_unchanged(with(5995), text);
  EXPECT_THAT(explained(with(5995), text), HasSubstr("more overlap would take too much memory"));
  EXPECT_THAT(explained(with(5996), text), testing::ContainsRegex("= exp.*= wait"));
}

TEST(Schedule, PrefetchesOneGatherAheadAndNoMore) {
  expect_unchanged(run, R"(
    input %0: f32[8]
    input %1: f32[2, 8]
    %2 = all_gather %0 size=2
    %3 = wait %2
    %4 = mul %1, %3
    %5 = all_gather %0 size=2 want=0
    %6 = wait %5
    %7 = mul %4, %6
    %8 = all_gather %0 size=2 want=1
    %9 = all_gather %0 size=2 want=2
    %10 = wait %8
    %11 = wait %9)");
}

}  // namespace
}  // namespace tarry::ir
