// The multi-rank harness must fail when it should, or every test built on it is worthless.
#include "tests/support/ranks.h"

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <cstdio>

namespace tarry::test {
namespace {

void exit_with_3() { std::_Exit(3); }

TEST(Ranks, AFailedExpectationOrAThrowIsStatus1WithItsText) {
  const JobOutcome job = run_ranks({.ranks = 3}, [] {
    EXPECT_NE(rank(), 1) << "not this one";
    if (rank() == 2) throw std::runtime_error("nor that one");
  });
  EXPECT_THAT(job.statuses, testing::ElementsAre(0, 1, 1));
  EXPECT_THAT(job.output, testing::HasSubstr("[rank 1] not this one\n"));
  EXPECT_THAT(job.outputs[2], testing::HasSubstr("nor that one"));
}

TEST(Ranks, ABadStatusFromAnExitHandlerFailsTheTest) {
  EXPECT_NONFATAL_FAILURE(expect_ranks_pass({.ranks = 1}, [] { std::atexit(exit_with_3); }),
                          "rank 0 exited with status 3");
}

TEST(Ranks, AnEarlyExitFailsTheTest) {
  EXPECT_NONFATAL_FAILURE(expect_ranks_pass({.ranks = 1}, [] { std::exit(0); }),
                          "rank 0 exited without getting through its body");
}

TEST(Ranks, AHangFailsTheTest) {
  const JobOptions options{.ranks = 1, .time_limit = std::chrono::milliseconds(200)};
  EXPECT_NONFATAL_FAILURE(run_ranks(options, pause), "the job ran out of time");
}

TEST(Ranks, ALaterJobMayDependOnAnEarlierOutcome) {
  const JobOutcome first = run_ranks({.ranks = 2, .environment = {{"TARRY_TIMEOUT", "\"9\""}}}, [] {
    std::puts(std::getenv("TARRY_TIMEOUT"));
    std::exit(rank() + 4);
  });
  ASSERT_THAT(first.statuses, testing::ElementsAre(4, 5));
  expect_ranks_pass({.ranks = 1}, [&] {
    EXPECT_THAT(first.outputs[1], testing::EndsWith("\"9\"\n"));
    EXPECT_STREQ(std::getenv("TARRY_TIMEOUT"), "60");
  });
}

}  // namespace
}  // namespace tarry::test
