// Random programs must read the same bits lazily as with TARRY_EAGER=1. TARRY_TEST_PROGRAMS sets
// how many each test tries, and TARRY_TEST_SEED the seed of the first.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <sstream>

#include "tests/support/sanitizers.h"
#include "tests/support/tensors.h"
#include "tests/sync/property/program.h"

namespace tarry::test {
namespace {

using Environment = std::map<std::string, std::string>;
using Lines = std::vector<std::string>;

constexpr int kUsualCount = 48;

// The lines that ranks print, besides one for each read.
constexpr std::string_view kProgram = "program ";
constexpr std::string_view kFinished = "read all";
constexpr std::string_view kEarly = "early launches: ";

int variable(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

std::vector<int> all_seeds() {
  // On a GPU, each program has kernels to compile.
  const int usual = on_gpu() ? 2 : (under_sanitizer() ? 9 : kUsualCount);
  std::vector<int> seeds(variable("TARRY_TEST_PROGRAMS", usual));
  std::iota(seeds.begin(), seeds.end(), variable("TARRY_TEST_SEED", 0));
  return seeds;
}

// Groups last as long as the process, so all programs draw on these: rank 0 alone, and every set of
// several ranks, which includes a second group of them all.
std::vector<dist::ProcessGroup> make_groups(int size) {
  std::vector<dist::ProcessGroup> groups;
  for (unsigned set = 1; set < 1U << size; ++set) {
    if (set > 1 && std::has_single_bit(set)) continue;
    std::vector<int> members;
    for (int rank = 0; rank < size; ++rank) {
      if ((set >> rank & 1U) != 0) members.push_back(rank);
    }
    groups.push_back(dist::new_group(members));
  }
  return groups;
}

// A job that has run some programs.
struct Trial {
  std::vector<int> seeds;
  JobOutcome job;
  std::vector<std::map<int, Lines>> reads = {};  // By rank and seed.
  int64_t early_launches = 0;                    // On all ranks together.
};

Trial run_programs(const std::vector<int>& seeds, JobOptions options, Environment settings) {
  options.environment.merge(settings);
  options.time_limit += std::chrono::seconds(2) * seeds.size();
  const auto body = [&] {
    const auto groups = make_groups(dist::init_process_group().size());
    for (const int seed : seeds) {
      fmt::print("{}{}\n", kProgram, seed);
      Program(seed, groups, /*sums_are_exact=*/!on_gpu()).run();
      fmt::print("{}\n", kFinished);
    }
    fmt::print("{}{}\n", kEarly, stats().early_launches);
  };

  Trial trial{.seeds = seeds, .job = run_ranks(options, body)};
  for (const std::string& output : trial.job.outputs) {
    std::map<int, Lines>& reads = trial.reads.emplace_back();
    for (const int seed : seeds) reads[seed] = {};
    std::istringstream lines(output);
    int seed = 0;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(kProgram)) seed = std::stoi(line.substr(kProgram.size()));
      if (line.starts_with("read ")) reads[seed].push_back(line);
      if (line.starts_with(kEarly)) trial.early_launches += std::stoll(line.substr(kEarly.size()));
    }
  }
  return trial;
}

// All that the ranks printed apart from their reads, such as errors.
std::string remarks_of(const JobOutcome& job) {
  std::string remarks;
  for (size_t rank = 0; rank < job.outputs.size(); ++rank) {
    std::istringstream lines(job.outputs[rank]);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(kProgram) || line.starts_with("read ")) continue;
      remarks += fmt::format("[rank {}] {}\n", rank, line);
    }
  }
  return remarks;
}

testing::AssertionResult failure_in(int seed, const std::string& what, const JobOutcome& job) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  return testing::AssertionFailure() << fmt::format(
             "in the program of seed {0}, {1}\n{2}To run that program alone:\n"
             "  TARRY_TEST_SEED={0} TARRY_TEST_PROGRAMS=1 tools/test sync -R '^{3}{4}.{5}( |$)'",
             seed, what, remarks_of(job), on_gpu() ? "emulated/" : "", test.test_suite_name(),
             test.name());
}

