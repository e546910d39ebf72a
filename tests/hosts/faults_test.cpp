// Ranks that die, stop or leave. TARRY_TEST_FAULTS sets how many faults each random test injects,
// and TARRY_TEST_SEED the seed of the first.
#include <cmath>
#include <csignal>
#include <random>
#include <thread>

#include <tarry/distributed/process_group.h>

#include "backend/transport/job.h"
#include "backend/variables.h"
#include "tests/hosts/trainees.h"
#include "tests/support/ranks.h"

namespace tarry::test {
namespace {

using namespace std::chrono_literals;
using testing::AnyOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr int kRanks = 4;
constexpr int kShortTimeout = 2;
// After the timeout comes a roll call, which a silent rank drags out for two seconds.
constexpr auto kTimeToReportAStall = std::chrono::seconds(kShortTimeout + 2) + 4s;

enum class Phase : uint8_t { kStartUp, kTraining, kExit };

struct Fault {
  explicit Fault(int seed) : phase(static_cast<Phase>(seed % 3)) {
    std::mt19937 random(seed);
    victim = static_cast<int>(random() % kRanks);
    // Even on a scale of magnitudes, from 0.1 to 100 ms: how long a phase lasts is up to the load.
    const double exponent = std::uniform_real_distribution(2.0, 5.0)(random);
    delay = std::chrono::microseconds(std::lround(std::pow(10, exponent)));
    if (phase == Phase::kExit) delay /= 10;
  }

  // Starts the job, signals the victim at its moment, and says when that was.
  Clock::time_point inject(Trainees& job, int signal) const {
    job.start_all(phase == Phase::kExit ? 5 : kForEver);
    job.release();
    if (phase != Phase::kStartUp) job.await_training();
    if (phase == Phase::kExit) job[victim].await_output("leaving");
    std::this_thread::sleep_for(delay);
    job[victim].signal(signal);
    return Clock::now();
  }

  // A victim that got as far as leaving the job fails nobody.
  bool spared(Program& survivor) const { return phase == Phase::kExit && survivor.status() == 0; }

