// Lengths of vectors, and distances and angles between them.
//
//   tarry::Tensor unit = F::normalize(x, F::NormalizeFuncOptions().dim(-1));
//   tarry::Tensor cosines = nn::CosineSimilarity()(queries, keys);
#pragma once

#include <tarry/nn/layer.h>

namespace tarry::nn {

struct CosineSimilarityOptions {
  TARRY_ARG(int64_t, dim) = 1;
  TARRY_ARG(double, eps) = 1e-8;
};

struct PairwiseDistanceOptions {
  TARRY_ARG(double, p) = 2;
  TARRY_ARG(double, eps) = 1e-6;
  TARRY_ARG(bool, keepdim) = false;
};

TARRY_LAYER(CosineSimilarity, const Tensor& input1, const Tensor& input2);
TARRY_LAYER(PairwiseDistance, const Tensor& input1, const Tensor& input2);

namespace functional {

using CosineSimilarityFuncOptions = CosineSimilarityOptions;
using PairwiseDistanceFuncOptions = PairwiseDistanceOptions;

struct NormalizeFuncOptions {
  TARRY_ARG(double, p) = 2;
  TARRY_ARG(int64_t, dim) = 1;
  // The least that it divides by.
  TARRY_ARG(double, eps) = 1e-12;
};

Tensor cosine_similarity(const Tensor& input1, const Tensor& input2,
                         const CosineSimilarityFuncOptions& options = {});
Tensor pairwise_distance(const Tensor& input1, const Tensor& input2,
                         const PairwiseDistanceFuncOptions& options = {});
Tensor normalize(const Tensor& input, const NormalizeFuncOptions& options = {});

}  // namespace functional
}  // namespace tarry::nn
