// Every case on distributed operands, placed at random, against the same case on one device. Random
// ops' values are compared too. TARRY_TEST_SEED picks other placements.
#include "tests/oracle/chosen.h"
#include "tests/oracle/compare.h"
#include "tests/oracle/observe.h"
#include "tests/support/placements.h"

namespace oracle {
namespace {

using tarry::test::RandomPlacer;

// A bad index that feeds a collective fails the job, as it should.
bool fails_at_run_time(const Case& test, Variant variant, const std::string& line) {
  if (line.find("error") == std::string::npos) return false;
  const bool fails_unread = Observer{.reads_values = false}.observe(test, variant) == "error";
  discard_errors();
  return test.may_read || !fails_unread;
}

// A distributed tensor has no address, and a loader's workers may not make collectives.
bool is_refused_by_design(const std::string& error) {
  if (error.find("worker cannot move a distributed tensor") != std::string::npos) return true;
  const bool wants_address = error.starts_with("[data_ptr]") || error.starts_with("[accessor]");
  return wants_address && error.find("takes a plain tensor") != std::string::npos;
}

void check(Case test, Variant variant, RandomPlacer& placer) {
  test.is_random = false;
  torch::manual_seed(1);
  const std::string expected = Observer().observe(test, variant);
  discard_errors();
  if (fails_at_run_time(test, variant, expected)) return;

  std::ostringstream placements;
  Observer observer;
  observer.place = [&](const Tensor& whole) {
    Tensor spread = placer.place(whole);
    placements << testing::PrintToString(dist::placements(spread)) << ' ';
    return spread;
  };
  observer.collect = [](const Tensor& x) {
    return dist::is_distributed(x) ? dist::full_tensor(x.detach(), {}, /*async=*/true) : x;
  };
  torch::manual_seed(1);
  const std::string actual = observer.observe(test, variant);
  if (is_refused_by_design(observer.last_error)) return;
  EXPECT_EQ(compare(expected, actual, variant), Verdict::kSame)
      << test.key << " on " << name_of(variant) << ", " << placements.str()
      << "\n  one device:  " << expected << "\n  distributed: " << actual << "\n  "
      << observer.last_error;
}

void check_every_case(const std::vector<int64_t>& shape) {
  RandomPlacer placer{dist::DeviceMesh(shape)};
  const size_t one_in = tarry::test::under_sanitizer() ? 16 : 1;
  for (const std::string& name : suite_names()) {
    for (const Case& test : chosen_cases(name)) {
      const std::vector<Variant> variants = variants_of(test);
      if (test.operands.empty() || variants.empty() || placer.below(one_in) != 0) continue;
      check(test, variants[0], placer);
      if (variants.size() > 1) check(test, variants[1 + placer.below(variants.size() - 1)], placer);
    }
  }
}

class DistributedOps : public testing::TestWithParam<std::vector<int64_t>> {};

TEST_P(DistributedOps, GiveTheValuesAndGradientsOfOneDevice) {
  if (tarry::test::on_gpu() && std::getenv("TARRY_TEST_SAMPLE") != nullptr) {
    GTEST_SKIP() << "the emulator would take hours to compile every case's kernels";
  }
  const std::vector<int64_t>& shape = GetParam();
  const auto ranks = static_cast<int>(shape[0] * (shape.size() > 1 ? shape[1] : 1));
  tarry::test::expect_ranks_pass({.ranks = ranks, .time_limit = std::chrono::seconds(280)},
                                 [&] { check_every_case(shape); });
}

INSTANTIATE_TEST_SUITE_P(Meshes, DistributedOps,
                         testing::Values(Sizes{1}, Sizes{2}, Sizes{3}, Sizes{4}, Sizes{2, 2}),
                         [](const auto& info) {
                           const Sizes& shape = info.param;
                           return std::to_string(shape[0]) + (shape.size() > 1 ? "x2" : "");
                         });

}  // namespace
}  // namespace oracle
