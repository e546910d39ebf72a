// Tables of vectors, which are looked up by index.
//
//   nn::Embedding words(nn::EmbeddingOptions(50000, 256).padding_idx(0));
//   nn::EmbeddingBag sentences = nn::EmbeddingBag::from_pretrained(vectors);
//   tarry::Tensor means = sentences(tokens, /*offsets=*/tarry::tensor({0, 7, 12}));
#pragma once

#include <tarry/nn/layer.h>

namespace tarry::nn {

using EmbeddingBagMode = std::variant<enumtype::kSum, enumtype::kMean, enumtype::kMax>;

// padding_idx: a row that starts at zero, gets no gradient and counts in no bag. A negative one
//   counts from the end.
// max_norm: a row that is looked up is first scaled down to this norm, in the table itself.
// sparse: the gradient has the same values either way, and is always dense.
#define TARRY_LOOKUP_ARGS                         \
  TARRY_ARG(std::optional<int64_t>, padding_idx); \
  TARRY_ARG(std::optional<double>, max_norm);     \
  TARRY_ARG(double, norm_type) = 2;               \
  TARRY_ARG(bool, scale_grad_by_freq) = false;    \
  TARRY_ARG(bool, sparse) = false

// include_last_offset: the offsets end with where the last bag ends.
#define TARRY_BAG_ARGS                       \
  TARRY_LOOKUP_ARGS;                         \
  TARRY_ARG(EmbeddingBagMode, mode) = kMean; \
  TARRY_ARG(bool, include_last_offset) = false

struct EmbeddingOptions {
  EmbeddingOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}

  TARRY_ARG(int64_t, num_embeddings);
  TARRY_ARG(int64_t, embedding_dim);
  TARRY_LOOKUP_ARGS;
  // The table to use in place of a new one. The module takes it out of its own options.
  TARRY_ARG(Tensor, _weight);
};

struct EmbeddingBagOptions {
  EmbeddingBagOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}

  TARRY_ARG(int64_t, num_embeddings);
  TARRY_ARG(int64_t, embedding_dim);
  TARRY_BAG_ARGS;
  TARRY_ARG(Tensor, _weight);
};

struct EmbeddingFromPretrainedOptions {
  TARRY_ARG(bool, freeze) = true;
  TARRY_LOOKUP_ARGS;
};

struct EmbeddingBagFromPretrainedOptions {
  TARRY_ARG(bool, freeze) = true;
  TARRY_BAG_ARGS;
};

class EmbeddingImpl : public Cloneable<EmbeddingImpl, BuiltInLayer> {
 public:
  EmbeddingImpl(int64_t num_embeddings, int64_t embedding_dim);
  explicit EmbeddingImpl(EmbeddingOptions given);

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& indices);

  EmbeddingOptions options;
  Tensor weight;  // [num_embeddings, embedding_dim]

 private:
  std::string settings() const override;
};

class Embedding : public ModuleHolder<EmbeddingImpl> {
 public:
  using ModuleHolder::ModuleHolder;

  static Embedding from_pretrained(const Tensor& embeddings,
                                   const EmbeddingFromPretrainedOptions& options = {});
};

// Reduces the rows for each bag of indices to one. The bags are the rows of a matrix, or the parts
// of a vector that start at `offsets`. An empty bag gives zeros.
class EmbeddingBagImpl : public Cloneable<EmbeddingBagImpl, BuiltInLayer> {
 public:
  EmbeddingBagImpl(int64_t num_embeddings, int64_t embedding_dim);
  explicit EmbeddingBagImpl(EmbeddingBagOptions given);

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& input, const Tensor& offsets = {},
                 const Tensor& per_sample_weights = {});

  EmbeddingBagOptions options;
  Tensor weight;

 private:
  std::string settings() const override;
  std::vector<DefaultArgument> forward_defaults() const override;
};

class EmbeddingBag : public ModuleHolder<EmbeddingBagImpl> {
 public:
  using ModuleHolder::ModuleHolder;

  static EmbeddingBag from_pretrained(const Tensor& embeddings,
                                      const EmbeddingBagFromPretrainedOptions& options = {});
};

namespace functional {

struct EmbeddingFuncOptions {
  TARRY_LOOKUP_ARGS;
};

struct EmbeddingBagFuncOptions {
  TARRY_ARG(Tensor, offsets);
  // One factor for each index, with kSum only.
  TARRY_ARG(Tensor, per_sample_weights);
  TARRY_BAG_ARGS;
};

Tensor embedding(const Tensor& input, const Tensor& weight,
                 const EmbeddingFuncOptions& options = {});
Tensor embedding_bag(const Tensor& input, const Tensor& weight,
                     const EmbeddingBagFuncOptions& options = {});
// Without `num_classes` it reads the largest index.
Tensor one_hot(const Tensor& indices, int64_t num_classes = -1);

}  // namespace functional

#undef TARRY_LOOKUP_ARGS
#undef TARRY_BAG_ARGS

}  // namespace tarry::nn