  Phase phase;
  int victim = 0;
  std::chrono::microseconds delay{};
};

void for_each_fault(int hosts, const std::function<void(const Fault&)>& test) {
  const int count = backend::number("TARRY_TEST_FAULTS", 1, 1'000'000).value_or(3);
  const int first = backend::number("TARRY_TEST_SEED", 0, 1'000'000'000).value_or(3 * hosts);
  for (int seed = first; seed < first + count; ++seed) {
    const Fault fault(seed);
    SCOPED_TRACE(fmt::format("seed {}, whose victim is rank {}", seed, fault.victim));
    test(fault);
  }
}

// Matches a list of ranks that has this one in it.
std::string ranks_with(int rank) { return fmt::format("ranks? ([0-9]+(, | and ))*{}", rank); }

// Of a rank that comes after rank 0 has given up, nothing more can be asked than to miss rank 0.
auto misses_at_start_up(int victim) {
  return ContainsRegex(
      fmt::format("waiting for ({}|{}).* to join job", ranks_with(victim), ranks_with(0)));
}

using Faults = OnHosts;

TEST_P(Faults, AKillAtAnyMomentFailsTheOthersWithinTwoSeconds) {
  for_each_fault(GetParam(), [](const Fault& fault) {
    Trainees job(kRanks, GetParam(), fault.phase == Phase::kStartUp ? kShortTimeout : 60);
    const Clock::time_point killed = fault.inject(job, SIGKILL);
    job[fault.victim].status();
    for (int rank = 0; rank < kRanks; ++rank) {
      Program& survivor = job[rank];
      if (rank == fault.victim || fault.spared(survivor)) continue;
      EXPECT_EQ(survivor.status(), 1) << survivor.output();
      // A rank that dies before it has called anyone is one that never started.
      if (fault.phase == Phase::kStartUp &&
          testing::Value(survivor.output(), misses_at_start_up(fault.victim))) {
        EXPECT_LT(survivor.failed_at() - killed, kTimeToReportAStall);
        continue;
      }
      EXPECT_THAT(survivor.output(), HasSubstr(fmt::format("rank {} died", fault.victim)));
      EXPECT_LT(survivor.failed_at() - killed, 2s) << survivor.output();
    }
  });
}

TEST_P(Faults, AStopAtAnyMomentIsNamedSoonAfterTheTimeout) {
  for_each_fault(GetParam(), [](const Fault& fault) {
    Trainees job(kRanks, GetParam(), kShortTimeout);
    const Clock::time_point stopped = fault.inject(job, SIGSTOP);
    for (int rank = 0; rank < kRanks; ++rank) {
      Program& survivor = job[rank];
      if (rank == fault.victim || fault.spared(survivor)) continue;
      EXPECT_EQ(survivor.status(), 1) << survivor.output();
      EXPECT_THAT(survivor.output(), HasSubstr("timed out after 2 s (TARRY_TIMEOUT)"));
      EXPECT_THAT(survivor.output(),
                  AnyOf(HasSubstr(fmt::format("rank {}: no answer", fault.victim)),
                        misses_at_start_up(fault.victim)));
      EXPECT_LT(survivor.failed_at() - stopped, kTimeToReportAStall) << survivor.output();
    }
    // Woken, it finds its job gone.
    Program& victim = job[fault.victim];
    victim.signal(SIGCONT);
    if (!fault.spared(victim)) {
      EXPECT_EQ(victim.status(), 1) << victim.output();
    }
  });
}

TEST_P(Faults, AShortStopIsSurvived) {
  Trainees job(kRanks, GetParam());
  job.start_all(50);
  job.release();
  for (const int victim : {3, 0, 1}) {
    job[victim].signal(SIGSTOP);
    std::this_thread::sleep_for(50ms);
    job[victim].signal(SIGCONT);
    job.await_training();
  }
  job.expect_success();
}

TEST_P(Faults, AnEarlyExitIsNamedOnEveryRank) {
  Trainees job(kRanks, GetParam());
  for (int rank = 0; rank < kRanks; ++rank) job.start(rank, rank == 2 ? 3 : kForEver);
  job.release();
  for (int rank = 0; rank < kRanks; ++rank) {
    EXPECT_EQ(job[rank].status(), 1) << job[rank].output();
    EXPECT_THAT(job[rank].output(), ContainsRegex("rank 2[^\n]*(exit|left)"));
  }
}

TEST(FirstGroup, ADeathBeforeItIsMadeEndsInAnErrorAndNoCrash) {
  const JobOutcome job = run_ranks({.ranks = 2}, [] {
    if (rank() == 1) {
      distributed::init_process_group();
      return;
    }
    const auto joined = backend::join_job(backend::Settings::from_environment());
    raise(SIGKILL);
  });
  EXPECT_THAT(job.statuses, testing::ElementsAre(128 + SIGKILL, 1)) << job.output;
  EXPECT_THAT(job.outputs[1], HasSubstr("rank 0 died"));
}

// Gives the process of the last rank.
pid_t launch_until_training(Trainees& job, int hosts) {
  for (int host = 0; host < hosts; ++host) job.launch(host, kForEver);
  for (int rank = 0; rank < kRanks; ++rank) {
    job[rank * hosts / kRanks].await_output(is_training(rank, kRanks));
  }
  return std::stoi(job[hosts - 1].await_output("rank 3 is process "));
}

TEST_P(Faults, EveryLauncherBlamesTheRankThatWasKilled) {
  const int hosts = GetParam();
  Trainees job(kRanks, hosts);
  kill(launch_until_training(job, hosts), SIGKILL);
  Program& own = job[hosts - 1];
  EXPECT_EQ(own.status(), 128 + SIGKILL);
  EXPECT_THAT(own.output(), ContainsRegex("\\[rank 2\\] error: [^\n]*rank 3 died"));
  EXPECT_THAT(own.output(), HasSubstr("[launch] rank 3 failed first: it was killed by signal 9"));
  if (hosts == 1) return;
  EXPECT_EQ(job[0].status(), 1);
  EXPECT_THAT(job[0].output(),
              ContainsRegex("\\[launch\\] the cause lies with rank 3, on node 1; here "
                            "rank [01] exited with status 1"));
}

TEST_P(Faults, TheLauncherEndsAStoppedRank) {
  const int hosts = GetParam();
  Trainees job(kRanks, hosts, 2 * kShortTimeout);
  kill(launch_until_training(job, hosts), SIGSTOP);
  for (int host = 0; host < hosts; ++host) {
    EXPECT_EQ(job[host].status(), 1);
    EXPECT_THAT(job[host].output(), HasSubstr("rank 3: no answer"));
  }
  EXPECT_THAT(job[hosts - 1].output(), HasSubstr("; stopped rank 3\n"));
}

INSTANTIATE_ON_HOSTS(Faults);

}  // namespace
}  // namespace tarry::test
