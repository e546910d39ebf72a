#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

TEST(IValue, GivesBackWhatItHolds) {
  const Tensor x = ones({2, 3});
  EXPECT_TRUE(IValue(x).toTensor().is_same(x));
  EXPECT_EQ(IValue(x.sizes()).toIntVector(), List({2, 3}));
  EXPECT_EQ(IValue(kBFloat16).toScalarType(), kBFloat16);
  EXPECT_EQ(IValue(Scalar(2.5)).to<float>(), 2.5);
  EXPECT_TRUE(IValue(Scalar(true)).isBool());
  EXPECT_EQ(IValue(size_t{3}).toScalar().toLong(), 3);
  EXPECT_EQ(IValue("text").toStringRef(), "text");
  EXPECT_EQ(IValue(std::optional<int>()).toOptional<int>(), std::nullopt);
  EXPECT_EQ(IValue(ivalue::Tuple::create({1, "b"})).toTupleRef().elements()[1], "b");
  EXPECT_ERROR(IValue(1).toDouble(), "Double was asked for, but it holds Int");
  EXPECT_ERROR(IValue(99).toScalarType(), "99 is not the number of a dtype");
}

TEST(IValue, DictsKeepTheirOrderAndShareTheirEntries) {
  GenericDict dict;
  const IValue held = dict;
  dict.insert("b", 1);
  dict.insert(7, 2);
  EXPECT_FALSE(dict.insert("b", 3).second);
  dict.insert_or_assign(7, 4);
  GenericList flat;
  for (const auto& entry : held.toGenericDict())
    flat.insert(flat.end(), {entry.key(), entry.value()});
  EXPECT_EQ(IValue(flat), IValue(GenericList{"b", 1, 7, 4}));
  EXPECT_NE(held, IValue(GenericDict()));
  EXPECT_ERROR(dict.at("c"), "there is no key 'c'");
  EXPECT_ERROR(dict.insert(ones({}), 1), "but got a Tensor");
}

TEST(DefaultDtype, IsThatOfRealsWithoutOne) {
  set_default_dtype(kFloat64);
  const std::vector<Tensor> made = {zeros({1}),    tensor({0.5F}),   full({1}, 0.5),
                                    arange(0.5),   randn({1}),       arange(2) * 0.5,
                                    arange(2) / 2, arange(2).sqrt(), nn::Linear(1, 1)->weight};
  const Tensor kept = ones({1}, kFloat32) * 0.5;
  set_default_dtype(kFloat32);
  for (const Tensor& tensor : made) EXPECT_EQ(tensor.scalar_type(), kFloat64);
  EXPECT_EQ(kept.scalar_type(), kFloat32);
  EXPECT_ERROR(set_default_dtype(kInt64), "needs a floating-point dtype");
}

}  // namespace
}  // namespace tarry::test
