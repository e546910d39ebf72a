// Tests that run on several ranks, each a fresh process. Link tarry_test_support.
//
//   RANKS_TEST(AllReduce, Sums, 2) {
//     dist::init_process_group();
//     EXPECT_EQ(dist::all_reduce(tarry::ones({})).item<float>(), 2);
//   }
//
//   TEST(Faults, ADeathIsReported) {
//     const test::JobOutcome job = test::run_ranks({.ranks = 2}, [] { ... });
//     EXPECT_EQ(job.statuses[1], 3) << job.output;
//     EXPECT_THAT(job.outputs[0], HasSubstr("rank 1 died"));
//   }
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/support/device.h"

namespace tarry::test {

struct JobOptions {
  int ranks = 2;
  // Pretended ones, which talk over loopback. Each gets an even, consecutive share of the ranks.
  int hosts = 1;
  std::vector<int> host_of_rank = {};  // For any other placement, in place of `hosts`.
  std::map<std::string, std::string> environment = {};  // TARRY_TIMEOUT is 60 unless given here.
  // How long the other ranks may go on after one has failed.
  std::chrono::milliseconds grace = std::chrono::seconds(15);
  // A job that takes longer is killed, and fails the test.
  std::chrono::milliseconds time_limit = std::chrono::seconds(200);
};

struct JobOutcome {
  std::vector<int> statuses;         // By rank; 128 + the signal for one that was killed.
  std::vector<std::string> outputs;  // By rank: stdout and stderr together.
  std::string output;                // All of it, each line labelled "[rank 1] ".
  int first_failure = -1;            // The rank that the launcher blames, if any.
};

// Runs `body` on each rank of a new job. A rank then calls std::exit, with status 1 if an
// expectation failed or the body threw, and otherwise 0.
//
// A rank is this test program run again, up to this call. Earlier calls in the same test give it
// the outcomes that they gave here, so it takes the same path. In a run on the GPU, ranks share one
// if there are too few for one each.
JobOutcome run_ranks(const JobOptions& options, const std::function<void()>& body);

// Fails the test, showing the output, unless every rank gets through `body` and exits with 0.
void expect_ranks_pass(const JobOptions& options, const std::function<void()>& body);

// The rest is for use within a body.
int rank();
int world_size();

// A path that is the same on every rank, and goes with the job.
std::string shared_file(const std::string& name);

// Signals between ranks that Tarry knows nothing about. One that has been sent stays sent.
void send_signal(const std::string& name);
bool has_signal(const std::string& name);
// Throws if the signal has not come within a minute.
void await_signal(const std::string& name);

}  // namespace tarry::test

#define RANKS_TEST_AFTER(prologue, suite, name, count)                                   \
  static void suite##_##name##_on_each_rank();                                           \
  TEST(suite, name) {                                                                    \
    prologue;                                                                            \
    ::tarry::test::expect_ranks_pass({.ranks = (count)}, suite##_##name##_on_each_rank); \
  }                                                                                      \
  static void suite##_##name##_on_each_rank()

#define RANKS_TEST(suite, name, count) RANKS_TEST_AFTER(, suite, name, count)
#define HUGE_RANKS_TEST(suite, name, count) \
  RANKS_TEST_AFTER(SKIP_HUGE_TEST_ON_GPU(), suite, name, count)
