#include "ir/passes/launch_early.h"

#include "ir/passes/schedule.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

using testing::HasSubstr;

void run(Graph& graph) { launch_early(graph); }

void run_and_schedule(Graph& graph) {
  launch_early(graph);
  schedule(graph);
}

// Two gradients, each made by a product. %1 is ready first.
std::string after_backward(const std::string& rest) {
  return R"(
    input %0: f32[4, 4]
    fence
    %1 = matmul %0, %0
    %2 = matmul %1, %1)" +
         rest;
}

const std::string kLoop = after_backward(R"(
    %3 = all_reduce %2 size=2 op=sum
    %4 = wait %3
    %5 = all_reduce %1 size=2 op=sum
    %6 = wait %5
    output %4, %6)");

TEST(LaunchEarly, ListsARunInOrderOfReadiness) {
  expect_rewrite(run, kLoop, after_backward(R"(
    early slot=1
    early slot=0
    %3 = all_reduce %2 size=2 op=sum
    %4 = wait %3
    %5 = all_reduce %1 size=2 op=sum
    %6 = wait %5
    output %4, %6)"));
}

TEST(LaunchEarly, ScalingComesAlongAndWaitsFollowTheOrderOfLaunch) {
  expect_rewrite(run_and_schedule, after_backward(R"(
    %3 = mul %2, $0
    %4 = all_reduce %3 size=2 op=sum
    %5 = wait %4
    %6 = neg %5
    %7 = mul %1, $0
    %8 = all_reduce %7 size=2 op=sum
    %9 = wait %8
    %10 = neg %9
    output %6, %10)"),
                 R"(
    input %0: f32[4, 4]
    fence
    %1 = matmul %0, %0
    %7 = mul %1, $0
    early slot=1
    %2 = matmul %1, %1
    %3 = mul %2, $0
    early slot=0
    %4 = all_reduce %3 size=2 op=sum
    %8 = all_reduce %7 size=2 op=sum
    %9 = wait %8
    %10 = neg %9
    %5 = wait %4
    %6 = neg %5
    output %6, %10)");
}

TEST(LaunchEarly, LeavesBucketsThatAreReadyInTurn) {
  expect_unchanged(run, after_backward(R"(
    %3 = all_reduce %1 size=2 op=sum
    %4 = wait %3
    %5 = all_reduce %2 size=2 op=sum
    %6 = wait %5
    output %4, %6)"));
}

TEST(LaunchEarly, ARunHasOneGroupAndNoFenceOrOtherKindInside) {
  for (const std::string between :
       {"fence", "%7 = all_reduce %0 group=1 size=2 op=sum\n%8 = wait %7",
        "%7 = all_gather %0 size=2\n%8 = wait %7"}) {
    expect_unchanged(run, after_backward(R"(
      %3 = all_reduce %2 size=2 op=sum
      %4 = wait %3
      )" + between + R"(
      %5 = all_reduce %1 size=2 op=sum
      %6 = wait %5
      output %4, %6)"));
  }
}

TEST(LaunchEarly, NeverListsWhatDependsOnACollectiveOfTheRun) {
  expect_unchanged(run, after_backward(R"(
    %3 = all_reduce %1 size=2 op=sum want=1
    %4 = all_reduce %2 size=2 op=sum want=1 join
    %5, %6 = wait %3, %4
    %7 = neg %5
    %8 = all_reduce %7 size=2 op=sum
    %9 = wait %8
    output %6, %9)"));
}

TEST(LaunchEarly, MustPromiseEnoughAndStayWithinMemory) {
  expect_unchanged([](Graph& graph) { launch_early(graph, {.min_overtaking_bytes = 65}); }, kLoop);

  // In program order only one of the large operands is alive at a time.
  const std::string widened = after_backward(R"(
    %3 = neg %2{[64, 16] [0, 1]}
    %4 = all_reduce %3 size=2 op=sum
    %5 = wait %4
    %6 = neg %1{[64, 16] [0, 1]}
    %7 = all_reduce %6 size=2 op=sum
    %8 = wait %7
    output %1)");
  EXPECT_THAT(explained(
                  [](Graph& graph) {
                    launch_early(graph, {0, 8192});
                  },
                  widened),
              HasSubstr("early slot=1"));
  const auto tight = [](Graph& graph) { launch_early(graph, {0, 1024}); };
  expect_unchanged(tight, widened);
  EXPECT_THAT(explained(tight, widened),
              HasSubstr("does not launch early: it would take too much"));
}

TEST(Verify, RefusesAMarkerThatCouldDeadlockOrSendGarbage) {
  const auto refusal = [](const std::string& before, const std::string& between) {
    try {
      verify(parse_graph("input %0: f32[4]\n" + before +
                         "\n%1 = neg %0\n%2 = all_reduce %0 size=2 op=sum\n" + between +
                         "\n%3 = all_reduce %1 size=2 op=max\n%4 = wait %2\n%5 = wait %3\n"));
    } catch (const Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_EQ(refusal("early slot=0", "early slot=1"), "");
  EXPECT_THAT(refusal("early slot=1", ""), HasSubstr("%1 is not ready before the window"));
  EXPECT_THAT(refusal("early slot=2", ""), HasSubstr("no such slot follows"));
  EXPECT_THAT(refusal("", "early slot=0"), HasSubstr("no such slot follows"));
  EXPECT_THAT(refusal("early slot=0\nearly slot=0", ""), HasSubstr("marked early twice"));
  EXPECT_THAT(refusal("early slot=0\nfence", ""), HasSubstr("not whole buckets of one group"));
  EXPECT_THAT(refusal("early slot=1\n%6 = all_reduce %0 group=1 size=2 op=sum", "%7 = wait %6"),
              HasSubstr("not whole buckets of one group"));
}

}  // namespace
}  // namespace tarry::ir
