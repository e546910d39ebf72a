// Making tensors, and reading them.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

TEST(Factories, FillWithTheDefaultOrTheGivenDtype) {
  EXPECT_TENSOR(zeros({2}), "f32[2] 0 0");
  EXPECT_TENSOR(ones({}, kInt32), "i32[] 1");
  EXPECT_TENSOR(full({2}, 7), "i64[2] 7 7");
  EXPECT_TENSOR(full({1}, 2.5), "f32[1] 2.5");
  EXPECT_TENSOR(full({1}, true), "bool[1] 1");
  EXPECT_TENSOR(full({1}, 2.9, kUInt8), "u8[1] 2");
  EXPECT_TENSOR(scalar_tensor(3), "f32[] 3");
  EXPECT_TENSOR(empty({0, 2}, kBFloat16), "bf16[0, 2]");
  EXPECT_TENSOR(eye(2, 3, kInt32), "i32[2, 3] 1 0 0 0 1 0");
  EXPECT_TRUE(zeros({2}, requires_grad()).requires_grad());
}

TEST(Factories, LikeFormsKeepDtypeAndMemoryOrder) {
  const Tensor model = ones({2, 3}, kFloat64).t();
  EXPECT_TENSOR(full_like(model, 2), "f64[3, 2] 2 2 2 2 2 2");
  EXPECT_TENSOR(ones_like(model[0], kBool), "bool[2] 1 1");
  EXPECT_EQ(zeros_like(model).strides().vec(), List({1, 3}));
  EXPECT_TRUE(empty_like(model, requires_grad()).is_leaf());
  EXPECT_FALSE(zeros_like(variable({1})).requires_grad());
  EXPECT_TENSOR(model.new_ones({2}), "f64[2] 1 1");
  EXPECT_TENSOR(model.new_zeros({1}, kBool), "bool[1] 0");
  EXPECT_TENSOR(model.new_empty({0}), "f64[0]");
}

TEST(Factories, Ranges) {
  EXPECT_TENSOR(arange(2, 11, 3), "i64[3] 2 5 8");
  EXPECT_TENSOR(arange(3, -2, -2), "i64[3] 3 1 -1");
  EXPECT_TENSOR(arange(0, 1, 0.4), "f32[3] 0 0.4 0.8");
  EXPECT_TENSOR(arange(0), "i64[0]");
  EXPECT_TENSOR(linspace(-1, 1, 5), "f32[5] -1 -0.5 0 0.5 1");
  EXPECT_TENSOR(linspace(3, 9, 1), "f32[1] 3");
  EXPECT_TENSOR(linspace(0, 10, 4, kInt64), "i64[4] 0 3 6 10");
  constexpr int64_t kBig = (int64_t{1} << 60) + 1;
  EXPECT_EQ(arange(kBig, kBig + 2)[1].item<int64_t>(), kBig + 1);
}

TEST(Factories, Literals) {
  EXPECT_TENSOR(tensor(2.5), "f32[] 2.5");
  EXPECT_TENSOR(tensor({1}), "i64[1] 1");
  EXPECT_TENSOR(tensor({{1}, {2}}), "i64[2, 1] 1 2");
  EXPECT_TENSOR(tensor({true, false}), "bool[2] 1 0");
  EXPECT_TENSOR(tensor(std::vector<int>{4, 5}), "i64[2] 4 5");
  EXPECT_TENSOR(tensor(std::vector<double>{}), "f32[0]");
  EXPECT_EQ(tensor({0.1}, kFloat64).item<double>(), 0.1);
}

TEST(Factories, RefuseBadArguments) {
  EXPECT_ERROR(zeros({2, -1}), "[zeros] shape [2, -1] has a negative size");
  EXPECT_ERROR(full({2}, 300, kUInt8), "300 cannot be converted to u8");
  EXPECT_ERROR(zeros({2}, dtype(kInt64).requires_grad(true)), "only real tensors");
  EXPECT_ERROR(arange(0, 5, 0), "steps of 0 do not lead from 0 to 5");
  EXPECT_ERROR(arange(5, 0), "steps of 1 do not lead from 5 to 0");
  EXPECT_ERROR(linspace(0, 1, -1), "negative size");
  EXPECT_ERROR(tensor({{1, 2}, {3}}), "i64[1] follows i64[2]");
}

