#include "tests/oracle/cases/layers.h"

namespace oracle {
namespace {

constexpr int kReals = kF32 | kF64;

void add_kernels(Suite& suite) {
  suite.given({data({2, 3, 2}), data({2, 4, 2}), data({2, 4, 3}), mask({3, 4}), data({3, 4})});
  CASE(torch::scaled_dot_product_attention(a, b, c));
  CASE(torch::scaled_dot_product_attention(a, b, c, {}, 0, true, 0.3)).only(kReals);
  CASE(torch::scaled_dot_product_attention(a, b, c, d)).only(kReals | kStrided | kBroadcast);
  CASE(torch::scaled_dot_product_attention(a, b, c, d & d.logical_not())).only(kF32);
  CASE(torch::scaled_dot_product_attention(a, b, c, e)).only(kReals | kBf16);
  CASE(torch::scaled_dot_product_attention(a, b, c, {}, 0.5)).random().only(kF32);
  CASE(torch::scaled_dot_product_attention(a, c, b)).only(kF32);

  suite.given({data({1, 4, 2, 2}), data({1, 2, 3, 2}), data({1, 2, 3, 2})});
  CASE(torch::scaled_dot_product_attention(a, b, c, {}, 0, false, {}, true)).only(kReals);
  CASE(torch::scaled_dot_product_attention(a.narrow(1, 0, 3), b, c, {}, 0, false, {}, true))
      .only(kF32);
}

// Every query keeps its first key.
Tensor padding_of(const Tensor& keys) {
  return torch::arange(keys.size(0)) > torch::arange(keys.size(1)).unsqueeze(1);
}

nn::MultiheadAttentionOptions two_heads() { return {4, 2}; }

void add_heads(Suite& suite) {
  suite.given({data({3, 2, 4}), data({2, 2, 4}), data({2, 2, 4}), data({3, 2}), data({6}, -1, 1)});
  CASE(scaled(nn::MultiheadAttention(4, 2), e)(a, b, c)).only(kReals | kStrided);
  CASE(scaled(nn::MultiheadAttention(4, 2), e)(a, a, a, Tensor(), false)).only(kReals);
  CASE(scaled(nn::MultiheadAttention(two_heads().bias(false)), e)(a, b, b, padding_of(b), true, d,
                                                                  false))
      .only(kReals);
  CASE(scaled(nn::MultiheadAttention(two_heads().add_bias_kv(true).add_zero_attn(true)), e)(
           a, b, c, padding_of(b), true, d))
      .only(kF32);
  CASE(scaled(nn::MultiheadAttention(two_heads().kdim(3).vdim(3)), e)(a, b.narrow(2, 0, 3),
                                                                      c.narrow(2, 1, 3)))
      .only(kF32);
  CASE(scaled(nn::MultiheadAttention(4, 2), e)(a, b, c, Tensor(), false, d > 0)).only(kF32);
  CASE(scaled(nn::MultiheadAttention(two_heads().dropout(1)), e)(a, b, c)).only(kF32);
  CASE(scaled(nn::MultiheadAttention(two_heads().dropout(1)), e)(a, b, c, Tensor(), false))
      .only(kF32);
  CASE(nn::MultiheadAttention(4, 3)(a, b, c)).only(kF32);
  CASE(nn::MultiheadAttention(4, 2)(a, b, c, padding_of(a))).only(kF32);
  STEPS(const Tensor weight = pattern({12, 4}, 1, -1, 1).to(a.options());
        return F::multi_head_attention_forward(
            a, b, b,
            F::MultiheadAttentionForwardFuncOptions(4, 2, weight, {}, {}, {}, false, 0,
                                                    weight.slice(0, 3, 7), {})
                .static_k(b.view({4, 2, 2}))
                .static_v(c.view({4, 2, 2})));)
      .only(kF32);
}

template <typename Options>
Options small(Options options) {
  return options.dim_feedforward(3).dropout(0);
}
nn::TransformerEncoderLayerOptions encoding() {
  return small(nn::TransformerEncoderLayerOptions(4, 2));
}
nn::TransformerDecoderLayerOptions decoding() {
  return small(nn::TransformerDecoderLayerOptions(4, 2));
}
nn::AnyModule last_norm() { return nn::AnyModule(nn::LayerNorm(nn::LayerNormOptions({4}))); }
Tensor causal(const Tensor& x) {
  return nn::TransformerImpl::generate_square_subsequent_mask(x.size(0)).to(x.options());
}

// In f64, since layer norms over four elements magnify rounding errors.
void add_transformers(Suite& suite) {
  suite.given({data({3, 2, 4}), data({2, 2, 4}), data({3, 2}), positive({7})});
  CASE(scaled(nn::TransformerEncoderLayer(encoding()), d)(a)).only(kF64);
  CASE(scaled(nn::TransformerEncoderLayer(encoding().activation(torch::kGELU)), d)(a, causal(a),
                                                                                   padding_of(a)))
      .only(kF64);
  CASE(scaled(nn::TransformerDecoderLayer(decoding().activation(torch::tanh)), d)(
           a, b, causal(a), c, padding_of(a), padding_of(b)))
      .only(kF64);
  CASE(
      scaled(nn::TransformerEncoder(nn::TransformerEncoderOptions(encoding(), 2).norm(last_norm())),
             d)(a, causal(a), padding_of(a)))
      .only(kF64);
  CASE(scaled(nn::TransformerDecoder(nn::TransformerDecoderLayer(decoding()), 2), d)(a, b))
      .only(kF64);
  CASE(scaled(nn::Transformer(small(nn::TransformerOptions(4, 2, 1, 1))), d)(
           b, a, causal(b), causal(a), c, padding_of(b), padding_of(a), padding_of(b)))
      .only(kF64);
  CASE(nn::Transformer(small(nn::TransformerOptions(4, 2, 1, 1)))(a, b.narrow(1, 0, 1))).only(kF32);

  suite.given({});
  CASE(nn::TransformerImpl::generate_square_subsequent_mask(3));
  CASE(outlines(nn::MultiheadAttention(two_heads().add_bias_kv(true)),
                nn::MultiheadAttention(two_heads().kdim(3)),
                nn::Transformer(nn::TransformerOptions(4, 2, 1, 1))));
  CASE(outline(
      nn::Transformer(nn::TransformerOptions(4, 2, 0, 0)
                          .custom_encoder(nn::AnyModule(nn::TransformerEncoderLayer(4, 1))))));
  STEPS(nn::TransformerDecoder decoder(
            nn::TransformerDecoderOptions(decoding(), 1).norm(last_norm()));
        decoder->reset_parameters(); return outline(decoder););
}

}  // namespace

SUITE(attention) {
  add_kernels(suite);
  add_heads(suite);
  add_transformers(suite);
}

}  // namespace oracle
