#include <tarry/nn/attention.h>

#include <tarry/layers.h>
#include <tarry/nn/init.h>
#include <tarry/pointwise.h>
#include <tarry/products.h>
#include <tarry/shape.h>

#include <cmath>

#include "core/nn/define_layer.h"
#include "core/ops/compose.h"

namespace tarry::nn {
namespace {

using core::call_name;
using core::describe;
using Options = functional::MultiheadAttentionForwardFuncOptions;

int64_t head_width(int64_t width, int64_t heads) {
  if (heads <= 0 || width % heads != 0) {
    fail(call_name(), "embed_dim {} must be a multiple of num_heads {}", width, heads);
  }
  return width / heads;
}

void check_operands(const Tensor& query, const Tensor& key, const Tensor& value,
                    const Options& options) {
  if (query.dim() != 3 || key.dim() != 3 || value.dim() != 3 ||
      query.size(2) != options.embed_dim_to_check() || key.size(0) != value.size(0) ||
      key.size(1) != query.size(1) || value.size(1) != query.size(1)) {
    fail(call_name(), "query {}, key {} and value {} must be [T, N, {}], [S, N, K] and [S, N, V]",
         describe(query), describe(key), describe(value), options.embed_dim_to_check());
  }
  const bool is_static = options.static_k().defined() || options.static_v().defined();
  if (options.bias_k().defined() != options.bias_v().defined() ||
      (options.bias_k().defined() && is_static)) {
    fail(call_name(), "bias_k and bias_v go together, and not with static_k or static_v");
  }
}

// The query, the key and the value, each as [length, batch, embed_dim].
std::vector<Tensor> projections(TensorList inputs, const Options& options) {
  const Tensor& bias = options.in_proj_bias();
  const bool is_separate = options.use_separate_proj_weight();
  if (!is_separate && inputs[0].is_same(inputs[1]) && inputs[0].is_same(inputs[2])) {
    return linear(inputs[0], options.in_proj_weight(), bias).unflatten(2, {3, -1}).unbind(2);
  }
  const auto thirds = [](const Tensor& all) { return all.unflatten(0, {3, -1}).unbind(); };
  const std::vector<Tensor> biases = bias.defined() ? thirds(bias) : std::vector<Tensor>(3);
  const std::vector<Tensor> weights =
      is_separate
          ? std::vector{options.q_proj_weight(), options.k_proj_weight(), options.v_proj_weight()}
          : thirds(options.in_proj_weight());
  return {linear(inputs[0], weights[0], biases[0]), linear(inputs[1], weights[1], biases[1]),
          linear(inputs[2], weights[2], biases[2])};
}

// From [length, batch, embed_dim] to [batch, heads, length, head_dim].
Tensor by_head(const Tensor& x, const Options& options) {
  const int64_t heads = options.num_heads();
  return x.unflatten(2, {heads, head_width(options.embed_dim_to_check(), heads)})
      .permute({1, 2, 0, 3});
}

Tensor with_zeros_after(const Tensor& x, int64_t dim, int64_t count) {
  if (count == 0) return x;
  std::vector<int64_t> sizes = x.sizes().vec();
  sizes[core::existing_dim(x, dim)] = count;
  return cat({x, x.new_zeros(sizes)}, dim);
}

// The keys or the values by head, with those that the options append.
Tensor memory(Tensor projected, const Tensor& learnt, const Tensor& fixed, const Options& options) {
  const int64_t batch = projected.size(1);
  if (learnt.defined()) projected = cat({projected, learnt.expand({1, batch, -1})});
  const Tensor heads = fixed.defined() ? fixed.unflatten(0, {batch, options.num_heads()})
                                       : by_head(projected, options);
  return with_zeros_after(heads, 2, options.add_zero_attn() ? 1 : 0);
}

Tensor attention_weights(const Tensor& query, const Tensor& key, const Options& options) {
  Tensor scores = (query / std::sqrt(query.size(-1))).matmul(key.mT());
  // No mask hides the keys that were appended.
  const int64_t appended = int{options.bias_k().defined()} + int{options.add_zero_attn()};
  if (options.attn_mask().defined()) {
    const Tensor mask = with_zeros_after(options.attn_mask(), -1, appended);
    scores = scores + mask.to(scores.dtype()).expand({query.size(2), key.size(2)});
  }
  if (options.key_padding_mask().defined()) {
    const Tensor is_padding = with_zeros_after(options.key_padding_mask(), -1, appended);
    if (is_padding.sizes() != IntArrayRef{key.size(0), key.size(2)}) {
      fail(call_name(), "key_padding_mask must be bool[{}, {}], but is {}", key.size(0),
           key.size(2) - appended, describe(options.key_padding_mask()));
    }
    scores = scores.masked_fill(is_padding.unsqueeze(1).unsqueeze(1), -HUGE_VAL);
  }
  return dropout(scores.softmax(-1), options.dropout_p(), options.training());
}

}  // namespace

Options::MultiheadAttentionForwardFuncOptions(int64_t embed_dim_to_check, int64_t num_heads,
                                              Tensor in_proj_weight, Tensor in_proj_bias,
                                              Tensor bias_k, Tensor bias_v, bool add_zero_attn,
                                              double dropout_p, Tensor out_proj_weight,
                                              Tensor out_proj_bias)
    : embed_dim_to_check_(embed_dim_to_check),
      num_heads_(num_heads),
      in_proj_weight_(std::move(in_proj_weight)),
      in_proj_bias_(std::move(in_proj_bias)),
      bias_k_(std::move(bias_k)),
      bias_v_(std::move(bias_v)),
      add_zero_attn_(add_zero_attn),
      dropout_p_(dropout_p),
      out_proj_weight_(std::move(out_proj_weight)),
      out_proj_bias_(std::move(out_proj_bias)) {}

std::tuple<Tensor, Tensor> functional::multi_head_attention_forward(const Tensor& query,
                                                                    const Tensor& key,
                                                                    const Tensor& value,
                                                                    const Options& options) {
  TARRY_CALL("multi_head_attention_forward");
  check_operands(query, key, value, options);
  const std::vector<Tensor> projected = projections({query, key, value}, options);
  const Tensor q = by_head(projected[0], options);
  const Tensor k = memory(projected[1], options.bias_k(), options.static_k(), options);
  const Tensor v = memory(projected[2], options.bias_v(), options.static_v(), options);
  const auto output_of = [&](const Tensor& heads) {
    return linear(heads.permute({2, 0, 1, 3}).flatten(2), options.out_proj_weight(),
                  options.out_proj_bias());
  };

  const bool is_masked = options.attn_mask().defined() || options.key_padding_mask().defined();
  if (!options.need_weights() && !is_masked) {
    const double p = options.training() ? options.dropout_p() : 0;
    return {output_of(scaled_dot_product_attention(q, k, v, {}, p)), Tensor()};
  }
  const Tensor weights = attention_weights(q, k, options);
  const Tensor output = output_of(weights.matmul(v));
  if (!options.need_weights()) return {output, Tensor()};
  return {output, options.average_attn_weights() ? weights.mean(1) : weights};
}

MultiheadAttentionImpl::MultiheadAttentionImpl(int64_t embed_dim, int64_t num_heads)
    : MultiheadAttentionImpl(MultiheadAttentionOptions(embed_dim, num_heads)) {}

MultiheadAttentionImpl::MultiheadAttentionImpl(const MultiheadAttentionOptions& given)
    : Cloneable("MultiheadAttention"), options(given) {
  MultiheadAttentionImpl::reset();
}

void MultiheadAttentionImpl::reset() {
  LAYER_CALL();
  const int64_t width = options.embed_dim();
  head_dim = head_width(width, options.num_heads());
  _qkv_same_embed_dim = options.kdim() == width && options.vdim() == width;
  const bool is_separate = !_qkv_same_embed_dim;
  in_proj_weight = add_parameter("in_proj_weight", {3 * width, width}, !is_separate);
  q_proj_weight = add_parameter("q_proj_weight", {width, width}, is_separate);
  k_proj_weight = add_parameter("k_proj_weight", {width, options.kdim()}, is_separate);
  v_proj_weight = add_parameter("v_proj_weight", {width, options.vdim()}, is_separate);
  in_proj_bias = add_parameter("in_proj_bias", {3 * width}, options.bias());
  out_proj = register_module("out_proj", Linear(LinearOptions(width, width).bias(options.bias())));
  if (options.add_bias_kv()) {
    bias_k = add_parameter("bias_k", {1, 1, width});
    bias_v = add_parameter("bias_v", {1, 1, width});
  }
  _reset_parameters();
}

void MultiheadAttentionImpl::_reset_parameters() {
  LAYER_CALL();
  for (const Tensor& weight : {in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight}) {
    if (weight.defined()) init::xavier_uniform_(weight);
  }
  for (const Tensor& bias : {in_proj_bias, out_proj->bias}) {
    if (bias.defined()) init::zeros_(bias);
  }
  for (const Tensor& learnt : {bias_k, bias_v}) {
    if (learnt.defined()) init::xavier_normal_(learnt);
  }
}

void MultiheadAttentionImpl::pretty_print(std::ostream& out) const {
  out << "torch::nn::" << kind();
}

std::tuple<Tensor, Tensor> MultiheadAttentionImpl::forward(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& key_padding_mask,
    bool need_weights, const Tensor& attn_mask, bool average_attn_weights) {
  LAYER_CALL();
  return functional::multi_head_attention_forward(
      query, key, value,
      Options(options.embed_dim(), options.num_heads(), in_proj_weight, in_proj_bias, bias_k,
              bias_v, options.add_zero_attn(), options.dropout(), out_proj->weight, out_proj->bias)
          .training(is_training())
          .key_padding_mask(key_padding_mask)
          .need_weights(need_weights)
          .attn_mask(attn_mask)
          .use_separate_proj_weight(!_qkv_same_embed_dim)
          .q_proj_weight(q_proj_weight)
          .k_proj_weight(k_proj_weight)
          .v_proj_weight(v_proj_weight)
          .average_attn_weights(average_attn_weights));
}

std::vector<DefaultArgument> MultiheadAttentionImpl::forward_defaults() const {
  return {
      {3, AnyValue(Tensor())}, {4, AnyValue(true)}, {5, AnyValue(Tensor())}, {6, AnyValue(true)}};
}

}  // namespace tarry::nn
