// SyncGuard and capture_plans(), with which users make these checks on their own code.
#include <fmt/core.h>

#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

std::string line(int number) { return fmt::format("checks_test.cpp:{}", number); }

TEST(SyncGuard, NamesTheCallItsLineAndItsOwn) {
  const Tensor x = ones({}) + 1;
  {
    const int start = __LINE__;
    const SyncGuard guard;
    EXPECT_THAT([&] { x.item(); },
                throws(fmt::format("[item] the call at {} would flush for a read, which the "
                                   "SyncGuard at {} forbids",
                                   line(start + 2), line(start + 1))));
    EXPECT_THAT(flush, throws("would flush for a request"));
  }
  EXPECT_EQ(x.item<int>(), 2);
}

TEST(SyncGuard, RefusesABlockEvenIfTheValueHappensToBeReady) {
  const Tensor x = ones({}) + 1;
  synchronize();
  const SyncGuard guard(SyncGuard::kFlushes);
  for (int i = 0; i < 2; ++i) EXPECT_THAT([&] { x.item(); }, throws("would block for a read"));
  EXPECT_THAT(synchronize, throws("would block"));
  x.add_(1);
  flush();
}

TEST(SyncGuard, TheInnermostOfItsOwnThreadDecides) {
  const Tensor x = ones({});
  const SyncGuard guard;
  {
    const SyncGuard expected(SyncGuard::kAll);
    EXPECT_EQ((x + 1).item<int>(), 2);
  }
  std::thread([&] { EXPECT_EQ((x + 2).item<int>(), 3); }).join();
  EXPECT_THAT([&] { (x + 3).item(); }, throws("SyncGuard"));
}

TEST(SyncGuard, FindsAReadInAHook) {
  const Tensor x = ones({}, requires_grad());
  const int hook = __LINE__ + 1;
  x.register_hook([](const Tensor& gradient) { gradient.item(); });
  synchronize();
  const SyncGuard guard;
  EXPECT_THAT([&] { (x * 2).backward(); }, throws("[item] the call at " + line(hook)));
}

TEST(SyncGuard, ObjectsNeitherToEagerModeNorToExit) {
  for (const char* eager : {"0", "1"}) {
    const test::JobOutcome job = test::run_ranks({.environment = {{"TARRY_EAGER", eager}}}, [] {
      join();
      static const SyncGuard guard;
      dist::all_reduce(ones({}));
    });
    EXPECT_EQ(job.statuses, std::vector({0, 0})) << job.output;
  }
}

RANKS_TEST(Capture, ShowsLaunchesWaitsAndWhatLiesBetween, 2) {
  join();
  const Tensor x = eye(4);
  const int start = __LINE__;
  const Capture capture = capture_plans([&] {
    const Tensor a = dist::all_reduce(x.exp());
    const Tensor b = dist::all_reduce(x.sum(0));
    const Tensor c = (a + b) * x.mm(x);
    c.sum().item();
  });
  ASSERT_EQ(capture.plans.size(), 1);
  const CapturedPlan& plan = capture.plans[0];
  EXPECT_EQ(plan.cause, "a read");
  EXPECT_EQ(plan.flushed_by.name + " " + plan.flushed_by.line, "item " + line(start + 5));
  EXPECT_THAT(plan.text, HasSubstr("comm 0: "));

  ASSERT_EQ(plan.launches.size(), 1);
  const CapturedLaunch& launch = plan.launches[0];
  EXPECT_EQ(launch.op, "all_reduce");
  EXPECT_EQ(launch.bytes, (16 + 4) * 4);
  EXPECT_THAT(launch.collectives, ElementsAre(Field(&CapturedCall::line, line(start + 2)),
                                              Field(&CapturedCall::line, line(start + 3))));
  EXPECT_EQ(launch.overlap, 1);
  EXPECT_EQ(plan.kernels.at(launch.kernels_before).name, "mm");

  ASSERT_EQ(plan.waits.size(), 1);
  EXPECT_FALSE(plan.waits[0].is_pending);
  EXPECT_EQ(plan.waits[0].kernels_before, launch.kernels_before + 1);
}

RANKS_TEST(Capture, ShowsLaunchesAsAgreedAndNotAsProposed, 2) {
  const int rank = join();
  const Capture capture = capture_plans([&] {
    const Tensor a = dist::all_reduce(ones({}));
    if (rank == 0) a.item();
    dist::all_reduce(ones({}));
  });
  EXPECT_EQ(capture.plans.size(), 2 - rank);
  EXPECT_EQ(capture.launches().size(), 2);
  EXPECT_EQ(capture.waits().size(), 2 - rank);
}

TEST(Capture, NestsKeepsToItsThreadAndSurvivesAThrow) {
  const Tensor x = ones({2});
  Capture inner;
  const Capture outer = capture_plans([&] {
    const Tensor y = x.exp();
    inner = capture_plans([&] {
      std::thread([&] { x.sum().item(); }).join();
      y.sin_();
    });
    EXPECT_THAT([] { capture_plans([] { throw Error("in the block"); }); }, throws("in the block"));
    y.cos_();
  });
  EXPECT_EQ(outer.plans.size(), 3);
  ASSERT_EQ(inner.plans.size(), 1);
  EXPECT_THAT(inner.plans[0].kernels, ElementsAre(Field(&CapturedCall::name, "sin_")));
}

}  // namespace
}  // namespace tarry
