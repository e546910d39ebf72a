// The comparison itself must be able to fail.
#include "tests/oracle/compare.h"

#include <gtest/gtest.h>

namespace oracle {
namespace {

constexpr const char* kLine = "f32[2] views#0 dense 1 nan ; grad f32[2] 2 inf";

TEST(Comparison, AllowsRounding) {
  EXPECT_EQ(compare(kLine, "f32[2] views#0 dense 1.000001 nan ; grad f32[2] 2 inf", kF32),
            Verdict::kSame);
}

TEST(Comparison, SeesEachKindOfDifference) {
  for (const char* result :
       {"f32[2] views#0 dense 1.0001 nan", "f32[2] views#0 dense 1 0", "f64[2] views#0 dense 1 nan",
        "f32[1,2] views#0 dense 1 nan", "f32[2] dense 1 nan", "f32[2] views#0 1 nan", "error"}) {
    EXPECT_EQ(compare(kLine, result + std::string(" ; grad f32[2] 2 inf"), kF32), Verdict::kDiffers)
        << result;
  }
  for (const char* gradient : {"", " ; grad error", " ; grad f32[2] 2 -inf"}) {
    EXPECT_EQ(compare(kLine, "f32[2] views#0 dense 1 nan" + std::string(gradient), kF32),
              Verdict::kGradientDiffers)
        << gradient;
  }
  EXPECT_EQ(compare("error", kLine, kF32), Verdict::kDiffers);
  EXPECT_EQ(compare("text 1.0", "text 1.00", kF32), Verdict::kDiffers);
  EXPECT_EQ(compare("i64[1] 1000000", "i64[1] 1000001", kBf16), Verdict::kDiffers);
  EXPECT_EQ(compare("f64[1] 1", "f64[1] 1.0000001", kF64), Verdict::kDiffers);
}

}  // namespace
}  // namespace oracle
