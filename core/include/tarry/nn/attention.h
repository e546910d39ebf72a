// Attention with several heads, on sequences [length, batch, width].
//
//   nn::MultiheadAttention attention(/*embed_dim=*/64, /*num_heads=*/4);
//   auto [output, weights] = attention(queries, memory, memory);
#pragma once

#include <tarry/nn/linear.h>

namespace tarry::nn {

struct MultiheadAttentionOptions {
  MultiheadAttentionOptions(int64_t embed_dim, int64_t num_heads)
      : embed_dim_(embed_dim), num_heads_(num_heads), kdim_(embed_dim), vdim_(embed_dim) {}

  TARRY_ARG(int64_t, embed_dim);
  TARRY_ARG(int64_t, num_heads);
  TARRY_ARG(double, dropout) = 0;
  TARRY_ARG(bool, bias) = true;
  // Each appends one key and one value: learnt ones, and zeros.
  TARRY_ARG(bool, add_bias_kv) = false;
  TARRY_ARG(bool, add_zero_attn) = false;
  // The widths of the keys and of the values.
  TARRY_ARG(int64_t, kdim);
  TARRY_ARG(int64_t, vdim);
};

class MultiheadAttentionImpl : public Cloneable<MultiheadAttentionImpl, BuiltInLayer> {
 public:
  MultiheadAttentionImpl(int64_t embed_dim, int64_t num_heads);
  explicit MultiheadAttentionImpl(const MultiheadAttentionOptions& given);

  void reset() override;
  void _reset_parameters();
  void pretty_print(std::ostream& out) const override;

  // `key_padding_mask` [batch, keys] is true for the keys to ignore. `attn_mask` [queries, keys] is
  // added to the scores, even if it is bool. With no weights, masks or dropout, it is one kernel.
  std::tuple<Tensor, Tensor> forward(const Tensor& query, const Tensor& key, const Tensor& value,
                                     const Tensor& key_padding_mask = {}, bool need_weights = true,
                                     const Tensor& attn_mask = {},
                                     bool average_attn_weights = true);

  MultiheadAttentionOptions options;
  int64_t head_dim = 0;
  // The three projections are one matrix if their inputs have one width.
  bool _qkv_same_embed_dim = true;
  Tensor in_proj_weight;
  Tensor q_proj_weight, k_proj_weight, v_proj_weight;
  Tensor in_proj_bias;
  Tensor bias_k, bias_v;
  Linear out_proj{nullptr};

 private:
  std::vector<DefaultArgument> forward_defaults() const override;
};
TARRY_MODULE(MultiheadAttention);

namespace functional {

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order of the constructor.
struct MultiheadAttentionForwardFuncOptions {
  MultiheadAttentionForwardFuncOptions(int64_t embed_dim_to_check, int64_t num_heads,
                                       Tensor in_proj_weight, Tensor in_proj_bias, Tensor bias_k,
                                       Tensor bias_v, bool add_zero_attn, double dropout_p,
                                       Tensor out_proj_weight, Tensor out_proj_bias);

  TARRY_ARG(int64_t, embed_dim_to_check);
  TARRY_ARG(int64_t, num_heads);
  TARRY_ARG(Tensor, in_proj_weight);
  TARRY_ARG(Tensor, in_proj_bias);
  TARRY_ARG(Tensor, bias_k);
  TARRY_ARG(Tensor, bias_v);
  TARRY_ARG(bool, add_zero_attn);
  TARRY_ARG(double, dropout_p);
  TARRY_ARG(Tensor, out_proj_weight);
  TARRY_ARG(Tensor, out_proj_bias);
  TARRY_ARG(bool, training) = true;
  TARRY_ARG(Tensor, key_padding_mask);
  TARRY_ARG(bool, need_weights) = true;
  TARRY_ARG(Tensor, attn_mask);
  TARRY_ARG(bool, use_separate_proj_weight) = false;
  TARRY_ARG(Tensor, q_proj_weight);
  TARRY_ARG(Tensor, k_proj_weight);
  TARRY_ARG(Tensor, v_proj_weight);
  // [batch * heads, keys, head_dim], to use in place of the projections.
  TARRY_ARG(Tensor, static_k);
  TARRY_ARG(Tensor, static_v);
  TARRY_ARG(bool, average_attn_weights) = true;
};

std::tuple<Tensor, Tensor> multi_head_attention_forward(
    const Tensor& query, const Tensor& key, const Tensor& value,
    const MultiheadAttentionForwardFuncOptions& options);

}  // namespace functional
}  // namespace tarry::nn
