// Real jobs, and what their dumps then say.
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include <tarry/c10d.h>

#include "backend/runtime/dump/dump_file.h"
#include "ir/dump/write.h"
#include "tests/support/tensors.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/flushed.h"

namespace tarry {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ir::dump::Ending;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class Dumps : public testing::Test {
 protected:
  ~Dumps() override {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
  }

  // A rank is another process, and finds the folder in its environment.
  test::JobOptions job(const std::string& name = "a", int ranks = 2) const {
    return {.ranks = ranks, .environment = {{"TARRY_DUMP", root_ / name}}};
  }
  test::JobOptions job_that_dumps_itself(int ranks) const {
    return {.ranks = ranks, .environment = {{"FOLDER", root_ / "a"}}};
  }
  inspect::Input load(const std::string& name = "a") const {
    return inspect::load(root_ / name, {}, inspect::kAllRanks);
  }
  std::string findings(bool expects_some = true) const {
    inspect::Console console;
    EXPECT_NE(inspect::check(load(), console), expects_some) << console.text;
    return console.text;
  }
  std::string explained(const std::string& topic) const {
    inspect::Console console;
    inspect::explain(inspect::load(root_ / "a", {0}, 1), {.topic = topic}, console);
    return console.text;
  }
  std::string bytes_of(const std::string& name) const {
    std::ifstream file(root_ / name / "rank-0.tarry", std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  const fs::path root_ = fs::temp_directory_path() / ("tarry-dumps-" + std::to_string(getpid()));
};

std::string line(int number) { return "dumps_test.cpp:" + std::to_string(number); }

struct NetImpl : nn::Module {
  nn::Sequential body = register_module("body", nn::Sequential(nn::Linear(4, 4), nn::Tanh()));
  nn::Linear head = register_module("head", nn::Linear(4, 1));

  Tensor forward(const Tensor& x) { return head->forward(body(x)); }
};
TARRY_MODULE(Net);

void train(int steps) {
  join();
  const Net net;
  dist::DistributedDataParallel ddp(net);
  optim::SGD optimizer(net->parameters(), 0.1);
  for (int step = 0; step < steps; ++step) {
    optimizer.zero_grad();
    ddp(ones({2, 4})).sum().backward();
    optimizer.step();
  }
}

// Blocks until another process could read what the predicate asks for.
void await_dump(const std::function<bool(const ir::dump::Dump&)>& is_there) {
  const std::string file = fmt::format("{}/rank-{}.tarry", std::getenv("TARRY_DUMP"), test::rank());
  while (!is_there(inspect::load(file, {}, 1).ranks[0].dump)) std::this_thread::sleep_for(20ms);
}

TEST_F(Dumps, AgreeWithTheProgramsOwnCounters) {
  test::expect_ranks_pass(job(), [] {
    train(6);
    synchronize();
    stop_dump();
    const inspect::Input input = inspect::load(std::getenv("TARRY_DUMP"), {test::rank()}, 1);
    const inspect::Figures totals = inspect::totals_of(input.ranks[0]);
    const Stats counted = stats();
    EXPECT_EQ(totals.flushes, counted.flushes);
    EXPECT_EQ(totals.ops, counted.ops);
    EXPECT_EQ(totals.collectives, counted.collectives);
    EXPECT_EQ(totals.launches, counted.launches);
    EXPECT_EQ(totals.waits, counted.waits);
    EXPECT_EQ(totals.kernels, counted.kernels);
    EXPECT_EQ(std::ssize(input.ranks[0].dump.plans), counted.plans_compiled);
    EXPECT_EQ(input.ranks[0].dump.summary.peak_bytes, counted.peak_bytes);
  });
  findings(false);
}

TEST_F(Dumps, GrowWithPlansAndNotWithSteps) {
  test::expect_ranks_pass(job("few"), [] { train(5); });
  test::expect_ranks_pass(job("many"), [] { train(150); });
  EXPECT_NEAR(bytes_of("many").size(), bytes_of("few").size(), 16);
  EXPECT_EQ(load("many").ranks[1].steady_step().repeats, 149);
  EXPECT_EQ(load("many").ranks[1].dump.summary.ending, Ending::kExited);
}

TEST_F(Dumps, NameModulesInBothPasses) {
  test::expect_ranks_pass(job(), [] { train(3); });
  inspect::Console console;
  inspect::show(load(), {.plans = {1}, .stage = "recorded"}, console);
  EXPECT_THAT(console.text,
              ContainsRegex("tanh [^\n]*// Tanh at dumps_test.cpp:[0-9]+ in body.1\n"
                            "[^\n]*matmul [^\n]* in head\n.*fence.*"
                            "matmul [^\n]* in body.0\n.*all_reduce [^\n]* in head\n"));
}

TEST_F(Dumps, HoldNoData) {
  constexpr double kSecret = 1234.5678;
  test::expect_ranks_pass(job("a", 1), [&] {
    (tensor({kSecret, kSecret}, kFloat64) * kSecret).sum().item();
  });
  EXPECT_THAT(bytes_of("a"),
              AllOf(HasSubstr("sum"), Not(HasSubstr("1234.5")),
                    Not(HasSubstr(std::string(reinterpret_cast<const char*>(&kSecret), 8)))));
}

TEST_F(Dumps, HaveMeasuredTimesIfAsked) {
  test::JobOptions options = job();
  options.environment["TARRY_PROFILE"] = "1";
  test::expect_ranks_pass(options, [] { train(5); });
  const inspect::Input input = load();
  const inspect::Flushed flushed(input.ranks[0], input.ranks[0].steady_step().parts.at(0).flush);
  ASSERT_TRUE(flushed.is_measured);
  ASSERT_EQ(flushed.timeline.launches.size(), 1);
  const ir::Timeline::Launch& launch = flushed.timeline.launches[0];
  EXPECT_EQ(launch.slots.size(), 4);
  EXPECT_GT(launch.span.seconds(), 0);
  constexpr double kRounding = 1e-7;
  for (size_t i = 0; i < flushed.plan.steps.size(); ++i) {
    const ir::Step& step = flushed.plan.steps[i];
    if (step.kind == ir::Step::Kind::kWait) {
      EXPECT_GE(flushed.timeline.steps[i].end + kRounding, launch.span.end);
    } else if (step.node < launch.point) {
      EXPECT_LE(flushed.timeline.steps[i].end, launch.span.begin + kRounding);
    }
  }
}

TEST_F(Dumps, SayWhatMadeANewPlan) {
  const int first = __LINE__;
  test::expect_ranks_pass(job("a", 1), [] {
    std::vector<Tensor> kept;
    for (const int step : {0, 1, 2}) {
      const Tensor x = ones({step == 0 ? 2 : 3});
      if (step == 2) kept.push_back(x.exp());
      const Tensor sum = (step == 2 ? kept[0] : x.exp()).sum();
      sum.item();
    }
  });
  EXPECT_THAT(explained("plans"),
              AllOf(HasSubstr("unlike in plan 0, the result is f32[3], not f32[2]: ones at " +
                              line(first + 4)),
                    HasSubstr("its result is still held at the flush: exp at " + line(first + 5))));
}

TEST_F(Dumps, SayWhichOpMovedData) {
  const int first = __LINE__;
  test::expect_ranks_pass(job(), [] {
    const dist::DeviceMesh mesh({2});
    const Tensor x = dist::distribute_tensor(rand({8, 4}), mesh, {dist::Shard(0)});
    for (int step = 0; step < 3; ++step) dist::full_tensor(x.argsort(0));
  });
  EXPECT_THAT(explained("moves"),
              ContainsRegex("argsort at " + line(first + 4) + ": all_[^\n]*\n +the op "));
}

TEST_F(Dumps, ShowWhereARankSkippedOneOfSeveralAlike) {
  const int first = __LINE__;
  test::run_ranks(job("a", 3), [] {
    join();
    for (int step = 0; step < 9; ++step) {
      if (step != 4 || test::rank() != 1) dist::all_reduce(ones({}));
      dist::all_reduce(ones({})).item();
    }
  });
  EXPECT_THAT(findings(), AllOf(HasSubstr("diverge at collective 17 of group 0"),
                                HasSubstr("part sooner, at collective 8 of group 0"),
                                HasSubstr("ranks 0, 2: all_reduce(f32[], sum)"),
                                HasSubstr(" at " + line(first + 4) + "\n    rank 1: all_reduce")));
}

TEST_F(Dumps, ShowACycleAcrossGroups) {
  test::JobOptions options = job();
  options.environment["TARRY_TIMEOUT"] = "3";
  test::run_ranks(options, [] {
    join();
    const dist::ProcessGroup groups[] = {dist::new_group({0, 1}), dist::new_group({0, 1})};
    for (const int i : {0, 1}) dist::barrier(groups[i ^ test::rank()]);
  });
  EXPECT_THAT(findings(), AllOf(HasSubstr("form a cycle"), HasSubstr("which it never reached")));
}

TEST_F(Dumps, AreWrittenByARankThatIsStuckOutsideTarry) {
  test::JobOptions options = job();
  options.environment["TARRY_TIMEOUT"] = "3";
  test::run_ranks(options, [] {
    join();
    const Tensor sum = dist::all_reduce(ones({}, kCPU));
    if (test::rank() == 0) sum.item();
    await_dump([](const auto& dump) { return dump.summary.ending == Ending::kFailed; });
    std::raise(SIGKILL);
  });
  EXPECT_THAT(findings(),
              AllOf(HasSubstr("wait for others"), HasSubstr("rank 1: has not flushed it"),
                    HasSubstr("failed on ranks 0, 1")));
  EXPECT_THAT(load().ranks[1].dump.summary.whereabouts,
              HasSubstr("recorded but not flushed all_reduce"));
}

TEST_F(Dumps, OutliveAKilledRankAndAreCompleteOnTheSurvivors) {
  test::run_ranks(job(), [] {
    train(4);
    synchronize();
    if (test::rank() == 1) {
      await_dump([](const auto& dump) { return !dump.summary.whereabouts.empty(); });
      std::raise(SIGKILL);
    }
    EXPECT_THROW(dist::barrier(), Error);
    std::_Exit(0);  // No exit handler runs.
  });
  EXPECT_THAT(findings(),
              AllOf(HasSubstr("rank 1 died"), HasSubstr("Rank 1 has not ended its dump")));
  EXPECT_EQ(load().ranks[0].dump.summary.ending, Ending::kFailed);
  EXPECT_EQ(load().ranks[1].steady_step().repeats, 3);
}

TEST_F(Dumps, SurviveAnUncaughtExceptionInALoneProcess) {
  test::run_ranks(job("a", 1), [] {
    ones({2}).sum().item();
    std::thread([] { throw std::runtime_error("out of data"); }).join();
  });
  EXPECT_THAT(findings(), HasSubstr("threw: out of data"));
  EXPECT_EQ(load().ranks[0].dump.plans.size(), 1);
}

TEST_F(Dumps, MayCoverAnotherPartOfTheRunOnEachRank) {
  test::expect_ranks_pass(job_that_dumps_itself(2), [] {
    join();
    for (int step = 0; step < 8; ++step) {
      if (step == 2 + test::rank()) start_dump(std::getenv("FOLDER"));
      dist::all_reduce(ones({1 + step % 2})).sum().item();
      if (step == 5 + test::rank()) stop_dump();
    }
  });
  findings(false);
  EXPECT_EQ(inspect::totals_of(load().ranks[1]).collectives, 4);
  EXPECT_THAT(explained("plans"), HasSubstr("compiled before the dump began"));
}

TEST_F(Dumps, TakeTheRankThatAProcessLearnsOnJoining) {
  test::expect_ranks_pass(job(), [] {
    const int rank = test::rank();
    const std::string store = test::shared_file("store");
    unsetenv("RANK");
    unsetenv("WORLD_SIZE");
    unsetenv("LOCAL_RANK");
    unsetenv("LOCAL_WORLD_SIZE");
    ones({rank + 1}, kCPU).sum().item();
    c10d::ProcessGroupGloo(std::make_shared<c10d::FileStore>(store, 2), rank, 2).barrier()->wait();
    setenv("RANK", std::to_string(rank).c_str(), 1);  // The harness needs it.
  });
  const inspect::Input input = load();
  ASSERT_EQ(input.ranks.size(), 2);
  for (const int rank : {0, 1})
    EXPECT_EQ(input.ranks[rank].dump.plans.at(0).recorded.values[0].numel(), rank + 1);
}

TEST_F(Dumps, OfAnEarlierRunOfTheSameJobAreLeftOut) {
  test::JobOptions options = job();
  options.environment["FOLDER"] = root_ / "a";
  test::expect_ranks_pass(options, [] { join(); });
  options.environment["TARRY_DUMP"] = "";
  test::expect_ranks_pass(options, [] {
    if (test::rank() == 0) start_dump(std::getenv("FOLDER"));
    join();
  });
  EXPECT_EQ(load().ranks.size(), 1);
  EXPECT_THAT(load().warnings,
              testing::ElementsAre(HasSubstr("rank-1.tarry: it is from an earlier run")));
}

TEST_F(Dumps, RefuseABadStartButNeverFailARunningProgram) {
  const test::JobOutcome outcome = test::run_ranks(job_that_dumps_itself(1), [] {
    EXPECT_THAT([] { start_dump("/dev/null/x"); },
                ThrowsMessage<Error>(HasSubstr("'/dev/null/x': Not a directory")));
    start_dump(std::getenv("FOLDER"));
    EXPECT_THAT([] { start_dump("other"); }, ThrowsMessage<Error>(HasSubstr("under way already")));
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit full_disk{200, 200};
    setrlimit(RLIMIT_FSIZE, &full_disk);
    EXPECT_EQ(ones({3}, kCPU).sum().item<float>(), 3);
    stop_dump();
  });
  EXPECT_EQ(outcome.statuses[0], 0) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr("File too large; the dump ends here"));
  EXPECT_THAT(load().ranks[0].dump.plans, testing::IsEmpty());
  EXPECT_EQ(std::distance(fs::directory_iterator(root_ / "a"), {}), 1);
}

TEST_F(Dumps, ABadStartThatNobodyCatchesEndsTheProgram) {
  const test::JobOutcome outcome = test::run_ranks({}, [] {
    join();
    std::thread([] { start_dump("/dev/null/x"); }).join();
  });
  EXPECT_THAT(outcome.output, HasSubstr("cannot make the folder"));
}

TEST_F(Dumps, OfAnotherProcessWithTheSameRankGoBesideTheFirst) {
  start_dump(root_ / "a");
  backend::DumpFile second(root_ / "a", {.program = "child"});
  stop_dump();
  EXPECT_NE(load().ranks.at(0).dump.header.program, "child");
  EXPECT_EQ(load("a/rank-0.tarry." + std::to_string(getpid())).ranks[0].dump.header.program,
            "child");
}

TEST_F(Dumps, StaySmallAndWholeHoweverOftenTheyAreWritten) {
  backend::DumpFile file(root_ / "a", {});
  ir::dump::Summary summary;
  for (int i = 0; i < 300; ++i) {
    summary.launches = i;
    file.write(i % 10 == 0 ? ir::dump::encode(ir::dump::Call{"op", std::to_string(i)}) : "",
               summary);
    const ir::dump::Dump dump = load().ranks[0].dump;
    ASSERT_EQ(dump.summary.launches, i);
    ASSERT_EQ(dump.calls.back().line, std::to_string(i / 10 * 10));
    ASSERT_EQ(dump.calls.size(), i / 10 + 1);
  }
  EXPECT_LT(bytes_of("a").size(), 1400);
}

TEST_F(Dumps, TakeAStepToEndWithItsOptimizer) {
  const int first = __LINE__;
  test::expect_ranks_pass(job("a", 1), [] {
    const Net net;
    optim::SGD optimizer(net->parameters(), 0.1);
    for (int batch = 1; batch <= 40; ++batch) {
      const Tensor loss = net(ones({64, 4})).sum();
      loss.item<float>();
      loss.backward();
      if (batch % 5 == 0) optimizer.step();
    }
  });
  const inspect::Input input = load();
  EXPECT_EQ(inspect::figures_of(input.ranks[0], input.ranks[0].steady_step()).flushes, 6);
  EXPECT_THAT(explained("flushes"),
              ContainsRegex("item at " + line(first + 6) + "[^\n]*\n +it splits"));
}

}  // namespace
}  // namespace tarry
