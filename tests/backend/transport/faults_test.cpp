#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kRank1Died[] = "[job] rank 1 died without leaving the job";

SHAPES_SUITE(Faults);

TEST_P(Faults, AKilledRankWakesEveryKindOfWait) {
  const test::JobOutcome job = test::run_ranks(job_of(GetParam(), 5), [] {
    const World world;
    const auto pair = world.rank < 2 ? world.job->connect(1, {0, 1}) : nullptr;
    await_all("is ready");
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

SHAPES_TEST(Faults, ADestroyedJobIsADeathThatAnIdleRankNotices, 2) {
  const World world;
  if (world.rank == 1) return;
  while (!world.control.failure()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(world.control.failure(), kRank1Died);
}

// A peer that closes its socket with messages unread resets the connection.
SHAPES_TEST(Faults, AReasonOutlivesTheRankThatGaveIt, 2) {
  const World world;
  if (world.rank == 1) {
    world.control.receive(0, {}, "the first of many");
    return world.control.fail("the reason");
  }
  while (!world.control.failure()) world.control.post(1, {}, "unread");
  EXPECT_EQ(world.control.failure(), "the reason");
}

SHAPES_TEST(Faults, ACallWhosePeersDidTheirPartCompletes, 2) {
  const World world;
  std::vector<float> values{static_cast<float>(world.rank + 1)};
  world.transport->run(sum_of(values));
  world.control.fail("too late to matter");
  EXPECT_THAT(values, ElementsAre(3));
  EXPECT_EQ(error_of([&] { world.control.receive(world.rank, {}, "nothing"); }),
            "too late to matter");
}

SHAPES_TEST(Faults, ADepartureFailsTheCallTheJobAndLaterCalls, 3) {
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

SHAPES_TEST(Faults, ADepartureSparesGroupsWithoutThatRank, 3) {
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

SHAPES_TEST(Faults, AStalledCollectiveNamesTheAbsentRanks, 4) {
  const auto job = join_with_short_timeout_on({0});
  const auto transport = test::rank() != 2 ? job->connect(0, {0, 3, 1}) : nullptr;
  EXPECT_EQ(error_of([&] {
              if (test::rank() == 0) transport->run({.op = &ir::ops::barrier});
              job->control().receive(0, {}, "nothing");
            }),
            "[barrier] rank 0 timed out after 2 s (TARRY_TIMEOUT) waiting for ranks 3 and 1");
}

RANKS_TEST(Receive, AMissingMessageNamesThePeerAndThePurpose, 2) {
  const auto job = join_with_short_timeout_on({0});
  EXPECT_EQ(error_of([&] { job->control().receive(1 - test::rank(), {}, "its offer"); }),
            "[job] rank 0 timed out after 2 s (TARRY_TIMEOUT) waiting for rank 1: its offer");
}

SHAPES_TEST(Faults, AllToAllCountsThatDifferAreOneErrorOnEveryMember, 3) {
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

struct Located final : Witness {
  std::string whereabouts() override { return fmt::format("at line {}", test::rank()); }
  std::string last_met(int /*peer*/) override { return ""; }
};

TEST_P(Faults, AMismatchShowsWhereItsTwoRanksAre) {
  for (const ir::OpDef* op : {&ir::ops::exchange, &ir::ops::all_to_all}) {
    test::expect_ranks_pass(job_of(GetParam(), 3), [&] {
      const World world;
      world.control.set_witness(std::make_shared<Located>());
      await_all("is ready");
      std::vector<float> values(2);
      CollectiveCall call{.op = op,
                          .dtype = kFloat32,
                          .segments = {{address(values), address(values)}},
                          .send_counts = {0, 0, world.rank == 1 ? 1 : 0},
                          .receive_counts = {0, 0, 0}};
      const int peer = world.rank == 1 ? 2 : 1;
      call.transfers = {{world.rank == 1, peer, address(values), {kFloat32, {world.rank}}}};
      EXPECT_THAT(error_of([&] { world.transport->run(call); }),
                  testing::EndsWith("\n  rank 1: at line 1\n  rank 2: at line 2"));
    });
  }
}

// The survivors are reading and writing when the connections break. They then unmap their buffers,
// so that a late touch would be a crash.
TEST_P(Faults, ADeathAmidAPayloadIsAnErrorAndNoSignal) {
  for (const int delay_ms : {0, 3, 17}) {
    const test::JobOutcome job = test::run_ranks(job_of(GetParam(), 3), [&] {
      const World world;
      std::vector<float> values(9 << 20);  // Enough for malloc to map it on its own.
      await_all("is ready");
      if (world.rank == 1) {
        std::thread([=] {
          std::this_thread::sleep_for(std::chrono::milliseconds(delay_ms));
          raise(SIGKILL);
        }).detach();
      }
      EXPECT_EQ(error_of([&] {
                  while (true) world.transport->run(sum_of(values));
                }),
                kRank1Died);
      values = std::vector<float>();
      test::send_signal(fmt::format("{} has let go", world.rank));
      test::await_signal(fmt::format("{} has let go", 2 - world.rank));
    });
    EXPECT_THAT(job.statuses, ElementsAre(0, 128 + SIGKILL, 0)) << job.output;
  }
}

// Being stopped interrupts the system calls of every thread.
SHAPES_TEST(Faults, ARankThatIsStoppedAndContinuedCarriesOn, 3) {
  const World world;
  std::vector<float> values{world.rank == 0 ? static_cast<float>(getpid()) : 0};
  world.transport->run(sum_of(values));
  const auto rank_0 = static_cast<pid_t>(values[0]);
  if (world.rank == 0) {
    raise(SIGSTOP);
    test::send_signal("continued");
  }
  while (world.rank == 1 && !test::has_signal("continued")) {
    kill(rank_0, SIGCONT);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  values = {1};
  world.transport->run(sum_of(values));
  EXPECT_THAT(values, ElementsAre(3));
  world.control.leave();
}

// Its farewell does not queue behind its payload.
SHAPES_TEST(Faults, ARootThatSendsAndLeavesSpoilsNothing, 4) {
  const World world;
  std::vector<float> values(1 << 20, static_cast<float>(world.rank));
  CollectiveCall call = sum_of(values);
  call.op = &ir::ops::broadcast;
  call.root = 1;
  world.transport->run(call);
  world.control.leave();
  EXPECT_EQ(std::ranges::count(values, 1), std::ssize(values));
  EXPECT_EQ(world.control.failure(), std::nullopt);
}

SHAPES_TEST(Faults, MembersThatDisagreeAboutAGroupFailTheJob, 3) {
  const World world;
  await_all("is ready");
  EXPECT_EQ(error_of([&] {
              if (world.rank == 0) world.job->connect(1, {0, 1, 2});
              if (world.rank == 1) world.job->connect(1, {0, 1});
              world.control.receive(world.rank, {}, "nothing");
            }),
            "[connect] group 1 has ranks 0, 1 and 2 on rank 0, but ranks 0 and 1 on rank 1");
}

TEST(Connect, AGroupNeedsDistinctRanksOfTheJob) {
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
