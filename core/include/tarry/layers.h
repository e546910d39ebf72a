// The functions behind neural-network layers and losses, with the signatures of namespace at.
// An optional tensor may also be undefined.
//
//   tarry::Tensor h = tarry::layer_norm(x, {width}, weight, bias);
//   tarry::Tensor loss = tarry::cross_entropy_loss(logits, labels);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

namespace Reduction {
enum Reduction { None, Mean, Sum };
}

Tensor softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = {});
Tensor log_softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = {});

Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape,
                  const std::optional<Tensor>& weight = {}, const std::optional<Tensor>& bias = {},
                  double eps = 1e-5);

Tensor dropout(const Tensor& input, double p, bool train);

// query[..., T, D], key[..., S, D] and value[..., S, E] give [..., T, E]. A bool mask says which
// keys take part; any other is added to the scores. With no mask and no dropout it is one kernel,
// which never holds all the scores.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask = {},
                                    double dropout_p = 0, bool is_causal = false,
                                    std::optional<double> scale = {});

Tensor mse_loss(const Tensor& self, const Tensor& target, int64_t reduction = Reduction::Mean);

// `self` holds logits, as [C] or [N, C, ...]. `target` holds class indices and lacks dimension C,
// or holds probabilities and has the same sizes.
Tensor cross_entropy_loss(const Tensor& self, const Tensor& target,
                          const std::optional<Tensor>& weight = {},
                          int64_t reduction = Reduction::Mean, int64_t ignore_index = -100,
                          double label_smoothing = 0);

}  // namespace tarry
