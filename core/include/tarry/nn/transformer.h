// The Transformer of "Attention Is All You Need" and its parts, on sequences [length, batch,
// width]. The masks are those of MultiheadAttention.
//
//   nn::TransformerEncoder encoder(nn::TransformerEncoderLayer(/*d_model=*/64, /*nhead=*/4), 6);
//   tarry::Tensor y = encoder(x, nn::TransformerImpl::generate_square_subsequent_mask(length));
#pragma once

#include <tarry/nn/attention.h>
#include <tarry/nn/containers.h>
#include <tarry/nn/dropout.h>
#include <tarry/nn/layer_norm.h>

namespace tarry::nn {

using activation_t =
    std::variant<enumtype::kReLU, enumtype::kGELU, std::function<Tensor(const Tensor&)>>;

struct TransformerLayerOptions {
  TransformerLayerOptions(int64_t d_model, int64_t nhead) : d_model_(d_model), nhead_(nhead) {}

  TARRY_ARG(int64_t, d_model);
  TARRY_ARG(int64_t, nhead);
  TARRY_ARG(int64_t, dim_feedforward) = 2048;
  TARRY_ARG(double, dropout) = 0.1;
  TARRY_ARG(activation_t, activation) = kReLU;
};
using TransformerEncoderLayerOptions = TransformerLayerOptions;
using TransformerDecoderLayerOptions = TransformerLayerOptions;

namespace detail {

// It prints as its name. The arguments of forward() from `first_mask` on may be left out.
class TransformerPart : public BuiltInLayer {
 public:
  TransformerPart(const char* kind, size_t first_mask, size_t masks)
      : BuiltInLayer(kind), first_mask_(first_mask), masks_(masks) {}

  void pretty_print(std::ostream& out) const override;

 private:
  std::vector<DefaultArgument> forward_defaults() const override;

  size_t first_mask_;
  size_t masks_;
};

// What the layers of encoder and decoder have in common.
class TransformerLayer : public TransformerPart {
 public:
  TransformerLayer(const char* kind, size_t first_mask, size_t masks,
                   TransformerLayerOptions given);

  void reset_parameters();

  TransformerLayerOptions options;
  MultiheadAttention self_attn{nullptr};
  Linear linear1{nullptr}, linear2{nullptr};
  LayerNorm norm1{nullptr}, norm2{nullptr};
  Dropout dropout{nullptr}, dropout1{nullptr}, dropout2{nullptr};

 protected:
  MultiheadAttention add_attention(const std::string& name);
  LayerNorm add_norm(const std::string& name);
  Dropout add_dropout(const std::string& name);
  void add_feed_forward();
  Tensor feed_forward(const Tensor& input);
};

// Copies of one layer, and a norm if there is one.
class TransformerStack : public TransformerPart {
 public:
  using TransformerPart::TransformerPart;

  ModuleList layers{nullptr};
  AnyModule norm;

 protected:
  void add_copies(const Module& layer, int64_t count, const AnyModule& last_norm);
  void reset_parameters(const AnyModule& last_norm);
  Tensor normalized(const Tensor& output) const;
};

}  // namespace detail

class TransformerEncoderLayerImpl
    : public Cloneable<TransformerEncoderLayerImpl, detail::TransformerLayer> {
 public:
  TransformerEncoderLayerImpl(int64_t d_model, int64_t nhead);
  explicit TransformerEncoderLayerImpl(TransformerEncoderLayerOptions given);

  void reset() override;
  Tensor forward(const Tensor& src, const Tensor& src_mask = {},
                 const Tensor& src_key_padding_mask = {});
};
TARRY_MODULE(TransformerEncoderLayer);

class TransformerDecoderLayerImpl
    : public Cloneable<TransformerDecoderLayerImpl, detail::TransformerLayer> {
 public:
  TransformerDecoderLayerImpl(int64_t d_model, int64_t nhead);
  explicit TransformerDecoderLayerImpl(TransformerDecoderLayerOptions given);

  void reset() override;
  Tensor forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask = {},
                 const Tensor& memory_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {});

