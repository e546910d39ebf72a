// What the ranks are told when one of them disagrees, stalls or fails.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

using test::await_signal;
using test::send_signal;
using testing::ContainsRegex;
using testing::HasSubstr;
using Clock = std::chrono::steady_clock;

std::string at(int line) { return fmt::format("at diagnosis_test.cpp:{}", line); }

std::string error_of(const std::function<void()>& call) {
  try {
    call();
    synchronize();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// The timeout also covers the start, which can be slow on a loaded machine.
test::JobOptions impatient(int ranks) {
  return {.ranks = ranks, .environment = {{"TARRY_TIMEOUT", test::on_gpu() ? "10" : "3"}}};
}

// ---- Mismatches

RANKS_TEST(Mismatch, OfRootsNamesBothLinesAndMovesNothing, 2) {
  const int rank = join();
  const Tensor x = full({2}, rank + 1.0);
  const int start = __LINE__;
  const std::string error = error_of([&] {
    if (rank == 0) dist::broadcast(x, 0);
    if (rank == 1) dist::broadcast(x, 1);
  });
  EXPECT_THAT(error, ContainsRegex("rank 0 called broadcast.f32.2., root 0.* " + at(start + 2)));
  EXPECT_THAT(error, ContainsRegex("rank 1 called broadcast.f32.2., root 1.* " + at(start + 3)));
  EXPECT_EQ(stats().launches, 0);
}

RANKS_TEST(Mismatch, OfASendAndItsReceiveNamesBothLines, 2) {
  const int rank = join();
  const int start = __LINE__;
  const std::string error = error_of([&] {
    if (rank == 0) dist::send(ones({3}), 1);
    if (rank == 1) dist::recv(ones({2}), 0);
  });
  EXPECT_THAT(error, HasSubstr("rank 0 sends f32[3] to rank 1, which expects f32[2]"));
  EXPECT_THAT(error, HasSubstr("rank 0: in send " + at(start + 2)));
  EXPECT_THAT(error, HasSubstr("rank 1: in recv " + at(start + 3)));
}

RANKS_TEST(Mismatch, OfAllToAllSizesNamesBothLines, 2) {
  const int rank = join();
  const int start = __LINE__;
  const std::string error = error_of([&] {
    if (rank == 0) dist::all_to_all(ones({2}), {1, 1}, {1, 1});
    if (rank == 1) dist::all_to_all(ones({2}), {2, 1}, {1, 1});
  });
  EXPECT_THAT(error, HasSubstr("rank 0: in all_to_all " + at(start + 2)));
  EXPECT_THAT(error, HasSubstr("rank 1: in all_to_all " + at(start + 3)));
}

TEST(Mismatch, OfCallSitesIsFoundOnRequest) {
  const int start = __LINE__;
  const auto a = [] { return dist::all_reduce(of({1})); };
  const auto b = [] { return dist::all_reduce(of({10})); };
  test::expect_ranks_pass({.environment = {{"TARRY_CHECK_CALL_SITES", "1"}}}, [&] {
    const int rank = join();
    // The same plan serves calls from either line.
    EXPECT_EQ(values(a()), Values({2}));
    EXPECT_EQ(values(b()), Values({20}));
    const std::string error = error_of([&] { values(rank == 0 ? a() : b()); });
    EXPECT_THAT(error, HasSubstr("collective 2 of group 0, or about its line"));
    EXPECT_THAT(error, ContainsRegex("rank 0 called [^\n]* " + at(start + 1)));
    EXPECT_THAT(error, ContainsRegex("rank 1 called [^\n]* " + at(start + 2)));
  });
}

// ---- Stalls

TEST(Stall, NamesTheCollectiveTheAbsentRanksAndWhereEachIs) {
  test::expect_ranks_pass(impatient(4), [] {
    const int rank = join();
    const int start = __LINE__;
    dist::barrier();
    if (rank == 3) dist::all_gather(ones({}, kCPU)), dist::ibarrier();
    if (rank % 2 == 1) await_signal("told");
    const std::string error = error_of([] { dist::all_gather(ones({}, kCPU)); });
    send_signal("told");
    EXPECT_THAT(error, HasSubstr("waiting for ranks 1 and 3: collective 1 of group 0"));
    EXPECT_THAT(error, HasSubstr("ranks 0 and 2: in all_gather " + at(start + 4)));
    const std::string barrier =
        "last reached barrier " + at(start + 1) + " (collective 0 of group 0)";
    EXPECT_THAT(error, HasSubstr("rank 1: " + barrier + "\n"));
    EXPECT_THAT(error, HasSubstr("rank 3: " + barrier +
                                 "; has recorded but not flushed all_gather " + at(start + 2)));
  });
}

TEST(Stall, ShowsASendThatWasNeverFlushed) {
  test::expect_ranks_pass(impatient(2), [] {
    const int rank = join();
    const int start = __LINE__;
    if (rank == 0) dist::send(ones({}, kCPU), 1), await_signal("told");
    const std::string error = error_of([&] {
      if (rank == 1) dist::recv(ones({}, kCPU), 0);
      if (rank == 0) dist::barrier();
    });
    send_signal("told");
    EXPECT_THAT(error,
                HasSubstr("rank 0: has reached no collective; has recorded but not flushed send " +
                          at(start + 1)));
    error_of([] {});
  });
}

TEST(Stall, OfTwoGroupsInOppositeOrdersShowsTheCycle) {
  test::expect_ranks_pass(impatient(2), [] {
    const int rank = join();
    const dist::ProcessGroup groups[] = {dist::new_group({0, 1}), dist::new_group({0, 1})};
    const std::string error = error_of([&] { dist::barrier(groups[rank]); });
    EXPECT_THAT(error, ContainsRegex("rank 0: in barrier [^\n]*collective 0 of group 1"));
    EXPECT_THAT(error, ContainsRegex("rank 1: in barrier [^\n]*collective 0 of group 2"));
  });
}

TEST(Stall, OfASendThatMeetsAnotherKindNamesBothCalls) {
  test::expect_ranks_pass(impatient(2), [] {
    const int rank = join();
    const int start = __LINE__;
    const std::string error = error_of([&] {
      if (rank == 0) dist::send(ones({}, kCPU), 1);
      if (rank == 1) dist::all_reduce(ones({}, kCPU));
    });
    EXPECT_THAT(error, HasSubstr("rank 0: in send " + at(start + 2)));
    EXPECT_THAT(error, HasSubstr("rank 1: in all_reduce " + at(start + 3)));
  });
}

// Rank 1 stops after a barrier, and rank 0 goes on to `next`.
test::JobOutcome run_with_a_stopped_rank(const std::function<void()>& next) {
  test::JobOptions options = impatient(2);
  options.grace = {};
  return test::run_ranks(options, [&] {
    const int rank = join();
    dist::barrier();
    if (rank == 1) raise(SIGSTOP);
    next();
  });
}

TEST(Stall, OfAStoppedRankSaysWhereItWasLastSeen) {
  const test::JobOutcome job = run_with_a_stopped_rank([] { dist::barrier(); });
  EXPECT_THAT(job.outputs[0],
              ContainsRegex("rank 1: no answer, so stopped or cut off; last seen in "
                            "barrier at [^ ]* .collective 0 of group 0."));
}

TEST(Stall, DoesNotKeepARankFromExiting) {
  const test::JobOutcome job = run_with_a_stopped_rank([] {});
  EXPECT_EQ(job.statuses[0], 1) << job.output;
  EXPECT_THAT(job.outputs[0], HasSubstr("waiting for rank 1: the end of the job"));
}

TEST(Stall, IsNotWhatARankThatWorksOnAloneHas) {
  if (test::on_gpu()) GTEST_SKIP() << "it uses no tensor";
  test::expect_ranks_pass(impatient(2), [] {
    if (join() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(3500));
  });
}

// Rank 1 comes to the barrier's round at once, while rank 0 reads the end of a relay that is slow
// but never stalls.
TEST(Stall, NorWhatARankThatReadsSlowWorkHas) {
  if (test::on_gpu()) GTEST_SKIP() << "its tensors are on the CPU";
  test::expect_ranks_pass(impatient(3), [] {
    const int rank = join();
    const dist::ProcessGroup pair = dist::new_group({0, 1});
    Tensor sum = zeros({});
    for (int i = 0; i < 4; ++i) {
      if (rank == 2) {
        std::this_thread::sleep_for(std::chrono::seconds(1));
        for (const int peer : {0, 1}) dist::send(ones({}), peer);
        synchronize();
      } else {
        sum = sum + dist::recv(sum, 2);
      }
    }
    if (rank == 0) {
      EXPECT_EQ(sum.item<int>(), 4);
    }
    if (pair.is_member()) dist::barrier(pair);
  });
}

// ---- Failures

// Rank 1 fails while its peers wait for it, one in a read and one in a receive.
void expect_peers_to_be_told(const std::function<void()>& go_wrong, const std::string& words) {
  const test::JobOutcome job = test::run_ranks({.ranks = 3}, [&] {
    const int rank = join();
    dist::all_reduce(ones({})).item();
    dist::barrier();
    if (rank == 1) {
      await_signal("0");
      await_signal("2");
      send_signal("failing");
      return go_wrong();
    }
    const Tensor awaited = rank == 0 ? dist::all_reduce(ones({})) : dist::recv(ones({}), 1);
    flush();
    send_signal(std::to_string(rank));
    await_signal("failing");
    const Clock::time_point start = Clock::now();
    EXPECT_THAT([&] { awaited.item(); }, throws(words));
    EXPECT_LT(Clock::now() - start, std::chrono::seconds(2));
    send_signal("told");
  });
  EXPECT_EQ(job.statuses[0], 0) << job.output;
  EXPECT_EQ(job.statuses[2], 0) << job.output;
}

TEST(Failure, AnUncaughtExceptionIsQuoted) {
  const auto throw_on_a_thread = [] {
    std::thread([] { throw std::runtime_error("the disk is full"); }).join();
  };
  expect_peers_to_be_told(throw_on_a_thread, "rank 1 threw: the disk is full");
}

// With no handler nothing unwinds, so a lock that is held at the throw stays held.
TEST(Failure, AnErrorOfTarrysOwnThatNobodyCatchesEndsTheJob) {
  const std::function<void(const Tensor&)> calls[] = {
      [](const Tensor& bad) { bad.item(); }, [](const Tensor&) { synchronize(); },
      [](const Tensor& bad) { dist::all_reduce_(bad).synchronize(); },
      [](const Tensor& bad) {
        const SyncGuard guard;
        bad.item();
      }};
  for (const auto& call : calls) {
    const test::JobOutcome job = test::run_ranks({.time_limit = std::chrono::seconds(50)}, [&] {
      if (join() == 1) std::thread([&] { call(ones({1}).gather(0, ones({1}, kInt64))); }).join();
      EXPECT_THAT(error_of([] { dist::all_reduce(ones({1})); }), HasSubstr("rank 1"));
    });
    EXPECT_EQ(job.statuses, std::vector({0, 128 + SIGABRT})) << job.output;
  }
}

TEST(Failure, AnExceptionThatEndsInAnExitIsQuoted) {
  const auto exit_in_a_handler = [] {
    try {
      ones({2, 3}).mm(ones({2, 3}));
    } catch (const Error&) {
      std::exit(4);
    }
  };
  expect_peers_to_be_told(exit_in_a_handler, "rank 1 exited with status 4: [mm]");
}

TEST(Failure, TheReasonForAnAbortIsQuoted) {
  const auto give_up = [] {
    dist::abort("the loss is NaN");
    await_signal("told");
  };
  expect_peers_to_be_told(give_up, "rank 1 gave up: the loss is NaN");
}

TEST(Failure, ADeathIsSeenThoughAForkedChildLivesOn) {
  const auto leave_a_child = [] {
    if (fork() == 0) await_signal("told");
    std::_Exit(3);
  };
  expect_peers_to_be_told(leave_a_child, "rank 1 died");
}

}  // namespace
}  // namespace tarry
