// For the quiet_*_test.cpp files: every public call that is not in the table of
// docs/synchronization.md neither flushes nor blocks, even on values that are pending.
// completeness_test.sh checks that none is missing.
#pragma once

#include "tests/support/tensors.h"

namespace tarry {

// Neither rank may end the job while the other is still recording.
inline void meet() {
  test::send_signal(std::to_string(test::rank()));
  test::await_signal(std::to_string(1 - test::rank()));
}

// Runs the calls under a guard, and checks the counters too, in case something gets past it. The
// process then ends without running what they recorded.
inline void expect_quiet(const std::function<void()>& calls,
                         const std::function<void()>& prepare = {}) {
  const test::JobOutcome job = test::run_ranks({}, [&] {
    join();
    if (prepare) prepare();
    const Stats before = stats();
    {
      const SyncGuard guard;
      calls();
    }
    EXPECT_EQ(stats().flushes, before.flushes);
    EXPECT_EQ(stats().host_blocks, before.host_blocks);
    EXPECT_GT(stats().ops, before.ops);
    meet();
    std::_Exit(testing::Test::HasFailure() ? 1 : 7);
  });
  EXPECT_EQ(job.statuses, std::vector({7, 7})) << job.output;
}

}  // namespace tarry
