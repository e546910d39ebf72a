// Indexing by tensors, layers and losses.
#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

TEST(Gather, ReadsAtIndices) {
  const Tensor x = counting({3, 2});
  EXPECT_TENSOR(x.gather(1, tensor({{1, 1, 0}, {0, 1, 0}})), "f32[2, 3] 1 1 0 2 3 2");
  EXPECT_TENSOR(x.index_select(0, tensor({2, 0}, kInt32)), "f32[2, 2] 4 5 0 1");
  EXPECT_TENSOR(x.index_select(-1, tensor(1)), "f32[3, 1] 1 3 5");
  EXPECT_TENSOR(embedding(x, tensor({{1}, {2}})), "f32[2, 1, 2] 2 3 4 5");
  EXPECT_TENSOR(embedding(x, tensor(1)), "f32[2] 2 3");
  EXPECT_ERROR(x.gather(1, zeros({4, 1}, kInt64)), "an index of sizes [4, 1] does not fit");
  EXPECT_ERROR(x.gather(0, x), "indices must be i64 or i32, but are f32[3, 2]");
  EXPECT_ERROR(x.index_select(0, zeros({1, 1}, kInt64)), "must be a vector");
  EXPECT_ERROR(zeros({0}).index_select(0, tensor({0})), "which is empty");
}

TEST(Gather, ScattersToIndices) {
  const Tensor x = zeros({2, 3});
  const Tensor source = counting({2, 3}) + 1;
  EXPECT_TENSOR(x.scatter(1, tensor({{2, 0}}), source), "f32[2, 3] 2 0 1 0 0 0");
  EXPECT_TENSOR(x.scatter(0, tensor({{1, 0, 1}}), 9), "f32[2, 3] 0 9 0 9 0 9");
  x.t().scatter_add_(0, tensor({{1, 0}, {1, 2}}), source);
  EXPECT_TENSOR(x, "f32[2, 3] 0 5 0 2 0 5");
  EXPECT_ERROR(x.scatter(0, tensor({{0}}), source.to(kInt64)), "must have the same dtype");
  EXPECT_ERROR(x.scatter(1, zeros({1, 4}, kInt64), source), "does not fit f32[2, 3]");
}

TEST(Layers, Softmax) {
  const Tensor x = tensor({{0.0, 1000.0}, {1.0, 1000.0}});
  EXPECT_TENSOR(x.softmax(1), "f32[2, 2] 0 1 0 1");
  EXPECT_TENSOR(x.softmax(0), "f32[2, 2] 0.268941 0.5 0.731059 0.5");
  EXPECT_TRUE(x.softmax(0).is_contiguous());
  EXPECT_TENSOR(arange(2).log_softmax(0, kFloat64), "f64[2] -1.31326 -0.313262");
  EXPECT_TENSOR(tensor(3.0).softmax(0), "f32[] 1");
  EXPECT_ERROR(arange(2).softmax(0), "needs a floating-point dtype");
}

TEST(Layers, LayerNorm) {
  const Tensor x = tensor({{1.0, 3.0}, {0.0, 8.0}});
  EXPECT_TENSOR(layer_norm(x, {2}, tensor({2.0, 3.0}), ones({2}), 0), "f32[2, 2] -1 4 -1 4");
  EXPECT_TENSOR(layer_norm(x, {2, 2}, Tensor(), {}, 6.5), "f32[2, 2] -0.5 0 -0.75 1.25");
  EXPECT_TENSOR(layer_norm(x.to(kBFloat16), {2}, ones({2})), "bf16[2, 2] -1 1 -1 1");
  EXPECT_ERROR(layer_norm(x, {3}), "f32[2, 2] must end in the normalized shape [3]");
  EXPECT_ERROR(layer_norm(x, {2}, ones({3})), "must be f32[2], but one is f32[3]");
}

TEST(Layers, DropoutScalesWhatItKeeps) {
  manual_seed(1);
  const Tensor x = ones({10000});
  const Tensor y = dropout(x, 0.75, true);
  EXPECT_TRUE(((y == 0) | (y == 4)).all().item<bool>());
  EXPECT_NEAR(y.mean().item<double>(), 1, 0.1);
  EXPECT_TRUE(dropout(x, 0.75, false).is_same(x));
  EXPECT_TENSOR(dropout(ones({2}), 1, true), "f32[2] 0 0");
  EXPECT_ERROR(dropout(x, 1.5, true), "must be in [0, 1], but is 1.5");
}

