#include <tarry/nn/transformer.h>

#include <tarry/factories.h>
#include <tarry/nn/init.h>
#include <tarry/pointwise.h>

#include <cmath>

#include "core/nn/define_layer.h"
#include "core/ops/compose.h"

namespace tarry::nn {
namespace {

Tensor activated(const activation_t& activation, const Tensor& x) {
  if (std::holds_alternative<enumtype::kReLU>(activation)) return relu(x);
  if (std::holds_alternative<enumtype::kGELU>(activation)) return gelu(x);
  const core::CallOverride users_own({});
  return std::get<std::function<Tensor(const Tensor&)>>(activation)(x);
}

Tensor attended(const MultiheadAttention& attention, const Tensor& query, const Tensor& memory,
                const Tensor& mask, const Tensor& is_padding) {
  return std::get<0>(attention(query, memory, memory, is_padding, /*need_weights=*/false, mask));
}

template <typename Stack, typename StackOptions>
AnyModule standard_stack(const TransformerOptions& options, int64_t layers) {
  const auto layer = TransformerLayerOptions(options.d_model(), options.nhead())
                         .dim_feedforward(options.dim_feedforward())
                         .dropout(options.dropout())
                         .activation(options.activation());
  const LayerNorm norm(LayerNormOptions({options.d_model()}));
  return AnyModule(Stack(StackOptions(layer, layers).norm(AnyModule(norm))));
}

}  // namespace

namespace detail {

void TransformerPart::pretty_print(std::ostream& out) const { out << name(); }

std::vector<DefaultArgument> TransformerPart::forward_defaults() const {
  return undefined_tensors(first_mask_, masks_);
}

TransformerLayer::TransformerLayer(const char* kind, size_t first_mask, size_t masks,
                                   TransformerLayerOptions given)
    : TransformerPart(kind, first_mask, masks), options(std::move(given)) {}

void TransformerLayer::reset_parameters() {
  LAYER_CALL();
  for (const auto& child : children()) {
    if (auto* attention = child->as<MultiheadAttention>()) attention->_reset_parameters();
    if (auto* map = child->as<Linear>()) map->reset_parameters();
    if (auto* norm = child->as<LayerNorm>()) norm->reset_parameters();
  }
}

MultiheadAttention TransformerLayer::add_attention(const std::string& name) {
  const MultiheadAttention attention(
      MultiheadAttentionOptions(options.d_model(), options.nhead()).dropout(options.dropout()));
  return register_module(name, attention);
}

LayerNorm TransformerLayer::add_norm(const std::string& name) {
  return register_module(name, LayerNorm(LayerNormOptions({options.d_model()})));
}

Dropout TransformerLayer::add_dropout(const std::string& name) {
  return register_module(name, Dropout(options.dropout()));
}

void TransformerLayer::add_feed_forward() {
  linear1 = register_module("linear1", Linear(options.d_model(), options.dim_feedforward()));
  dropout = add_dropout("dropout");
  linear2 = register_module("linear2", Linear(options.dim_feedforward(), options.d_model()));
}

Tensor TransformerLayer::feed_forward(const Tensor& input) {
  return linear2(dropout(activated(options.activation(), linear1(input))));
}

void TransformerStack::add_copies(const Module& layer, int64_t count, const AnyModule& last_norm) {
  LAYER_CALL();
  layers = register_module("layers", ModuleList());
  for (int64_t i = 0; i < count; ++i) layers->push_back(layer.clone());
  norm = last_norm.clone();
  if (!norm.is_empty()) register_module("norm", norm.ptr());
}

void TransformerStack::reset_parameters(const AnyModule& last_norm) {
  for (const auto& layer : *layers) checked_cast<TransformerLayer>(layer)->reset_parameters();
  if (!norm.is_empty()) unregister_module("norm");
  norm = last_norm.clone();
  if (!norm.is_empty()) register_module("norm", norm.ptr());
}

Tensor TransformerStack::normalized(const Tensor& output) const {
  return norm.is_empty() ? output : norm.forward(output);
}

}  // namespace detail

// ---- The encoder

TransformerEncoderLayerImpl::TransformerEncoderLayerImpl(int64_t d_model, int64_t nhead)
    : TransformerEncoderLayerImpl(TransformerLayerOptions(d_model, nhead)) {}

TransformerEncoderLayerImpl::TransformerEncoderLayerImpl(TransformerLayerOptions given)
    : Cloneable("TransformerEncoderLayer", /*first_mask=*/1, /*masks=*/2, std::move(given)) {
  TransformerEncoderLayerImpl::reset();
}

void TransformerEncoderLayerImpl::reset() {
  LAYER_CALL();
  self_attn = add_attention("self_attn");
  add_feed_forward();
  norm1 = add_norm("norm1");
  norm2 = add_norm("norm2");
  dropout1 = add_dropout("dropout1");
  dropout2 = add_dropout("dropout2");
}

Tensor TransformerEncoderLayerImpl::forward(const Tensor& src, const Tensor& src_mask,
                                            const Tensor& src_key_padding_mask) {
  LAYER_CALL();
  const Tensor x =
      norm1(src + dropout1(attended(self_attn, src, src, src_mask, src_key_padding_mask)));
  return norm2(x + dropout2(feed_forward(x)));
}

TransformerEncoderOptions::TransformerEncoderOptions(TransformerEncoderLayer encoder_layer,
                                                     int64_t num_layers)
    : encoder_layer_(std::move(encoder_layer)), num_layers_(num_layers) {}

TransformerEncoderOptions::TransformerEncoderOptions(const TransformerLayerOptions& layer_options,
                                                     int64_t num_layers)
    : encoder_layer_(layer_options), num_layers_(num_layers) {}

TransformerEncoderImpl::TransformerEncoderImpl(TransformerEncoderLayer encoder_layer,
                                               int64_t num_layers)
    : TransformerEncoderImpl(TransformerEncoderOptions(std::move(encoder_layer), num_layers)) {}

TransformerEncoderImpl::TransformerEncoderImpl(TransformerEncoderOptions given)
    : Cloneable("TransformerEncoder", /*first_mask=*/1, /*masks=*/2), options(std::move(given)) {
  TransformerEncoderImpl::reset();
}

void TransformerEncoderImpl::reset() {
  add_copies(*options.encoder_layer(), options.num_layers(), options.norm());
}

void TransformerEncoderImpl::reset_parameters() {
  LAYER_CALL();
  TransformerStack::reset_parameters(options.norm());
}

Tensor TransformerEncoderImpl::forward(const Tensor& src, const Tensor& src_mask,
                                       const Tensor& src_key_padding_mask) {
  LAYER_CALL();
  Tensor x = src;
  for (const auto& layer : *layers) {
    x = detail::checked_cast<TransformerEncoderLayerImpl>(layer)->forward(x, src_mask,
                                                                          src_key_padding_mask);
  }
  return normalized(x);
}

// ---- The decoder

TransformerDecoderLayerImpl::TransformerDecoderLayerImpl(int64_t d_model, int64_t nhead)
    : TransformerDecoderLayerImpl(TransformerLayerOptions(d_model, nhead)) {}

TransformerDecoderLayerImpl::TransformerDecoderLayerImpl(TransformerLayerOptions given)
    : Cloneable("TransformerDecoderLayer", /*first_mask=*/2, /*masks=*/4, std::move(given)) {
  TransformerDecoderLayerImpl::reset();
}

void TransformerDecoderLayerImpl::reset() {
  LAYER_CALL();
  self_attn = add_attention("self_attn");
  multihead_attn = add_attention("multihead_attn");
  add_feed_forward();
  norm1 = add_norm("norm1");
  norm2 = add_norm("norm2");
  norm3 = add_norm("norm3");
  dropout1 = add_dropout("dropout1");
  dropout2 = add_dropout("dropout2");
  dropout3 = add_dropout("dropout3");
}

Tensor TransformerDecoderLayerImpl::forward(const Tensor& tgt, const Tensor& memory,
                                            const Tensor& tgt_mask, const Tensor& memory_mask,
                                            const Tensor& tgt_key_padding_mask,
                                            const Tensor& memory_key_padding_mask) {
  LAYER_CALL();
  Tensor x = norm1(tgt + dropout1(attended(self_attn, tgt, tgt, tgt_mask, tgt_key_padding_mask)));
  x = norm2(x +
            dropout2(attended(multihead_attn, x, memory, memory_mask, memory_key_padding_mask)));
  return norm3(x + dropout3(feed_forward(x)));
}

TransformerDecoderOptions::TransformerDecoderOptions(TransformerDecoderLayer decoder_layer,
                                                     int64_t num_layers)
    : decoder_layer_(std::move(decoder_layer)), num_layers_(num_layers) {}

TransformerDecoderOptions::TransformerDecoderOptions(const TransformerLayerOptions& layer_options,
                                                     int64_t num_layers)
    : decoder_layer_(layer_options), num_layers_(num_layers) {}

TransformerDecoderImpl::TransformerDecoderImpl(TransformerDecoderLayer decoder_layer,
                                               int64_t num_layers)
    : TransformerDecoderImpl(TransformerDecoderOptions(std::move(decoder_layer), num_layers)) {}

TransformerDecoderImpl::TransformerDecoderImpl(TransformerDecoderOptions given)
    : Cloneable("TransformerDecoder", /*first_mask=*/2, /*masks=*/4), options(std::move(given)) {
  TransformerDecoderImpl::reset();
}

void TransformerDecoderImpl::reset() {
  add_copies(*options.decoder_layer(), options.num_layers(), options.norm());
}

void TransformerDecoderImpl::reset_parameters() {
  LAYER_CALL();
  TransformerStack::reset_parameters(options.norm());
}

Tensor TransformerDecoderImpl::forward(const Tensor& tgt, const Tensor& memory,
                                       const Tensor& tgt_mask, const Tensor& memory_mask,
                                       const Tensor& tgt_key_padding_mask,
                                       const Tensor& memory_key_padding_mask) {
  LAYER_CALL();
  Tensor x = tgt;
  for (const auto& layer : *layers) {
    x = detail::checked_cast<TransformerDecoderLayerImpl>(layer)->forward(
        x, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask);
  }
  return normalized(x);
}

// ---- Both

TransformerImpl::TransformerImpl(TransformerOptions given)
    : Cloneable("Transformer", /*first_mask=*/2, /*masks=*/6), options(std::move(given)) {
  TransformerImpl::reset();
}

void TransformerImpl::reset() {
  encoder = options.custom_encoder().clone();
  decoder = options.custom_decoder().clone();
  LAYER_CALL();
  if (encoder.is_empty()) {
    encoder = standard_stack<TransformerEncoder, TransformerEncoderOptions>(
        options, options.num_encoder_layers());
  }
  if (decoder.is_empty()) {
    decoder = standard_stack<TransformerDecoder, TransformerDecoderOptions>(
        options, options.num_decoder_layers());
  }
  register_module("encoder", encoder.ptr());
  register_module("decoder", decoder.ptr());
  reset_parameters();
}

void TransformerImpl::reset_parameters() {
  LAYER_CALL();
  for (const Tensor& parameter : parameters()) {
    if (parameter.dim() > 1) init::xavier_uniform_(parameter);
  }
}

Tensor TransformerImpl::forward(const Tensor& src, const Tensor& tgt, const Tensor& src_mask,
                                const Tensor& tgt_mask, const Tensor& memory_mask,
                                const Tensor& src_key_padding_mask,
                                const Tensor& tgt_key_padding_mask,
                                const Tensor& memory_key_padding_mask) {
  LAYER_CALL();
  if (src.dim() != 3 || tgt.dim() != 3 || src.sizes().slice(1) != tgt.sizes().slice(1) ||
      src.size(2) != options.d_model()) {
    fail(kind(), "src {0} and tgt {1} must be [S, N, {2}] and [T, N, {2}]", core::describe(src),
         core::describe(tgt), options.d_model());
  }
  const Tensor memory = encoder.forward(src, src_mask, src_key_padding_mask);
  return decoder.forward(tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask,
                         memory_key_padding_mask);
}

Tensor TransformerImpl::generate_square_subsequent_mask(int64_t size) {
  TARRY_CALL("generate_square_subsequent_mask");
  return full({size, size}, -HUGE_VAL, get_default_device()).triu(1);
}

}  // namespace tarry::nn
