// The functions behind neural-network layers, with the signatures of namespace at. An optional
// tensor may also be undefined.
//
//   tarry::Tensor h = tarry::layer_norm(x, {width}, weight, bias);
//   tarry::Tensor y = tarry::dropout(h, 0.1, /*train=*/true);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

Tensor softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = {});
Tensor log_softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = {});

Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape,
                  const std::optional<Tensor>& weight = {}, const std::optional<Tensor>& bias = {},
                  double eps = 1e-5, bool cudnn_enable = true);
// By default `eps` is the machine epsilon of f32, or of f64 for that dtype.
Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape,
                const std::optional<Tensor>& weight = {}, std::optional<double> eps = {});

// A feature dropout drops whole channels of [N, C, ...]. An alpha dropout sets what it drops to
// SELU's lower limit, and then restores a mean of zero and a variance of one.
Tensor dropout(const Tensor& input, double p, bool train);
Tensor feature_dropout(const Tensor& input, double p, bool train);
Tensor alpha_dropout(const Tensor& input, double p, bool train);
Tensor feature_alpha_dropout(const Tensor& input, double p, bool train);
Tensor& dropout_(const Tensor& self, double p, bool train);
Tensor& feature_dropout_(const Tensor& self, double p, bool train);
Tensor& alpha_dropout_(const Tensor& self, double p, bool train);
Tensor& feature_alpha_dropout_(const Tensor& self, double p, bool train);

// query[..., T, D], key[..., S, D] and value[..., S, E] give [..., T, E]. A bool mask says which
// keys take part; any other is added to the scores. With no mask and no dropout it is one kernel,
// which never holds all the scores. With `enable_gqa`, runs of query heads share a key and a value.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask = {},
                                    double dropout_p = 0, bool is_causal = false,
                                    std::optional<double> scale = {}, bool enable_gqa = false);

// input1[..., I], input2[..., J] and weight[O, I, J] give [..., O].
Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                const std::optional<Tensor>& bias = {});

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim = 1, double eps = 1e-8);
// The p-norm of x1 - x2 + eps, over the last dimension.
Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p = 2, double eps = 1e-6,
                         bool keepdim = false);

}  // namespace tarry
