// Ranks that fail or exit.
#include "tests/support/tensors.h"

namespace tarry {
namespace {

RANKS_TEST(Faults, ABadIndexThatFeedsACollectiveFailsEveryRank, 2) {
  const int rank = join();
  const Tensor picked = of({1, 2, 3}).gather(0, full({1}, 5 * rank, kInt64));
  EXPECT_THAT([&] { values(dist::all_reduce(picked)); },
              testing::ThrowsMessage<Error>(testing::ContainsRegex(
                  "on rank 1.*gather. index 5 is out of range for size 3.*faults_test.cpp:")));
}

RANKS_TEST(Faults, AMismatchOfSizesSparesTheCollectivesBeforeIt, 2) {
  const int rank = join();
  const Tensor earlier = dist::all_reduce(of({1}));
  const Tensor wrong = dist::all_to_all(of({1, 2}), {1, 1 + rank}, {1, 1});
  EXPECT_THAT([&] { values(wrong); }, throws("rank 1 sends 1 elements to rank 1, which expects 2"));
  EXPECT_EQ(values(earlier), Values({2}));
}

TEST(Faults, APeersDeathIsAnError) {
  const test::JobOutcome job = test::run_ranks({.ranks = 2}, [] {
    if (join() == 1) std::_Exit(3);
    EXPECT_THAT([] { values(dist::all_reduce(ones({}))); }, throws("rank 1"));
  });
  EXPECT_EQ(job.statuses, std::vector({0, 3})) << job.output;
}

RANKS_TEST(Faults, AFailedReceiveNeverReadsAsAValue, 2) {
  const int rank = join();
  if (rank == 0) {
    dist::send(ones({3}), 1);
    EXPECT_THAT(synchronize, throws("in send at faults_test.cpp:"));
    return;
  }
  const Tensor wrong = dist::recv(ones({2}), 0);
  flush();
  for (int i = 0; i < 2; ++i) EXPECT_THAT([&] { values(wrong); }, throws("f32[3]"));
}

RANKS_TEST(Faults, NorDoesOneWhoseJobFailsBeforeItsBatchCloses, 2) {
  if (join() == 0) {
    test::await_signal("posted");
    const Tensor bad = ones({1}).gather(0, ones({1}, kInt64));
    EXPECT_THAT([&] { values(dist::all_reduce(bad, ReduceOp::SUM, {})); }, throws("rank"));
    return test::send_signal("failed");
  }
  dist::all_reduce(ones({1}));
  flush();
  const Tensor never = dist::recv(ones({2}), 0);
  test::send_signal("posted");
  test::await_signal("failed");
  for (int i = 0; i < 2; ++i) EXPECT_THAT([&] { values(never); }, throws("out of range"));
}

TEST(Exit, WithAnErrorDoesNotWaitForPeers) {
  const test::JobOutcome job = test::run_ranks({.ranks = 2}, [] {
    if (join() == 1) {
      dist::irecv(ones({}), 0);
      std::exit(3);
    }
    EXPECT_THAT([] { dist::barrier(); }, throws("rank 1 exited with status 3"));
  });
  EXPECT_EQ(job.statuses, std::vector({0, 3})) << job.output;
}

// Made before the first call into Tarry, and so destroyed after its exit handler has run.
struct ReportsAtExit {
  bool is_armed = false;
  ~ReportsAtExit() {
    if (!is_armed) return;
    std::printf("the last sum is %g\n", dist::all_reduce(ones({}, kCPU)).item<double>());
  }
} reporter;

TEST(Exit, LetsStaticDestructorsIssueCollectives) {
  const test::JobOutcome job = test::run_ranks({.ranks = 2}, [] {
    join();
    reporter.is_armed = true;
  });
  EXPECT_EQ(job.statuses, std::vector({0, 0})) << job.output;
  EXPECT_THAT(job.outputs, testing::Each(testing::HasSubstr("the last sum is 2")));
}

}  // namespace
}  // namespace tarry
