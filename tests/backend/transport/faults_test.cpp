#include <csignal>
#include <thread>

#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kRank1Died[] = "[job] rank 1 died without leaving the job";

// All ranks are up before any joins, since a busy machine may be slow to start one.
std::unique_ptr<Job> join_with_short_timeout_on_rank_0() {
  Settings settings = Settings::from_environment();
  if (settings.rank == 0) settings.timeout = std::chrono::seconds(2);
  test::send_signal(std::to_string(settings.rank) + " is up");
  for (int rank = 0; rank < settings.world_size; ++rank) {
    test::await_signal(std::to_string(rank) + " is up");
  }
  return join_job(settings);
}

TEST(Faults, AKilledRankWakesEveryKindOfWait) {
  const test::JobOutcome job = test::run_ranks({.ranks = 5}, [] {
    const World world;
    const auto pair = world.rank < 2 ? world.job->connect(1, {0, 1}) : nullptr;
    world.barrier();
    std::byte byte{};
    const std::function<void()> waits[] = {
        [&] { pair->run({.op = &ir::ops::barrier}); }, [] { raise(SIGKILL); },
        [&] {
          world.transport->run(
              {.op = &ir::ops::exchange, .transfers = {{false, 0, &byte, {kUInt8, {}}}}});
        },
        [&] { world.control.receive(0, {}, "nothing"); },
        [&] {
          world.control.leave();
          throw Error(world.control.failure().value_or("no failure"));
        }};
    EXPECT_EQ(error_of(waits[world.rank]), kRank1Died);
  });
  EXPECT_THAT(job.statuses, ElementsAre(0, 128 + SIGKILL, 0, 0, 0)) << job.output;
}

RANKS_TEST(Faults, ADestroyedJobIsADeathThatAnIdleRankNotices, 2) {
  const World world;
  if (world.rank == 1) return;
  while (!world.control.failure()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(world.control.failure(), kRank1Died);
}

// A peer that closes its socket with messages unread resets the connection.
RANKS_TEST(Faults, AReasonOutlivesTheRankThatGaveIt, 2) {
  const World world;
  if (world.rank == 1) {
    world.control.receive(0, {}, "the first of many");
    return world.control.fail("the reason");
  }
  while (!world.control.failure()) world.control.post(1, {}, "unread");
  EXPECT_EQ(world.control.failure(), "the reason");
}

RANKS_TEST(Faults, ACallWhosePeersDidTheirPartCompletes, 2) {
  const World world;
  std::vector<float> values{static_cast<float>(world.rank + 1)};
  world.transport->run(sum_of(values));
  world.control.fail("too late to matter");
  EXPECT_THAT(values, ElementsAre(3));
  EXPECT_EQ(error_of([&] { world.control.receive(world.rank, {}, "nothing"); }),
            "too late to matter");
}

RANKS_TEST(Faults, ADepartureFailsTheCallTheJobAndLaterCalls, 3) {
  const World world;
  if (world.rank == 1) return world.control.leave();
  std::vector<float> values(4);
  if (world.rank == 2) {
    const auto reversed = world.job->connect(1, {2, 1});
    const std::string error = error_of([&] { reversed->run(sum_of(values)); });
    EXPECT_EQ(error, "[all_reduce] rank 1 left the job without making the call that rank 2 is in");
    values.clear();
    EXPECT_EQ(error_of([&] { reversed->run(sum_of(values)); }), error);
  } else {
    EXPECT_THAT(error_of([&] { world.control.receive(2, {}, "nothing"); }),
                HasSubstr("[all_reduce] rank 1 left the job"));
  }
}

RANKS_TEST(Faults, ADepartureSparesGroupsWithoutThatRank, 3) {
  const World world;
  if (world.rank != 1) {
    EXPECT_EQ(world.control.receive(1, {}, "nothing"), std::nullopt);
    std::vector<float> values{1};
    world.job->connect(1, {0, 2})->run(sum_of(values));
    EXPECT_THAT(values, ElementsAre(2));
  }
  world.control.leave();
  EXPECT_EQ(world.control.failure(), std::nullopt);
}

RANKS_TEST(Faults, AStalledCollectiveNamesTheAbsentRanks, 3) {
  const auto job = join_with_short_timeout_on_rank_0();
  const auto transport = job->connect(0, {0, 2, 1});
  EXPECT_EQ(error_of([&] {
              if (test::rank() == 0) transport->run({.op = &ir::ops::barrier});
              job->control().receive(0, {}, "nothing");
            }),
            "[barrier] rank 0 timed out after 2 s (TARRY_TIMEOUT) waiting for ranks 2 and 1");
}

RANKS_TEST(Faults, AMissingMessageNamesThePeerAndThePurpose, 2) {
  const auto job = join_with_short_timeout_on_rank_0();
  EXPECT_EQ(error_of([&] { job->control().receive(1 - test::rank(), {}, "its offer"); }),
            "[job] rank 0 timed out after 2 s (TARRY_TIMEOUT) waiting for rank 1: its offer");
}

RANKS_TEST(Faults, AllToAllCountsThatDifferAreOneErrorOnEveryMember, 3) {
  const World world;
  std::vector<float> input(8, 1);
  std::vector<float> output(8, 0);
  const CollectiveCall call{.op = &ir::ops::all_to_all,
                            .dtype = kFloat32,
                            .segments = {{address(input), address(output)}},
                            .send_counts = {2, 2, 2},
                            .receive_counts = {2, world.rank == 2 ? 3 : 2, 2}};
  EXPECT_EQ(error_of([&] { world.transport->run(call); }),
            "[all_to_all] rank 1 sends 2 elements to rank 2, which expects 3");
  EXPECT_THAT(output, testing::Each(0));
}

RANKS_TEST(Faults, MembersThatDisagreeAboutAGroupFailTheJob, 3) {
  const World world;
  world.barrier();
  EXPECT_EQ(error_of([&] {
              if (world.rank == 0) world.job->connect(1, {0, 1, 2});
              if (world.rank == 1) world.job->connect(1, {0, 1});
              world.control.receive(world.rank, {}, "nothing");
            }),
            "[connect] group 1 has ranks 0, 1 and 2 on rank 0, but ranks 0 and 1 on rank 1");
}

TEST(Faults, AGroupNeedsDistinctRanksOfTheJob) {
  const auto error = [](const std::vector<int>& ranks) {
    return error_of([&] { join_job({})->connect(1, ranks); });
  };
  EXPECT_EQ(error({0, 0}),
            "[connect] group 1 lists ranks 0 and 0, but needs distinct ranks below 1");
  EXPECT_THAT(error({0, 1}), HasSubstr("distinct ranks below 1"));
  EXPECT_EQ(error({}), "[connect] rank 0 is not in group 1");
}

}  // namespace
}  // namespace tarry::backend
