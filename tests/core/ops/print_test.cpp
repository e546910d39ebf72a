// Printing, checking, and reading every element.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

template <typename T>
std::string printed(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

std::string footer(const std::string& type) {
  return (on_gpu() ? "[ CUDA" : "[ CPU") + type + " ]";
}

TEST(Print, Tensors) {
  EXPECT_EQ(printed(tensor(2.5)), "2.5\n" + footer("FloatType{}"));
  EXPECT_EQ(printed(tensor({1, -20})), "  1\n-20\n" + footer("LongType{2}"));
  EXPECT_EQ(printed(counting({2, 2}).t()), " 0  2\n 1  3\n" + footer("FloatType{2,2}"));
  EXPECT_EQ(printed(counting({2, 1, 2})),
            "(1,.,.) = \n 0  1\n\n(2,.,.) = \n 2  3\n" + footer("FloatType{2,1,2}"));
  EXPECT_EQ(printed(tensor({2e-6F, NAN})), "1e-06 *\n 2.0000\n    nan\n" + footer("FloatType{2}"));
  EXPECT_EQ(printed(zeros({0, 3}, kBool)), footer("BoolType{0,3}"));
  EXPECT_EQ(printed(Tensor()), "[ Tensor (undefined) ]");
}

TEST(Print, Properties) {
  const Tensor x = ones({2, 3}, kBFloat16);
  EXPECT_EQ(printed(x.sizes()), "[2, 3]");
  EXPECT_EQ(printed(x.scalar_type()), "BFloat16");
  EXPECT_EQ(printed(x.device()), on_gpu() ? "cuda:0" : "cpu");
  EXPECT_EQ(printed(x.sum().item()), "6");
}

TEST(Check, BuildsItsMessageOnlyOnFailure) {
  int built = 0;
  const auto check = [&](int64_t count) { TARRY_CHECK(count > 0, "got ", count, " of ", ++built); };
  check(1);
  EXPECT_ERROR(check(0), "got 0 of 1");
  const auto bare = [&] { TARRY_CHECK(built == 5); };
  EXPECT_ERROR(bare(), "expected built == 5 to be true");
}

TEST(Reading, ToVectorConvertsInRowMajorOrder) {
  const Tensor x = (counting({2, 2}) * 1.5).t();
  EXPECT_EQ(x.to_vector<float>(), std::vector<float>({0, 3, 1.5, 4.5}));
  EXPECT_EQ(x.to_vector<int64_t>(), List({0, 3, 1, 4}));
  EXPECT_EQ(x.to_vector<bool>(), std::vector<bool>({false, true, true, true}));
}

}  // namespace
}  // namespace tarry::test
