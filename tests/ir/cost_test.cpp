#include "ir/cost.h"

#include "ir/compile.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

// Each kernel takes a second, a hop a tenth, and 1,000 bytes one more.
Timeline predicted(const std::string& text, std::map<int, int> sizes = {}) {
  const Plan plan = compile(parse_graph(text), {.verify = true});
  std::vector<double> seconds = estimate_kernels(plan.graph, "cpu");
  for (double& each : seconds) each = each > 0 ? 1 : 0;
  return predict(plan, {{0.1, 1000}, seconds, std::move(sizes)});
}

double seconds_of(const std::string& start, int size) {
  const Timeline timeline =
      predicted("input %0: u8[2, 500] donated\n%1 = " + start + " size=2\n%2 = wait %1\noutput %2",
                {{0, size}});
  return timeline.launches.at(0).span.seconds();
}

TEST(Cost, ALaunchSendsWhatARingWouldWithTheLatencyOfATree) {
  EXPECT_DOUBLE_EQ(seconds_of("all_reduce %0 op=sum", 2), 0.1 + 1);
  EXPECT_DOUBLE_EQ(seconds_of("all_reduce %0 op=sum", 1024), 1 + 2 * 1023.0 / 1024);
  EXPECT_DOUBLE_EQ(seconds_of("reduce_scatter %0 op=sum", 4), 0.2 + 0.75);
  EXPECT_DOUBLE_EQ(seconds_of("all_gather %0", 2), 0.1 + 1);
  EXPECT_DOUBLE_EQ(seconds_of("broadcast %0 root=0", 5), 0.3 + 1);
  EXPECT_EQ(seconds_of("all_reduce %0 op=sum", 1), 0);
}

TEST(Cost, IndependentWorkHidesALaunch) {
  const Timeline timeline = predicted(R"(
    input %0: f32[600] donated
    input %1: f32[4, 4]
    %2 = all_reduce %0 size=2 op=sum
    %3 = wait %2
    %4 = sum %3 dims=[0]
    %5 = matmul %1, %1
    output %4, %5)");
  EXPECT_DOUBLE_EQ(timeline.launches.at(0).span.end, 2.5);
  EXPECT_DOUBLE_EQ(timeline.end(), 3.5);
}

TEST(Cost, AGroupTakesItsLaunchesInTurnAndGroupsDoNot) {
  const auto end_with_second_on = [](const std::string& group) {
    return predicted(R"(
      input %0: u8[900] donated
      input %1: u8[900] donated
      %2 = all_reduce %0 size=2 op=sum
      %3 = wait %2
      %4 = all_reduce %1 size=2 op=max group=)" +
                     group + R"(
      %5 = wait %4
      output %3, %5)")
        .end();
  };
  EXPECT_DOUBLE_EQ(end_with_second_on("0"), 2);
  EXPECT_DOUBLE_EQ(end_with_second_on("1"), 1);
}

TEST(Cost, AProductIsEstimatedByItsArithmetic) {
  const std::vector<double> seconds = estimate_kernels(parse_graph(R"(
    input %0: f32[1024, 1024]
    %1 = matmul %0, %0
    %2 = matmul %0{[512, 512] [1024, 1]}, %0{[512, 512] [1024, 1]})"),
                                                       "cpu");
  EXPECT_NEAR(seconds[0] / seconds[1], 8, 0.01);
}

}  // namespace
}  // namespace tarry::ir
