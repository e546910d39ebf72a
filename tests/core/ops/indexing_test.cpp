// What tests/oracle cannot compare with LibTorch: the words of errors, when they come, and plans.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

using indexing::Slice;

TEST(Subscripts, RefuseAtTheCallWhatSizesShow) {
  const Tensor x = counting({2, 3});
  EXPECT_ERROR(x.index({0, Slice(), 0}), "[index] there are too many indices for f32[2, 3]");
  EXPECT_ERROR(x.index({x.t() > 0}), "a mask of sizes [3, 2] does not match f32[2, 3]");
  EXPECT_ERROR(x.index({x}), "indices must be i64, i32 or a mask, but are f32[2, 3]");
  EXPECT_ERROR(x.index_put_({arange(2)}, ones({2})), "[index_put_] sizes [2] cannot be expanded");
  EXPECT_TENSOR(x, "f32[2, 3] 0 1 2 3 4 5");
}

TEST(Subscripts, NameTheIndexThatIsOutOfRangeAtTheRead) {
  const Tensor x = counting({2, 3});
  const Tensor too_far_back = x.index({tensor({-3})});
  EXPECT_ERROR(too_far_back.to_vector<float>(), "[index] index -3 is out of range for size 2");
  // Row 0 and column 4 would come to an element that exists.
  const Tensor past_its_row = x.index({tensor({0}), tensor({4})});
  EXPECT_ERROR(past_its_row.to_vector<float>(), "[index] index 4 is out of range for size 3");
}

TEST(Subscripts, WriteInPlaceWithOnePlanForAllPositions) {
  const Tensor cache = zeros({2, 64, 4});
  const auto write_at = [&](int64_t position) {
    return capture_plans([&] { cache.index_put_({Slice(), full({1}, position)}, position); });
  };
  const std::string plan = write_at(5).plans.at(0).text;
  EXPECT_NE(plan.find("f32[2, 64, 4] = put"), std::string::npos) << plan;
  EXPECT_EQ(plan.find("f32[2, 64, 4] = copy"), std::string::npos) << plan;
  const int64_t compiled = stats().plans_compiled;
  write_at(-2);
  EXPECT_EQ(stats().plans_compiled, compiled);
  EXPECT_TENSOR(cache.sum(), "f32[] 24");
}

TEST(Strides, MustStayInsideTheStorage) {
  const Tensor x = counting({2, 3});
  EXPECT_ERROR(x.as_strided({2, 2}, {4, 1}, 1), "reach past the storage's 6 elements");
  EXPECT_ERROR(x.as_strided({3}, {INT64_MAX}), "are no view");
  EXPECT_ERROR(x.as_strided({2, 2}, {1}), "it needs a stride for each size");
  EXPECT_ERROR(x.set_(x, -1, {2}), "are no view");
  EXPECT_ERROR(x.unfold(1, 4, 1), "windows of 4 in steps of 1 do not fit dim 1 of f32[2, 3]");
}

}  // namespace
}  // namespace tarry::test
