// When the tape is flushed, what is compiled, and how errors found at run time surface.
#include <sys/resource.h>

#include <iomanip>
#include <sstream>
#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

using testing::HasSubstr;

TEST(Recording, RunsNothingUntilAValueIsRead) {
  const Stats before = stats();
  const Tensor x = ones({8}).exp().log() + 1;
  EXPECT_EQ(stats().flushes, before.flushes);
  EXPECT_EQ(stats().ops, before.ops + 4);
  EXPECT_NEAR(x[0].item<float>(), 2, 1e-6);
  EXPECT_EQ(stats().kernels, before.kernels + 1);
}

TEST(Recording, ReadingAComputedValueFlushesNothing) {
  const Tensor x = arange(6).view({2, 3});
  values(x);
  const Tensor unread = x + 1;
  const Stats before = stats();
  EXPECT_EQ(values(x.t()[1]), Values({1, 4}));
  EXPECT_EQ(stats().flushes, before.flushes);
  EXPECT_EQ(stats().host_blocks, before.host_blocks);
}

TEST(Recording, HeldAndDroppedResultsDoNotMix) {
  Tensor x = arange(3, kFloat32);
  values(x);  // The tape's first value is then an input that nobody else holds.
  std::vector<Tensor> held;
  for (int i = 1; i <= 40; ++i) {
    x = (x.to(kInt64).expand({i, 3}) + 1)[i - 1].to(kFloat32);
    if (i % 3 == 0) held.push_back(x);
  }
  for (size_t i = 0; i < held.size(); ++i) {
    const double first = 3.0 * static_cast<double>(i + 1);
    EXPECT_EQ(values(held[i]), Values({first, first + 1, first + 2}));
  }
}

TEST(Recording, ScalarsSliceStartsAndRandomOffsetsNeedNoNewPlan) {
  const Tensor w = zeros({4});
  const Tensor table = arange(40, kFloat32);
  const Since since;
  Values expected(4);
  for (int step = 0; step < 30; ++step) {
    const double rate = 0.5 * (step % 3);
    w.sub_(table.narrow(0, step, 4) + rand({4}).floor(), rate);
    flush();
    for (int i = 0; i < 4; ++i) expected[i] -= rate * (step + i);
  }
  EXPECT_EQ(values(w), expected);
  EXPECT_EQ(since(&Stats::plans_compiled), 1);
}

int64_t peak_resident_mib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