TEST(Attention, MatchesItsDefinitionAtEveryRank) {
  manual_seed(2);
  for (const List& batch : {List{}, List{2}, List{2, 3}, List{2, 1, 3}}) {
    const auto draw = [&](int64_t rows, int64_t columns) {
      List sizes = batch;
      sizes.insert(sizes.end(), {rows, columns});
      return randn(sizes, kFloat64);
    };
    const Tensor q = draw(3, 4);
    const Tensor k = draw(5, 4);
    const Tensor v = draw(5, 2);
    const Tensor seen = ones({3, 5}, kBool).tril();
    const Tensor scores = q.matmul(k.mT()) / 2;
    const Tensor causal = scores.masked_fill(~seen, -INFINITY).softmax(-1).matmul(v);
    EXPECT_EQ(scaled_dot_product_attention(q, k, v).sizes().vec(), causal.sizes().vec());
    EXPECT_TRUE(allclose(scaled_dot_product_attention(q, k, v), scores.softmax(-1).matmul(v)));
    EXPECT_TRUE(allclose(scaled_dot_product_attention(q, k, v, {}, 0, true), causal));
    EXPECT_TRUE(allclose(scaled_dot_product_attention(q, k, v, seen), causal));
    EXPECT_TRUE(allclose(scaled_dot_product_attention(q, k, v, seen.to(kFloat64).log()), causal));
  }
}

TEST(Attention, AQueryThatSeesNothingGetsZeros) {
  const Tensor x = ones({2, 1});
  const Tensor mask = tensor({{true, true}, {false, false}});
  EXPECT_TENSOR(scaled_dot_product_attention(x, x, x, mask), "f32[2, 1] 1 0");
  EXPECT_ERROR(scaled_dot_product_attention(x, x.t(), x), "key [1, 2]");
}

TEST(Losses, MeanSquaredError) {
  const Tensor x = tensor({1.0, 2.0, 6.0});
  EXPECT_TENSOR(mse_loss(x, zeros({3})), "f32[] 13.6667");
  EXPECT_TENSOR(mse_loss(x, ones({3}), Reduction::Sum), "f32[] 26");
  EXPECT_TENSOR(mse_loss(x, ones({1}), Reduction::None), "f32[3] 0 1 25");
}

TEST(Losses, CrossEntropy) {
  // Probabilities, as logits: each loss is then minus a logarithm.
  const Tensor x = tensor({{0.5, 0.5}, {0.25, 0.75}, {0.1, 0.9}}).log();
  const Tensor target = tensor({0, 0, -100});
  const Tensor weight = tensor({2.0, 1.0});
  EXPECT_TENSOR(cross_entropy_loss(x, target), "f32[] 1.03972");
  EXPECT_TENSOR(cross_entropy_loss(x, target, {}, Reduction::None), "f32[3] 0.693147 1.38629 0");
  EXPECT_TENSOR(cross_entropy_loss(x, tensor({0, 0, 1}), {}, Reduction::Sum, 0), "f32[] 0.105361");
  EXPECT_TENSOR(cross_entropy_loss(x, tensor({0, 1, -100}), weight), "f32[] 0.557992");
  EXPECT_TENSOR(cross_entropy_loss(x, target, weight, Reduction::Mean, -100, 0.2),
                "f32[] 0.960269");
  EXPECT_TENSOR(cross_entropy_loss(x, x.exp()), "f32[] 0.526855");
  EXPECT_TENSOR(cross_entropy_loss(x[1], tensor(0)), "f32[] 1.38629");
  EXPECT_TENSOR(cross_entropy_loss(x.t().unsqueeze(0), target.unsqueeze(0)), "f32[] 1.03972");
  EXPECT_TENSOR(cross_entropy_loss(x, full({3}, -100)), "f32[] nan");
  EXPECT_ERROR(cross_entropy_loss(x, tensor({0, 0})), "need class indices i64[3], but got i64[2]");
  EXPECT_ERROR(cross_entropy_loss(x, target, ones({3})), "2 classes need one weight each");
}

}  // namespace
}  // namespace tarry::test