  MultiheadAttention multihead_attn{nullptr};
  LayerNorm norm3{nullptr};
  Dropout dropout3{nullptr};
};
TARRY_MODULE(TransformerDecoderLayer);

struct TransformerEncoderOptions {
  TransformerEncoderOptions(TransformerEncoderLayer encoder_layer, int64_t num_layers);
  TransformerEncoderOptions(const TransformerEncoderLayerOptions& layer_options,
                            int64_t num_layers);

  // The layers all start as copies of this one.
  TARRY_ARG(TransformerEncoderLayer, encoder_layer);
  TARRY_ARG(int64_t, num_layers);
  TARRY_ARG(AnyModule, norm);
};

class TransformerEncoderImpl : public Cloneable<TransformerEncoderImpl, detail::TransformerStack> {
 public:
  TransformerEncoderImpl(TransformerEncoderLayer encoder_layer, int64_t num_layers);
  explicit TransformerEncoderImpl(TransformerEncoderOptions given);

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& src, const Tensor& src_mask = {},
                 const Tensor& src_key_padding_mask = {});

  TransformerEncoderOptions options;
};
TARRY_MODULE(TransformerEncoder);

struct TransformerDecoderOptions {
  TransformerDecoderOptions(TransformerDecoderLayer decoder_layer, int64_t num_layers);
  TransformerDecoderOptions(const TransformerDecoderLayerOptions& layer_options,
                            int64_t num_layers);

  TARRY_ARG(TransformerDecoderLayer, decoder_layer);
  TARRY_ARG(int64_t, num_layers);
  TARRY_ARG(AnyModule, norm);
};

class TransformerDecoderImpl : public Cloneable<TransformerDecoderImpl, detail::TransformerStack> {
 public:
  TransformerDecoderImpl(TransformerDecoderLayer decoder_layer, int64_t num_layers);
  explicit TransformerDecoderImpl(TransformerDecoderOptions given);

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask = {},
                 const Tensor& memory_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {});

  TransformerDecoderOptions options;
};
TARRY_MODULE(TransformerDecoder);

struct TransformerOptions {
  TransformerOptions() = default;
  TransformerOptions(int64_t d_model, int64_t nhead) : d_model_(d_model), nhead_(nhead) {}
  TransformerOptions(int64_t d_model, int64_t nhead, int64_t num_encoder_layers,
                     int64_t num_decoder_layers)
      : d_model_(d_model),
        nhead_(nhead),
        num_encoder_layers_(num_encoder_layers),
        num_decoder_layers_(num_decoder_layers) {}

  TARRY_ARG(int64_t, d_model) = 512;
  TARRY_ARG(int64_t, nhead) = 8;
  TARRY_ARG(int64_t, num_encoder_layers) = 6;
  TARRY_ARG(int64_t, num_decoder_layers) = 6;
  TARRY_ARG(int64_t, dim_feedforward) = 2048;
  TARRY_ARG(double, dropout) = 0.1;
  TARRY_ARG(activation_t, activation) = kReLU;
  // These are cloned, and called as a TransformerEncoder and a TransformerDecoder are.
  TARRY_ARG(AnyModule, custom_encoder);
  TARRY_ARG(AnyModule, custom_decoder);
};

class TransformerImpl : public Cloneable<TransformerImpl, detail::TransformerPart> {
 public:
  explicit TransformerImpl(TransformerOptions given);

  void reset() override;
  // Gives every matrix Xavier's uniform distribution.
  void reset_parameters();
  Tensor forward(const Tensor& src, const Tensor& tgt, const Tensor& src_mask = {},
                 const Tensor& tgt_mask = {}, const Tensor& memory_mask = {},
                 const Tensor& src_key_padding_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {});

  // [size, size]: minus infinity above the diagonal, and zero elsewhere.
  static Tensor generate_square_subsequent_mask(int64_t size);

  TransformerOptions options;
  AnyModule encoder;
  AnyModule decoder;
};
TARRY_MODULE(Transformer);

}  // namespace tarry::nn