TEST(Device, ParsesNames) {
  EXPECT_TRUE(Device("cpu").is_cpu());
  EXPECT_EQ(Device("cuda:1"), Device(kCUDA, 1));
  EXPECT_EQ(Device("cuda:1").str(), "cuda:1");
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:1x", ""}) {
    EXPECT_ERROR(Device(name), "is not a device");
  }
}

TEST(Reading, ItemConvertsOneElement) {
  EXPECT_EQ(tensor({{2.75}}).item<int>(), 2);
  EXPECT_TRUE(tensor(3).item().isIntegral(false));
  EXPECT_EQ(tensor(1.5, kBFloat16).item<float>(), 1.5F);
  EXPECT_ERROR(ones({2}).item(), "[item] needs one element, but the sizes are [2]");
  EXPECT_ERROR(ones({2}).size(1), "[size] dim 1 is out of range");
  EXPECT_ERROR(Tensor() + 1, "[add] expected a tensor, but it is undefined");
}

TEST(EscapedMemory, AnOpSeesABlobAsItWasAtTheCall) {
  std::vector<float> buffer = {1, 2, 3, 4};
  const Tensor wrapped = from_blob(buffer.data(), {2, 2});
  const Tensor before = wrapped * 2;
  const Tensor copy = wrapped.clone();
  buffer[0] = 50;
  EXPECT_TENSOR(wrapped * 2, "f32[2, 2] 100 4 6 8");
  EXPECT_TENSOR(before, "f32[2, 2] 2 4 6 8");
  EXPECT_TENSOR(copy, "f32[2, 2] 1 2 3 4");
  wrapped.select(1, 1).mul_(3);
  EXPECT_EQ(buffer, std::vector<float>({50, 6, 3, 12}));
}

TEST(EscapedMemory, BlobsTakeStridesAndADeleter) {
  std::vector<int32_t> buffer = {0, 1, 2, 3, 4, 5};
  EXPECT_TENSOR(from_blob(buffer.data(), {2, 2}, {1, 3}, kInt32), "i32[2, 2] 0 3 1 4");
  int deletions = 0;
  const auto count = [&](void*) { ++deletions; };
  Tensor view = from_blob(buffer.data(), {6}, count, kInt32)[2];
  EXPECT_EQ(deletions, 0);
  view.reset();
  EXPECT_EQ(deletions, 1);
  EXPECT_ERROR(from_blob(buffer.data(), {2, 2}, {1}, kInt32), "need as many strides");
}

TEST(EscapedMemory, APointerStaysLiveForReadsAndWrites) {
  const Tensor owned = ones({3}, kCPU) * 4;
  const Tensor earlier = owned.clone();
  auto* raw = owned.data_ptr<float>();
  raw[0] = 9;
  const Tensor roots = owned.sqrt();
  raw[1] = 100;
  owned.add_(1);
  EXPECT_EQ(raw[1], 101);
  EXPECT_EQ(owned[2].data_ptr<float>(), raw + 2);
  EXPECT_TENSOR(roots, "f32[3] 3 2 2");
  EXPECT_TENSOR(earlier, "f32[3] 4 4 4");
  EXPECT_ERROR(owned.data_ptr<double>(), "f64 was asked for, but the tensor holds f32");
}

TEST(EscapedMemory, AnAccessorFollowsStrides) {
  const Tensor base = zeros({2, 3}, kCPU);
  const Tensor turned = base.t();
  auto cells = turned.accessor<float, 2>();
  cells[2][0] = 5;
  EXPECT_TENSOR(base, "f32[2, 3] 0 0 5 0 0 0");
  EXPECT_ERROR((base.accessor<float, 1>()), "1 dimensions were asked for");
}

}  // namespace
}  // namespace tarry::test