// Whether every rank of `trial` got through every program, and read what it did in `eager`.
testing::AssertionResult matches(const Trial& trial, const Trial& eager) {
  for (const int seed : trial.seeds) {
    for (size_t rank = 0; rank < trial.reads.size(); ++rank) {
      const Lines& reads = trial.reads[rank].at(seed);
      const Lines& expected = eager.reads[rank].at(seed);
      const auto [read, right] = std::ranges::mismatch(reads, expected);
      if (read != reads.end() && right != expected.end()) {
        return failure_in(seed,
                          fmt::format("read {} of rank {} is wrong:\n  lazy:  {}\n  eager: {}",
                                      read - reads.begin(), rank, *read, *right),
                          trial.job);
      }
      if (reads.empty() || reads.back() != kFinished) {
        return failure_in(seed, fmt::format("rank {} did not finish", rank), trial.job);
      }
    }
  }
  if (trial.job.statuses == std::vector(trial.reads.size(), 0)) return testing::AssertionSuccess();
  return failure_in(trial.seeds.back(), "or on the way out, a rank failed", trial.job);
}

testing::AssertionResult finished(const Trial& trial) { return matches(trial, trial); }

struct Layout {
  std::string name;
  JobOptions options;
  bool uses_gloo = false;
};

class RandomPrograms : public testing::TestWithParam<Layout> {};

TEST_P(RandomPrograms, MatchEager) {
  const JobOptions& options = GetParam().options;
  if (on_gpu() && GetParam().uses_gloo) GTEST_SKIP() << "Gloo carries only CPU tensors";
  if (on_gpu() && options.ranks > 3 && variable("TARRY_TEST_SAMPLE", 0) != 0) {
    GTEST_SKIP() << "each rank has kernels of its own to compile";
  }
  const Trial eager = run_programs(all_seeds(), options, {{"TARRY_EAGER", "1"}});
  ASSERT_TRUE(finished(eager));

  // A program's seed picks its setting. With no room for overlap, memory cuts buckets short and
  // forces waits.
  const std::vector<Environment::value_type> settings = {
      {"TARRY_EAGER", "0"}, {"TARRY_OVERLAP_MIB", "0"}, {"TARRY_BUCKET_KIB", "2"}};
  int64_t early_launches = 0;
  for (size_t i = 0; i < settings.size(); ++i) {
    std::vector<int> seeds = eager.seeds;
    std::erase_if(seeds, [&](int seed) { return seed % settings.size() != i; });
    if (seeds.empty()) continue;
    const Trial lazy = run_programs(seeds, options, {settings[i]});
    ASSERT_TRUE(matches(lazy, eager));
    early_launches += lazy.early_launches;
  }
  fmt::print("{} programs, {} early launches\n", eager.seeds.size(), early_launches);
  if (eager.seeds.size() >= kUsualCount) {
    EXPECT_GT(early_launches, 0);
  }
}

void PrintTo(const Layout& layout, std::ostream* out) { *out << layout.name; }

std::vector<Layout> layouts() {
  const Environment gloo = {{"TARRY_TRANSPORT", "gloo"}};
  return {{"OneRank", {.ranks = 1}},
          {"TwoRanks", {.ranks = 2}},
          {"ThreeRanks", {.ranks = 3}},
          {"FourRanks", {.ranks = 4}},
          {"ThreeRanksOverGloo", {.ranks = 3, .environment = gloo}, true},
          {"FourRanksOnTwoHosts", {.ranks = 4, .hosts = 2}, true}};
}

INSTANTIATE_TEST_SUITE_P(On, RandomPrograms, testing::ValuesIn(layouts()),
                         testing::PrintToStringParamName());

// So the programs do need what the test above is meant to check.
TEST(RandomProgramsWithoutAgreement, FailUnlessTheyAreEager) {
  std::vector<int> seeds = all_seeds();
  if (seeds.size() < kUsualCount) GTEST_SKIP() << "a few programs may be lucky";
  seeds.resize(kUsualCount);
  const JobOptions options{.ranks = 2, .environment = {{"TARRY_AGREEMENT", "0"}}};
  const Trial eager = run_programs(seeds, options, {{"TARRY_EAGER", "1"}});
  ASSERT_TRUE(finished(eager));

  const auto lazy = matches(run_programs(seeds, options, {{"TARRY_TIMEOUT", "5"}}), eager);
  EXPECT_FALSE(lazy);
  fmt::print("As expected, {}\n", lazy.message());
}

}  // namespace
}  // namespace tarry::test
