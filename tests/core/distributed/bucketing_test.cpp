// What the compiler makes of collectives, as stats() shows it.
#include "tests/support/tensors.h"

namespace tarry {
namespace {

RANKS_TEST(Bucketing, TwoHundredSmallAllReducesShareALaunchAndAWait, 2) {
  const int rank = join();
  for (const bool in_place : {false, true}) {
    const Since since;
    std::vector<Tensor> results;
    for (int i = 0; i < 200; ++i) {
      const Tensor x = full({1024}, i + 0.5 * rank);
      if (in_place) dist::all_reduce_(x).wait();
      results.push_back((in_place ? x : dist::all_reduce(x)) * 2);
    }
    EXPECT_EQ(since(&Stats::collectives), 200);
    EXPECT_EQ(since(&Stats::launches), 1);
    EXPECT_EQ(since(&Stats::waits), 1);
    for (int i = 0; i < 200; ++i) EXPECT_EQ(values(results[i]), Values(1024, 4 * i + 1));
  }
}

RANKS_TEST(Bucketing, NeverFusesDependentCollectives, 2) {
  const int rank = join();
  const Since since;
  EXPECT_EQ(values(dist::all_reduce(2 * dist::all_reduce(of({1.0 + rank})))), Values({12}));
  EXPECT_EQ(since(&Stats::launches), 2);
}

RANKS_TEST(Bucketing, NeverFusesAnotherGroupKindDtypeOrOp, 2) {
  const int rank = join();
  const dist::ProcessGroup other = dist::new_group({0, 1});
  const Tensor x = of({1, 2}) + 2 * rank;
  const Since since;
  const std::vector<Tensor> results = {
      dist::all_reduce(x), dist::all_reduce(x, ReduceOp::MAX), dist::reduce_scatter(x),
      dist::all_reduce(full({1}, rank == 0 ? 16777217 : 0, kInt64)),
      dist::all_reduce(x, ReduceOp::SUM, other)};
  EXPECT_EQ(since(&Stats::launches), 5);
  const std::vector<Values> expected = {{4, 6}, {3, 4}, {4.0 + 2 * rank}, {16777217}, {4, 6}};
  for (size_t i = 0; i < results.size(); ++i) EXPECT_EQ(values(results[i]), expected[i]);
}

// NCCL adds in an order of its own.
RANKS_TEST(Bucketing, LeavesSumsInRankOrderOnTheCpu, 4) {
  const Values addends = {1e8, 1, -1e8, 1};
  const Tensor x = full({3}, addends[join()], kCPU);
  const Values alone = values(dist::all_reduce(x));
  dist::all_reduce(ones({77}, kCPU));
  EXPECT_EQ(values(dist::all_reduce(x)), alone);
  EXPECT_EQ(alone, Values(3, 1));
}

RANKS_TEST(Bucketing, AKeptNumberDoesNotKeepItsBucket, 2) {
  join();
  std::vector<Tensor> history;
  for (int step = 0; step < 200; ++step) {
    dist::all_reduce(rand({1 << 16}));
    history.push_back(dist::all_reduce(full({1}, 1.0 * step)));
    history.push_back(dist::all_reduce(full({1}, 1.0 * step)) / 2);
    flush();
  }
  EXPECT_EQ(values(cat(history).sum()), Values({3 * 199 * 100}));
  EXPECT_EQ(stats().launches, 200);
  EXPECT_LT(stats().peak_bytes, 2 << 20);
}

RANKS_TEST(Effects, ACollectiveRunsOnceWhetherDroppedOrReadTwice, 2) {
  const int rank = join();
  const Since since;
  Tensor y = dist::all_reduce(of({1.0 + rank}));
  if (rank == 1) {
    y.reset();
  } else {
    EXPECT_EQ(values(y + 1), Values({4}));
    EXPECT_EQ(values(y * 2), Values({6}));
  }
  EXPECT_EQ(values(dist::all_reduce(of({10.0 + 10 * rank}))), Values({30}));
  EXPECT_EQ(since(&Stats::launches), 2);
}

RANKS_TEST(Effects, ALaterPlanHonoursAPendingWait, 2) {
  const int rank = join();
  const Tensor input = ones({1 << 20});
  synchronize();
  const Tensor gathered = dist::all_gather(input);
  const Tensor sum = dist::all_reduce(input);
  if (rank == 1) test::await_signal("queued");
  flush();
  input.add_(100);
  const Tensor total = gathered.sum() + sum.sum();
  flush();
  test::send_signal("queued");
  EXPECT_EQ(values(total), Values({4 << 20}));
  EXPECT_EQ(values(input[7]), Values({101}));
}

RANKS_TEST(Effects, AReadDoesNotWaitForACollectiveThatItDoesNotNeed, 2) {
  const int rank = join();
  if (rank == 1) test::await_signal("read");
  const Tensor x = of({1.0 + rank});
  const Tensor sum = dist::all_reduce(x);
  EXPECT_EQ(values(x * 5), Values({5.0 + 5 * rank}));
  test::send_signal("read");
  EXPECT_EQ(values(sum), Values({3}));
}

}  // namespace
}  // namespace tarry