HUGE_RANKS_TEST(Memory, AMillionUnreadOpsTakeNoMoreThanTheFirstFifth, 1) {
  Tensor x = zeros({1024});
  int64_t early_peak = 0;
  for (int i = 0; i < 1'000'000; ++i) {
    x = x + 1;
    if (i == 200'000) early_peak = peak_resident_mib();
  }
  EXPECT_EQ(values(x), Values(1024, 1e6));
  EXPECT_LT(peak_resident_mib(), early_peak + 24);
  EXPECT_LT(peak_resident_mib(), 128);
  EXPECT_LT(stats().peak_bytes, 64 << 10);
  EXPECT_LE(stats().plans_compiled, 3);
}

RANKS_TEST(Memory, UnreadCopiesOfHostDataAreBounded, 1) {
  std::vector<float> batch(1 << 22, 1);
  const Tensor total = zeros({}, kCPU);
  for (int i = 0; i < 160; ++i) total.add_(from_blob(batch.data(), {1 << 22}).max());
  EXPECT_EQ(values(total), Values({160}));
  EXPECT_LE(stats().peak_bytes, int64_t{800} << 20);  // Three tapes' worth, of 2.5 GiB in all.
}

HUGE_RANKS_TEST(Memory, SoAreBatchesFromAnotherThread, 1) {
  const Tensor total = zeros({});
  for (int i = 0; i < 160; ++i) {
    Tensor batch;
    std::thread([&] { batch = ones({1 << 22}); }).join();
    total.add_(batch.max());
  }
  EXPECT_EQ(values(total), Values({160}));
  EXPECT_LE(stats().peak_bytes, int64_t{800} << 20);
}

TEST(Recording, ALongLoopIsCutAtTheSamePlaceEachTime) {
  SKIP_HUGE_TEST_ON_GPU();
  const Since since;
  Tensor x = zeros({4});
  for (int i = 0; i < 40'000; ++i)
    x = (((x + 1) * 2 - 2) / 2).abs().neg().sin().floor().exp().log().ceil();
  EXPECT_GE(since(&Stats::flushes), 13);
  EXPECT_LE(since(&Stats::plans_compiled), 3);
}

RANKS_TEST(Memory, WritesInPlaceCopyNothing, 1) {
  const Tensor x = zeros({1 << 20});
  for (int i = 0; i < 100; ++i) {
    x[i] = i;
    x.mul_(1).add_(1);
    if (i % 10 == 0) flush();
  }
  EXPECT_EQ(values(x[99]), Values({100}));
  EXPECT_LT(stats().peak_bytes, 5 << 20);
}

RANKS_TEST(Memory, AccumulatingGradientsTakesTheMemoryOfOneBatch, 1) {
  const Tensor w = ones({64, 64}, requires_grad());
  const auto micro_batches = [&](int count) {
    for (int i = 0; i < count; ++i) rand({4096, 64}).mm(w).tanh().mm(w).sum().backward();
    synchronize();
    return stats().peak_bytes;
  };
  const int64_t one = micro_batches(1);
  EXPECT_LT(micro_batches(64), one * 3 / 2);
}

RANKS_TEST(Memory, RunningOutIsAnErrorForThatValueAlone, 1) {
  const Tensor huge = zeros({int64_t{1} << 46});
  const Tensor total = rand({int64_t{1} << 46}).sum();
  const Tensor small = ones({4}).cumsum(0).mean() - 0.5;
  flush();
  EXPECT_THAT([&] { values(huge[0] + 1); },
              throws("[zeros] no memory for the call at record_test"));
  EXPECT_THAT([&] { values(total); }, throws("[rand] no memory"));
  EXPECT_EQ(values(small), Values({2}));
}

TEST(Threads, MayUseEachOthersPendingValues) {
  const Tensor shared = ones({4}) * 2;
  std::vector<Tensor> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Tensor& result : results) {
    threads.emplace_back([&] {
      result = zeros({4});
      for (int i = 0; i < 500; ++i) {
        result = result + shared;
        if (i % 100 == 50) values(result);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(values(cat(results)), Values(16, 1000));
}

Tensor index_of(int64_t index) { return full({1}, index, kInt64); }

TEST(BadIndex, IsThrownByEveryReadThatDependsOnItAndByNoOther) {
  const Tensor x = of({1, 2, 3});
  const std::string line = "record_test.cpp:" + std::to_string(__LINE__ + 1);
  const Tensor bad = x.gather(0, index_of(5));
  const Tensor beside = x[0].view({1}).exp().log().round();
  const Tensor dependent = bad + beside;  // These two share a kernel.
  const auto is_the_error =
      throws("[gather] index 5 is out of range for size 3, in the call at " + line);
  EXPECT_THAT([&] { values(dependent); }, is_the_error);
  EXPECT_EQ(values(beside), Values({1}));
  EXPECT_EQ(values(x + 1), Values({2, 3, 4}));
  EXPECT_THAT([&] { values(bad * 2); }, is_the_error);
  bad.fill_(7);
  EXPECT_EQ(values(bad), Values({7}));
  synchronize();
}

TEST(BadIndex, IsThrownOnceBySynchronizeIfNobodyReadsIt) {
  of({1}).index_select(0, index_of(-2));
  EXPECT_THAT(synchronize, throws("[index_select] index -2 is out of range"));
  synchronize();
}

TEST(BadIndex, FailsTheProcessAtExitIfNobodyHasSeenIt) {
  const test::JobOutcome job =
      test::run_ranks({.ranks = 1}, [] { of({1}).gather(0, index_of(1)); });
  EXPECT_EQ(job.statuses[0], 1);
  EXPECT_THAT(job.output, HasSubstr("at exit: [gather] index 1 is out of range"));
}

TEST(Settings, EagerRunsEachOpAtItsCall) {
  test::expect_ranks_pass({.ranks = 1, .environment = {{"TARRY_EAGER", "1"}}}, [] {
    const Tensor x = ones({2}).exp() + 1;
    EXPECT_EQ(stats().kernels, 3);
    EXPECT_THAT([&] { x.gather(0, index_of(2)); }, throws("[gather] index 2"));
  });
}

TEST(Settings, TheLogShowsFlushesPlansAndLaunches) {
  const auto output_at = [](const char* level) {
    return test::run_ranks({.ranks = 1, .environment = {{"TARRY_LOG", level}}},
                           [] {
                             join();
                             values(dist::all_reduce(ones({2})));
                           })
        .output;
  };
  const std::string trace = output_at("trace");
  const std::string quiet = output_at("warn");
  EXPECT_THAT(trace, HasSubstr("flush of 3 nodes for a read"));
  EXPECT_THAT(trace, HasSubstr("// bucket ends"));
  EXPECT_THAT(trace, HasSubstr("launch on group 0: all_reduce(f32[2], sum)"));
  EXPECT_THAT(quiet, testing::Not(HasSubstr("flush")));
}

TEST(Settings, ABadValueIsNamed) {
  for (const auto& [name, value] : std::map<std::string, std::string>{{"TARRY_EAGER", "yes"},
                                                                      {"TARRY_LOG", "loud"},
                                                                      {"TARRY_TIMEOUT", "-1"},
                                                                      {"TARRY_THREADS", "0"}}) {
    const std::string message =
        (std::ostringstream() << name << " is " << std::quoted(value)).str();
    test::expect_ranks_pass({.ranks = 1, .environment = {{name, value}}},
                            [&] { EXPECT_THAT([] { ones({1}); }, throws(message)); });
  }
}

}  // namespace
}  // namespace tarry
