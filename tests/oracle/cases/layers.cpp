#include "tests/oracle/cases/layers.h"

namespace oracle {
namespace {

constexpr int kReals = kF32 | kF64;

template <typename Holder>
Holder evaluating(Holder module) {
  module->eval();
  return module;
}

void add_norms(Suite& suite) {
  suite.given({data({2, 3}), data({3}), data({3})});
  CASE(torch::softmax(a, 0));
  CASE(a.softmax(-1));
  CASE(torch::log_softmax(a, -1));
  CASE(a.log_softmax(0, torch::kFloat64));
  CASE(torch::softmax(a, 2)).only(kF32);
  CASE(torch::layer_norm(a, {3}, b, c));
  CASE(torch::layer_norm(a, {2, 3}, {}, {}, 0.5, false)).only(kReals);
  CASE(torch::layer_norm(a, {2})).only(kF32);
  CASE(torch::rms_norm(a, {3}, b));
  CASE(torch::rms_norm(a, {2, 3}, {}, 0.5)).only(kReals);
  CASE(torch::rms_norm(a * 1e-4, {3})).only(kReals | kBf16);
  CASE(F::layer_norm(a, F::LayerNormFuncOptions({3}).weight(b).eps(0.5))).only(kF32);
  CASE(nn::LayerNorm(nn::LayerNormOptions({3}))(a)).only(kF32);
  CASE(scaled(nn::LayerNorm(nn::LayerNormOptions({2, 3}).eps(0.5)), b)(a)).only(kReals);
  CASE(F::normalize(a));
  CASE(F::normalize(a, F::NormalizeFuncOptions().p(1).dim(0).eps(2))).only(kReals);
}

void add_similarities(Suite& suite) {
  suite.given({data({2, 3}), data({2, 3})});
  CASE(torch::cosine_similarity(a, b));
  CASE(torch::cosine_similarity(a, b, 0, 1.5)).only(kF32);
  CASE(torch::pairwise_distance(a, b));
  CASE(std::tuple(F::cosine_similarity(a, b), F::pairwise_distance(a, b))).only(kF32);
  CASE(nn::CosineSimilarity(nn::CosineSimilarityOptions().dim(0))(a, b)).only(kF32);
  CASE(nn::PairwiseDistance(nn::PairwiseDistanceOptions().p(1).eps(0.5).keepdim(true))(a, b))
      .only(kF32);
}

void add_maps(Suite& suite) {
  suite.given({data({2, 3}), data({2, 2}), data({4, 3, 2}), data({4})});
  CASE(torch::bilinear(a, b, c, d));
  CASE(F::bilinear(a[0], b[0], c)).only(kF32);
  CASE(scaled(nn::Bilinear(3, 2, 4), d)(a, b)).only(kReals);
  CASE(F::linear(a, c.select(2, 0), d)).only(kReals | kStrided | kEmpty);
  CASE(scaled(nn::Linear(2, 3), d)(c)).only(kReals | kStrided);
  CASE(scaled(nn::Linear(nn::LinearOptions(3, 2).bias(false)), d)(a)).only(kF32 | kEmpty);
  CASE(scaled(nn::Linear(2, 3), d)(a)).only(kF32);
  CASE(std::vector{nn::Identity()(a), nn::Flatten()(c),
                   nn::Flatten(nn::FlattenOptions().start_dim(0).end_dim(1))(c),
                   nn::Unflatten(nn::UnflattenOptions(0, {2, -1}))(c)})
      .only(kF32);
}

void add_dropouts(Suite& suite) {
  suite.given({data({2, 3, 2})});
  CASE(torch::dropout(a, 0.5, true)).random();
  CASE(torch::feature_dropout(a, 0.5, true)).random();
  CASE(torch::alpha_dropout(a, 0.5, true)).random();
  CASE(torch::feature_alpha_dropout(a, 0.5, true)).random();
  CASE(torch::dropout(a, 0.5, false)).only(kF32 | kI64);
  CASE(torch::dropout(a, 1.5, false)).only(kF32);
  CASE(torch::dropout_(a, 0, true)).only(kF32);
  CASE(torch::dropout_(a, 1, true)).only(kF32);
  CASE(torch::feature_dropout_(a, 1, true)).only(kF32);
  CASE(torch::alpha_dropout_(a, 1, true)).only(kF32);
  CASE(torch::feature_alpha_dropout_(a, 1, true)).only(kF32);
  CASE(std::vector{F::dropout(a), F::dropout2d(a), F::dropout3d(a)}).random().only(kF32);
  CASE(std::vector{F::alpha_dropout(a), F::feature_alpha_dropout(a)}).only(kF32);
  CASE(std::vector{nn::Dropout(1)(a), nn::Dropout2d(1)(a), nn::Dropout3d(1)(a),
                   nn::AlphaDropout(1)(a), nn::FeatureAlphaDropout(1)(a)})
      .only(kF32);
  CASE(std::vector{evaluating(nn::Dropout())(a), evaluating(nn::Dropout2d())(a),
                   evaluating(nn::AlphaDropout())(a)})
      .only(kF32);
  CASE(nn::Dropout2d(nn::Dropout2dOptions(1).inplace(true))(a)).only(kF32);
  CASE(nn::AlphaDropout(nn::AlphaDropoutOptions(1).inplace(true))(a)).only(kF32);
  CASE(nn::Dropout3d(-1)(a)).only(kF32);
}

void add_padding(Suite& suite) {
  suite.given({data({1, 2, 2, 3})});
  CASE(F::pad(a, F::PadFuncOptions({1, -1, 0, 2}).value(7))).only(kF32);
  CASE(F::pad(a, F::PadFuncOptions({2, 1, 0, 1}).mode(torch::kReflect))).only(kF32);
  CASE(F::pad(a, F::PadFuncOptions({2, 1, 0, 1}).mode(torch::kReplicate))).only(kF32);
  CASE(F::pad(a, F::PadFuncOptions({2, 1, 0, 1}).mode(torch::kCircular))).only(kF32);
  CASE(F::pad(a, F::PadFuncOptions({2, 1, 0, 1}).mode(torch::kCircular).value(1))).only(kF32);
  CASE(std::vector{nn::ZeroPad1d(1)(a), nn::ZeroPad2d(nn::ZeroPad2dOptions({1, 0, 2, 0}))(a),
                   nn::ZeroPad3d(1)(a), nn::ConstantPad1d(1, 7)(a), nn::ConstantPad2d(1, 7)(a),
                   nn::ConstantPad3d(1, 7)(a), nn::ReflectionPad1d(2)(a[0]),
                   nn::ReflectionPad2d(1)(a), nn::ReflectionPad3d(1)(a),
                   nn::ReplicationPad1d(2)(a[0]), nn::ReplicationPad2d(1)(a),
                   nn::ReplicationPad3d(1)(a)})
      .only(kF32);
  CASE(nn::ZeroPad2d(nn::ZeroPad2dOptions({1, 0, 2}))(a)).only(kF32);

  suite.given({data({4, 2, 2})});
  CASE(std::vector{F::pixel_shuffle(a, 2), F::pixel_unshuffle(a, 2), nn::PixelShuffle(2)(a),
                   nn::PixelUnshuffle(2)(a)})
      .only(kF32);
}

Tensor bagged(const Tensor& table, const Tensor& indices, nn::EmbeddingBagMode mode,
              std::optional<int64_t> padding = {}) {
  const Tensor offsets = torch::tensor({0, 2, 2, 5}, indices.options());
  return F::embedding_bag(
      indices, table,
      F::EmbeddingBagFuncOptions().offsets(offsets).mode(mode).padding_idx(padding));
}

void add_embeddings(Suite& suite) {
  constexpr int kTables = kReals | kBf16 | kStrided | kEdges;
  suite.given({data({4, 2}), indices({6}, 4), data({6})});
  CASE(F::embedding(b.view({2, 3}), a, F::EmbeddingFuncOptions().padding_idx(-1))).only(kTables);
  CASE(F::embedding(b, a, F::EmbeddingFuncOptions().scale_grad_by_freq(true))).only(kF32);
  CASE(F::embedding(b.slice(0, 0, 2), a.detach(),
                    F::EmbeddingFuncOptions().max_norm(0.5).norm_type(1)))
      .only(kReals);
  CASE(F::embedding(b, a, F::EmbeddingFuncOptions().padding_idx(4))).only(kF32);
  CASE(F::one_hot(b, 5)).only(kF32);
  CASE(scaled(nn::Embedding(4, 3), c)(b)).only(kReals);
  CASE(nn::Embedding(nn::EmbeddingOptions(4, 2).padding_idx(-2))->weight[2]).only(kF32);
  STEPS(nn::Embedding table = nn::Embedding::from_pretrained(
            a.detach(), nn::EmbeddingFromPretrainedOptions().max_norm(1));
        return std::tuple(table(b), table->weight.requires_grad());)
      .only(kF32);
  CASE(nn::Embedding(nn::EmbeddingOptions(3, 2)._weight(a.detach()))(b)).only(kF32);

  CASE(bagged(a, b, torch::kSum)).only(kTables);
  CASE(bagged(a, b, torch::kSum).detach_()).only(kF32);
  CASE(bagged(a, b, torch::kMean)).only(kTables);
  CASE(bagged(a, b, torch::kMax)).only(kTables);
  CASE(bagged(a, b.to(torch::kInt32), torch::kMean, -3)).only(kF32);
  CASE(bagged(a, b, torch::kMax, 1)).only(kF32);
  CASE(F::embedding_bag(b.view({2, 3}), a)).only(kReals);
  CASE(F::embedding_bag(b, a)).only(kF32);
  CASE(F::embedding_bag(b, a, F::EmbeddingBagFuncOptions().offsets(torch::tensor({1, 2}))))
      .only(kF32);
  CASE(scaled(nn::EmbeddingBag(
                  nn::EmbeddingBagOptions(4, 2).mode(torch::kSum).include_last_offset(true)),
              c)(b, torch::tensor({0, 1, 6}), c))
      .only(kF32);
  CASE(nn::EmbeddingBag(4, 2)(b, torch::tensor({0, 1}), c)).only(kF32);
  CASE(nn::EmbeddingBag::from_pretrained(a.detach())(b.view({3, 2}))).only(kF32);
}

}  // namespace

SUITE(layers) {
  add_norms(suite);
  add_similarities(suite);
  add_maps(suite);
  add_dropouts(suite);
  add_padding(suite);
  add_embeddings(suite);

  suite.given({});
  CASE(outlines(nn::Linear(1, 2), nn::Bilinear(1, 2, 3), nn::Identity(), nn::Flatten(),
                nn::Unflatten(nn::UnflattenOptions(1, {2, 3})), nn::Dropout2d(0.25),
                nn::LayerNorm(nn::LayerNormOptions({2, 3})), nn::CosineSimilarity(),
                nn::PairwiseDistance(), nn::ReflectionPad1d(1), nn::ConstantPad2d(1, 2.5),
                nn::PixelShuffle(2), nn::PixelUnshuffle(2)));
  CASE(outlines(
      nn::Embedding(3, 2), nn::EmbeddingBag(3, 2),
      nn::Embedding(
          nn::EmbeddingOptions(3, 2).padding_idx(-1).max_norm(2).norm_type(1).sparse(true)),
      nn::EmbeddingBag(nn::EmbeddingBagOptions(3, 2)
                           .padding_idx(0)
                           .scale_grad_by_freq(true)
                           .mode(torch::kSum)
                           .include_last_offset(true))));
}

}  // namespace oracle
