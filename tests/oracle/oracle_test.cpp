// Each suite of cases/ against what recorded/ says that LibTorch did.
#include <gtest/gtest.h>

#include "tests/oracle/chosen.h"
#include "tests/oracle/compare.h"
#include "tests/oracle/observe.h"
#include "tests/oracle/operands.h"
#include "tests/support/device.h"

namespace oracle {
namespace {

// By case, then by variant.
using Record = std::map<std::string, std::map<std::string, std::string>>;

Record read_record(const std::string& suite) {
  std::ifstream file(RECORDED_FOLDER "/" + suite + ".txt");
  Record record;
  std::string key;
  std::optional<std::string> first;
  for (std::string line; std::getline(file, line);) {
    if (line.rfind("  ", 0) != 0) {
      key = line;
      first.reset();
      continue;
    }
    const size_t gap = line.find(' ', 2);
    const std::string text = line.substr(gap + 1);
    if (!first) first = text;
    record[key][line.substr(2, gap - 2)] = text == "=" ? *first : text;
  }
  return record;
}

// The emulator would take hours to compile every case's kernels.
bool is_emulated() { return tarry::test::on_gpu() && std::getenv("TARRY_TEST_SAMPLE") != nullptr; }

Observer observer_for(const Case& test) {
  const auto around = [&test](const std::function<Results()>& call) {
    const tarry::SyncGuard guard(test.may_read ? tarry::SyncGuard::kAll
                                               : tarry::SyncGuard::kNothing);
    Results results = call();
    for (const Tensor& result : results.tensors) {
      if (!result.defined() || test.may_read) continue;
      EXPECT_EQ(result.device().type(), tarry::test::device_under_test().type()) << test.key;
    }
    return results;
  };
  return {around, !is_emulated()};
}

void check(const Case& test, Variant variant, const std::string& expected) {
  Observer observer = observer_for(test);
  const std::string actual = observer.observe(test, variant);
  const Verdict verdict = compare(expected, actual, variant, is_emulated());
  Verdict wanted = Verdict::kSame;
  if ((test.different_in_gradient & variant) != 0) wanted = Verdict::kGradientDiffers;
  if ((test.different & variant) != 0) wanted = Verdict::kDiffers;
  if (verdict == wanted || (is_emulated() && wanted != Verdict::kSame)) return;
  ADD_FAILURE() << test.key << " on " << name_of(variant)
                << (wanted != Verdict::kSame ? ", which is not as different as it says" : "")
                << "\n  LibTorch: " << expected << "\n  Tarry:    " << actual << "\n  "
                << observer.last_error;
}

class Oracle : public testing::TestWithParam<std::string> {};

TEST_P(Oracle, AgreesWithLibTorch) {
  Record record = read_record(GetParam());
  for (const Case& test : chosen_cases(GetParam())) {
    if (is_emulated() && test.may_read) continue;
    for (const Variant variant : variants_of(test)) {
      if (is_emulated() && variant == kF64) continue;  // Its second backward pass runs the first.
      ASSERT_EQ(record[test.key].count(name_of(variant)), 1)
          << test.key << " is new: run tests/oracle/record.sh " << GetParam();
      check(test, variant, record[test.key][name_of(variant)]);
      discard_errors();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Ops, Oracle, testing::ValuesIn(suite_names()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace oracle
