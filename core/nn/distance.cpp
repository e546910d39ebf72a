#include <tarry/nn/distance.h>

#include <tarry/layers.h>
#include <tarry/pointwise.h>

#include "core/nn/define_layer.h"

namespace tarry::nn {

// clang-format off
FUNCTIONAL(cosine_similarity,
           (const Tensor& input1, const Tensor& input2, const CosineSimilarityOptions& options),
           tarry::cosine_similarity(input1, input2, options.dim(), options.eps()))
FUNCTIONAL(pairwise_distance,
           (const Tensor& input1, const Tensor& input2, const PairwiseDistanceOptions& options),
           tarry::pairwise_distance(input1, input2, options.p(), options.eps(), options.keepdim()))
FUNCTIONAL(normalize, (const Tensor& input, const NormalizeFuncOptions& options),
           input / input.norm(options.p(), options.dim(), true).clamp_min(options.eps()))
// clang-format on

BINARY_LAYER(CosineSimilarity, cosine_similarity, FIELD(dim), FIELD(eps))
BINARY_LAYER(PairwiseDistance, pairwise_distance, FIELD(p), FIELD(eps), FIELD(keepdim))

}  // namespace tarry::nn
