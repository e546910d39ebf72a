// Each way in which the GPU or its libraries can fail ends in an error that names the cause.
#include <nccl.h>
#include <nvrtc.h>

#include "tests/backend/gpu_runtime/emulated.h"

namespace tarry {
namespace {

using testing::HasSubstr;

const test::JobOptions kSmallGpu = {.ranks = 1,
                                    .environment = {{"TARRY_STAND_IN_MEMORY_MIB", "64"}}};

TEST(Memory, RunningOutFailsOnlyWhatNeededIt) {
  test::expect_ranks_pass(kSmallGpu, [] {
    const Tensor small = on_gpu({1, 2}) + 1;
    const Tensor huge = ones({100 << 20}, kCUDA);
    EXPECT_THAT([&] { values(huge[0]); },
                throws_regex("ones. no memory for the call at faults_test.cpp:.* out of memory: "
                             "cuda:0 has [0-9]+ of 64 MiB free"));
    EXPECT_EQ(values(small), Values({2, 3}));
    EXPECT_THAT([] { empty({100 << 20}).cuda(); }, throws("out of memory"));
    EXPECT_EQ(values(small * 2), Values({4, 6}));
  });
}

TEST(Memory, SpareBlocksOfOtherSizesAreFreedFirst) {
  test::expect_ranks_pass(kSmallGpu, [] {
    for (const int64_t mib : {40, 44, 48}) {
      const Tensor block = empty({mib << 18}, kCUDA);
      flush();
    }
    synchronize();
  });
}

TEST(Memory, RunningOutInACollectiveFailsEveryRank) {
  test::expect_ranks_pass({.environment = kSmallGpu.environment}, [] {
    const Tensor hog = empty({join() == 1 ? 12 << 20 : 1}, kCUDA);
    synchronize();
    EXPECT_THAT([] { values(dist::all_reduce(empty({8 << 20}, kCUDA))[0]); }, throws("no memory"));
    EXPECT_THAT([] { dist::barrier(); }, throws("no memory"));
    try {
      synchronize();
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("out of memory"));
    }
  });
}

TEST(Nvrtc, AFailureGivesTheSourceAndLosesNothing) {
  test::expect_ranks_pass({.ranks = 1, .environment = {{"TARRY_CACHE_DIR", "/dev/null"}}}, [] {
    const Tensor x = on_gpu({1, 2}) + 1;
    fail_next("nvrtcCompileProgram", NVRTC_ERROR_COMPILATION);
    EXPECT_THAT([&] { values(x); },
                throws_regex("NVRTC .* cannot compile a kernel for sm_90: .*__global__"));
    EXPECT_EQ(values(x), Values({2, 3}));
  });
}

RANKS_TEST(ACrashedDevice, FailsEveryLaterValueButNotTheCpu, 1) {
  const Tensor x = on_gpu({1, 2});
  values(x + 1);
  stand_in::hold_device(true);
  const Tensor y = x + 1;
  flush();
  stand_in::crash_device(cudaErrorIllegalAddress);
  for (const Tensor& each : {y, x}) {
    EXPECT_THAT([&] { values(each); }, throws_regex("cuda:0 has failed.*cudaErrorIllegalAddress"));
  }
  EXPECT_THAT([] { on_gpu({1}); }, throws("cuda:0 has failed"));
  EXPECT_EQ(values(of({1}) + 1), Values({2}));
}

// Both ranks must get an error that matches, when `sabotage` has been done on rank 1.
void expect_collective_fails(const std::function<void()>& sabotage, const std::string& pattern,
                             const char* timeout = "60") {
  test::expect_ranks_pass({.environment = {{"TARRY_TIMEOUT", timeout}}}, [&] {
    const Tensor x = on_gpu({1, 2});
    values(x * 2);
    test::send_signal("ready " + std::to_string(test::rank()));
    test::await_signal("ready " + std::to_string(1 - test::rank()));
    const int rank = join();
    EXPECT_EQ(values(dist::all_reduce(x * 2)), Values({4, 8}));
    dist::barrier();
    if (rank == 1) sabotage();
    EXPECT_THAT([&] { values(dist::all_reduce(x * 2)); }, throws_regex(pattern));
    EXPECT_EQ(calls("ncclCommAbort"), 1);
  });
}

TEST(Nccl, AFailedCallFailsEveryRank) {
  expect_collective_fails([] { fail_next("ncclAllReduce", ncclSystemError); },
                          "ncclAllReduce failed: .*on rank 1, in all_reduce on group 0"
                          ".*this rank was in all_reduce at faults_test.cpp:");
}

TEST(Nccl, AnAsynchronousErrorFailsEveryRank) {
  expect_collective_fails([] { fail_next("ncclCommGetAsyncError", ncclRemoteError); },
                          "a communicator failed: .*on rank 1");
}

TEST(Nccl, AStalledGpuTimesOutAndIsAborted) {
  expect_collective_fails([] { fail_next("ncclAllReduce", stand_in::kSilently); },
                          "timed out after 3 s .TARRY_TIMEOUT. waiting for rank .: NCCL has not "
                          "finished all_reduce on group 0",
                          "3");
}

TEST(Nccl, AnAbortThatHangsIsLeftBehind) {
  expect_collective_fails(
      [] {
        fail_next("ncclAllReduce", stand_in::kSilently);
        fail_next("ncclCommAbort", stand_in::kSilently);
      },
      "NCCL has not finished all_reduce", "3");
}

// Rank 1's kernel ends normally, and only then does its communicator show an error.
RANKS_TEST(Nccl, AResultIsNotGoodUntilEveryMemberHasFinishedIt, 2) {
  const int rank = join();
  const auto sum = [] { return dist::all_reduce(full({2}, 1.0, kCUDA)); };
  values(sum());
  dist::barrier();
  if (rank == 1) stand_in::hold_device(true);
  const int64_t launches = stats().launches;
  const Tensor doubtful = sum();
  flush();
  if (rank == 1) {
    while (stats().launches == launches) std::this_thread::yield();
    fail_next("ncclCommGetAsyncError", ncclSystemError);
    stand_in::hold_device(false);
  }
  EXPECT_THAT([&] { values(doubtful); }, throws_regex("a communicator failed: .*on rank 1"));
}

RANKS_TEST(Nccl, AFailureToConnectFailsEveryRank, 2) {
  if (join() == 1) fail_next("ncclCommInitRankConfig", ncclInvalidUsage);
  EXPECT_THAT([] { values(dist::all_reduce(ones({1}, kCUDA))); },
              throws_regex("ncclCommInitRankConfig failed: .*on rank 1"));
}

TEST(Nccl, APeerThatNeverArrivesIsNamed) {
  test::expect_ranks_pass({.environment = {{"TARRY_TIMEOUT", "3"}}}, [] {
    const Tensor x = on_gpu({1});
    if (join() == 0) {
      EXPECT_THAT([&] { values(dist::recv(x, 1)); }, throws("timed out after 3 s (TARRY_TIMEOUT) "
                                                            "waiting for rank 1"));
      return test::send_signal("timed out");
    }
    test::await_signal("timed out");
    EXPECT_THAT([] { dist::barrier(); }, throws("waiting for rank 1"));
  });
}

// Made before the GPU is opened, and so destroyed after it has been shut down.
struct ReportsAtExit {
  bool is_armed = false;
  ~ReportsAtExit() {
    if (!is_armed) return;
    std::printf("%ld finalized, %ld destroyed, %ld aborted\n", calls("ncclCommFinalize"),
                calls("ncclCommDestroy"), calls("ncclCommAbort"));
    try {
      on_gpu({1});
    } catch (const Error& error) {
      std::puts(error.what());
    }
  }
} reporter;

TEST(Exit, FinishesPendingWorkAndThenShutsNcclDown) {
  const test::JobOutcome job = test::run_ranks({}, [] {
    const int rank = join();
    reporter.is_armed = true;
    const Tensor sum = dist::all_reduce(on_gpu({1}));
    if (rank == 0) {
      EXPECT_EQ(values(sum), Values({2}));
    }
  });
  EXPECT_EQ(job.statuses, std::vector({0, 0})) << job.output;
  EXPECT_THAT(job.outputs, testing::Each(HasSubstr("1 finalized, 1 destroyed, 0 aborted")));
  EXPECT_THAT(job.outputs, testing::Each(HasSubstr("this late in the program's exit")));
}

TEST(Exit, CanStillCompileWhatAnotherThreadLeftPending) {
  test::expect_ranks_pass({.ranks = 1, .environment = {{"TARRY_CACHE_DIR", "/dev/null"}}}, [] {
    values(on_gpu({1}) + 1);
    std::thread([] {
      const Tensor pending = on_gpu({1}).exp();
      test::send_signal("recorded");
      std::this_thread::sleep_for(std::chrono::hours(1));
    }).detach();
    test::await_signal("recorded");
  });
}

TEST(Exit, FailsClearlyIfAStaticDestructorNeedsANewKernel) {
  struct Late {
    Tensor x = on_gpu({1, 2});
    ~Late() { x.add_(x.sum()); }
  };
  const test::JobOutcome job = test::run_ranks({.ranks = 1}, [] {
    static const Late late;
    values(late.x + 1);
  });
  EXPECT_EQ(job.statuses[0], 1);
  EXPECT_THAT(job.output, HasSubstr("this late in the program's exit"));
}

TEST(Exit, WithAnErrorAbortsNccl) {
  const test::JobOutcome job = test::run_ranks({}, [] {
    const int rank = join();
    reporter.is_armed = true;
    values(dist::all_reduce(on_gpu({1})));
    dist::barrier();
    if (rank == 1) std::exit(3);
    EXPECT_THAT([] { values(dist::all_reduce(on_gpu({1}))); }, throws("exited with status 3"));
  });
  EXPECT_EQ(job.statuses, std::vector({0, 3})) << job.output;
  EXPECT_THAT(job.outputs, testing::Each(HasSubstr("0 finalized, 0 destroyed, 1 aborted")));
}

}  // namespace
}  // namespace tarry
