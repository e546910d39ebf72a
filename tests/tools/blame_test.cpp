#include <gmock/gmock.h>

#include <fstream>
#include <thread>

#include "backend/transport/job.h"
#include "tests/support/ranks.h"

namespace tarry {
namespace {

// The launcher leaves a rank that has exited as a zombie until the job is over.
void await_exit(const std::string& pid) {
  for (std::string field; field != "Z";) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    std::ifstream("/proc/" + pid + "/stat") >> field >> field >> field;
  }
}

// Rank 1 breaks the job, but exits with `status` only after rank 0 has noticed and gone.
test::JobOutcome run_slow_culprit(bool gives_reason, int status) {
  return test::run_ranks({.ranks = 2}, [=] {
    auto job = backend::join_job(backend::Settings::from_environment());
    if (test::rank() == 0) {
      job->control().post(1, {}, std::to_string(getpid()));
      job->control().receive(1, {}, "nothing");
      return;
    }
    const std::string peer = job->control().receive(0, {}, "its pid").value_or("");
    if (gives_reason) job->control().fail("out of memory");
    job.reset();
    await_exit(peer);
    std::exit(status);
  });
}

TEST(Blame, FallsOnTheCauseAndNotOnThePeerThatExitedSooner) {
  for (const bool gives_reason : {false, true}) {
    const test::JobOutcome job = run_slow_culprit(gives_reason, 5);
    ASSERT_THAT(job.statuses, testing::ElementsAre(1, 5)) << job.output;
    EXPECT_THAT(job.outputs[0], testing::HasSubstr(gives_reason ? "out of memory" : "rank 1 died"));
    EXPECT_EQ(job.first_failure, 1);
  }
}

TEST(Blame, NeverFallsOnARankThatSucceeded) {
  EXPECT_EQ(run_slow_culprit(/*gives_reason=*/false, 0).first_failure, 0);
}

}  // namespace
}  // namespace tarry
