// Ranks that flush at different points must still launch the same collectives. The numbers are
// those of the cases in docs/agreement.md.
#include <cstdio>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

using testing::HasSubstr;

// This rank's number times `scale`, plus one.
Tensor mine(double scale) { return of({scale * test::rank() + 1}); }

Tensor summed(const Tensor& x, dist::ProcessGroup group = {}) {
  return dist::all_reduce(x, ReduceOp::SUM, group);
}

void read_on(int rank, const Tensor& tensor) {
  if (test::rank() == rank) values(tensor);
}

RANKS_TEST(Agreement, 1_OneRankReadsBetweenTwoThatTheOtherWouldFuse, 2) {
  join();
  const Since since;
  const Tensor a = summed(mine(1));
  read_on(0, a);
  const Tensor b = summed(mine(10));
  EXPECT_EQ(values(b), Values({12}));
  EXPECT_EQ(values(a), Values({3}));
  EXPECT_EQ(since(&Stats::launches), 2);
}

RANKS_TEST(Agreement, 2_ALaunchDoesNotAwaitALaterGroupsRound, 2) {
  join();
  const dist::ProcessGroup other = dist::new_group({0, 1});
  const Tensor a = summed(mine(1));
  read_on(1, a);
  const Tensor h = summed(mine(10), other);
  EXPECT_EQ(values(a + h), Values({15}));
}

RANKS_TEST(Agreement, 3_EqualBucketsInDifferentOrders, 2) {
  const int rank = join();
  const dist::ProcessGroup other = dist::new_group({0, 1});
  const Tensor a = summed(mine(1));
  const Tensor h = summed(rank == 1 ? a : mine(10), other);
  const Tensor b = summed(rank == 0 ? h : mine(100));
  EXPECT_EQ(values(cat({a, h, b})), Values({3, 4, 105}));
}

RANKS_TEST(Agreement, 3_TheSameAsACycleOfThreeGroups, 3) {
  const int rank = join();
  const std::vector<dist::ProcessGroup> groups = {dist::new_group({0, 1}), dist::new_group({1, 2}),
                                                  dist::new_group({0, 2})};
  // Two collectives on each group. Each rank's second on one group needs its first on the other.
  std::vector<Tensor> firsts;
  std::vector<Tensor> seconds;
  for (const dist::ProcessGroup& group : groups) {
    if (group.is_member()) firsts.push_back(summed(mine(1), group));
  }
  for (const dist::ProcessGroup& group : groups) {
    if (!group.is_member()) continue;
    const bool depends = (group.rank() == 0) != (group.id() == 3);
    seconds.push_back(summed(depends ? firsts[1 - seconds.size()] : mine(10), group));
  }
  const std::vector<Values> expected = {{3, 4, 15, 6}, {3, 5, 15, 24}, {5, 4, 24, 6}};
  EXPECT_EQ(values(cat({cat(firsts), cat(seconds)})), expected[rank]);
}

RANKS_TEST(Agreement, 4_ACollectiveFallsBackToItsOwnSlot, 2) {
  join();
  const dist::ProcessGroup other = dist::new_group({0, 1});
  const Tensor a = summed(mine(1).exp().log().round());
  read_on(1, a);
  const Tensor h = summed(mine(10), other);
  const Tensor b = summed(h + mine(100));
  EXPECT_EQ(values(cat({a, h, b})), Values({3, 12, 126}));
}

RANKS_TEST(Agreement, 5_OneGroupAcceptsAPrefetchAndAnotherRefuses, 3) {
  const int rank = join();
  const dist::ProcessGroup g = dist::new_group({0, 1});
  const dist::ProcessGroup h = dist::new_group({0, 2});
  // Each is too large to share a bucket, so the second of each group is prefetched instead.
  const auto gather = [](const Tensor& x, dist::ProcessGroup group) {
    return dist::all_gather(x.expand({1 << 20}), group).view({2, -1}).select(1, 0);
  };
  std::vector<Tensor> results;
  if (g.is_member()) results.push_back(gather(mine(1), g));
  if (rank == 1) values(results[0]);
  if (h.is_member()) results.push_back(gather(mine(10), h));
  if (g.is_member()) results.push_back(gather(mine(100), g));
  if (h.is_member()) results.push_back(gather(rank == 0 ? results.back()[1] : mine(1000), h));
  const std::vector<Values> expected = {
      {1, 2, 1, 21, 1, 101, 101, 2001}, {1, 2, 1, 101}, {1, 21, 101, 2001}};
  EXPECT_EQ(values(cat(results)), expected[rank]);
}

RANKS_TEST(Agreement, 6_ASplitBucketOfGathersKeepsItsValues, 2) {
  join();
  const Since since;
  const Tensor a = dist::all_gather(cat({mine(1), mine(2)}));
  read_on(0, a);
  const Tensor b = dist::all_gather(mine(10));
  const Tensor c = dist::all_gather(mine(100));
  EXPECT_EQ(values(cat({a, b, c})), Values({1, 1, 2, 3, 1, 11, 1, 101}));
  EXPECT_EQ(since(&Stats::launches), 2);
}

RANKS_TEST(Agreement, 7_AFlushWithNothingOfAGroupDoesNotSplitItsBucket, 3) {
  const int rank = join();
  const dist::ProcessGroup g = dist::new_group({0, 1});
  const dist::ProcessGroup h = dist::new_group({0, 2});
  const Since since;
  if (h.is_member()) read_on(0, summed(mine(1), h));
  if (g.is_member()) {
    const Tensor a = summed(mine(10), g);
    const Tensor b = summed(mine(100), g);
    EXPECT_EQ(values(cat({a, b})), Values({12, 102}));
  }
  EXPECT_EQ(since(&Stats::launches), rank == 0 ? 2 : 1);
}

RANKS_TEST(Agreement, 8_AFlushLetsAPeerGoOnWhileThisRankBlocksElsewhere, 2) {
  const int rank = join();
  const Tensor a = summed(mine(1));
  if (rank == 0) {
    flush();
    test::await_signal("read");
  }
  EXPECT_EQ(values(a), Values({3}));
  test::send_signal("read");
}

TEST(Agreement, 8_WithoutTheFlushThePeerTimesOut) {
  test::expect_ranks_pass({.ranks = 2, .environment = {{"TARRY_TIMEOUT", "3"}}}, [] {
    const int rank = join();
    const Tensor a = summed(mine(1));
    if (rank == 0) test::await_signal("gave up");
    EXPECT_THAT([&] { values(a); }, throws("waiting for rank 0: collective 0 of group 0"));
    EXPECT_THAT([&] { values(a); }, throws("in all_reduce at agreement_test.cpp:"));
    test::send_signal("gave up");
  });
}

// Ranks 0 and 1 make one call and rank 2 another, after a collective on which they all agree.
void expect_mismatch(const std::function<void(const Tensor&)>& other_call,
                     const std::string& words) {
  const test::JobOutcome job = test::run_ranks({.ranks = 3}, [&] {
    const int rank = join();
    EXPECT_EQ(values(summed(mine(1))), Values({6}));
    const Tensor x = ones({2, 3});
    const Tensor unrelated = x * 2;
    try {
      if (rank == 2) return other_call(x);
      values(summed(x));
    } catch (const Error& error) {
      std::printf("%s\n", error.what());
      EXPECT_EQ(stats().launches, 1);
      EXPECT_EQ(values(unrelated), Values(6, 2));
      EXPECT_THAT([&] { summed(x); }, throws(error.what()));
    }
  });
  const size_t start = job.outputs[0].find("[agreement]");
  ASSERT_NE(start, std::string::npos) << job.output;
  const size_t end = job.outputs[0].find('\n', job.outputs[0].find("rank 2", start));
  const std::string error = job.outputs[0].substr(start, end - start);
  EXPECT_THAT(error, HasSubstr("disagree about collective 1 of group 0"));
  const std::string call =
      test::on_gpu() ? "all_reduce(f32[2, 3], sum) on cuda" : "all_reduce(f32[2, 3], sum)";
  EXPECT_THAT(error, HasSubstr("rank 1 called " + call + " at agreement_test.cpp:"));
  EXPECT_THAT(error, HasSubstr("rank 2 " + words));
  for (const std::string& output : job.outputs) EXPECT_THAT(output, HasSubstr(error));
  EXPECT_EQ(job.statuses, std::vector({0, 0, words == "exited" ? 1 : 0})) << job.output;
}

TEST(Agreement, 9_AMismatchIsTheSameErrorOnAllMembers) {
  expect_mismatch([](const Tensor& x) { values(summed(x[0])); }, "called all_reduce(f32[3], sum)");
  expect_mismatch(
      [](const Tensor& x) {
        values(summed(x.view({3, 2})));
      },
      "called all_reduce(f32[3, 2]");
  expect_mismatch([](const Tensor& x) { values(summed(x.to(kInt32))); },
                  "called all_reduce(i32[2, 3]");
  expect_mismatch([](const Tensor& x) { values(dist::all_gather(x)); }, "called all_gather(");
  expect_mismatch([](const Tensor& x) { values(dist::all_reduce(x, ReduceOp::MAX)); },
                  "called all_reduce(f32[2, 3], max)");
  expect_mismatch([](const Tensor&) {}, "exited");
}

}  // namespace
}  // namespace tarry
