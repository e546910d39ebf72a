#include <tarry/nn/embedding.h>

#include <tarry/autograd.h>
#include <tarry/factories.h>
#include <tarry/gather.h>
#include <tarry/nn/init.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "core/autograd/history.h"
#include "core/nn/define_layer.h"
#include "core/ops/compose.h"

namespace tarry::nn {
namespace {

using core::call_name;
using core::describe;

// ---- Options

// Copies those that all the structs have, or all those for bags.
template <typename To, typename From>
To with_lookup_options(To to, const From& from) {
  to.padding_idx(from.padding_idx()).max_norm(from.max_norm()).norm_type(from.norm_type());
  to.scale_grad_by_freq(from.scale_grad_by_freq()).sparse(from.sparse());
  if constexpr (requires { to.mode(); }) {
    to.mode(from.mode()).include_last_offset(from.include_last_offset());
  }
  return to;
}

std::optional<int64_t> padding_row(std::optional<int64_t> index, int64_t rows) {
  if (!index) return {};
  if (*index < -rows || *index >= rows) {
    fail(call_name(), "padding_idx {} is out of range for {} embeddings", *index, rows);
  }
  return *index < 0 ? *index + rows : *index;
}

template <typename Value>
std::string field_if_set(const char* name, const std::optional<Value>& value) {
  return value ? name + ("=" + shown(*value)) : std::string();
}

template <typename Options>
std::string norm_and_gradient_fields(const Options& options) {
  return with_commas({field_if_set("max_norm", options.max_norm()),
                      FIELD_IF(options.norm_type() != 2, norm_type), FLAG(scale_grad_by_freq),
                      FLAG(sparse)});
}

// ---- The table

void check_table(const Tensor& weight) {
  if (weight.dim() != 2) fail(call_name(), "the table must be a matrix, not {}", describe(weight));
}

template <typename Table>
void fill_table(Table& table) {
  init::normal_(table.weight);
  if (const auto row = table.options.padding_idx()) init::zeros_(table.weight.detach()[*row]);
}

template <typename Table>
void add_table(Table& table) {
  auto& options = table.options;
  options.padding_idx(padding_row(options.padding_idx(), options.num_embeddings()));
  const std::array sizes = {options.num_embeddings(), options.embedding_dim()};
  // Were it left in the options, a clone would share it.
  const Tensor given = std::exchange(options._weight(), Tensor());
  if (!given.defined()) {
    table.weight = table.add_parameter("weight", sizes);
    return fill_table(table);
  }
  if (given.sizes() != IntArrayRef(sizes)) {
    fail(call_name(), "the table must be {}, but is {}", ir::to_string(IntArrayRef(sizes)),
         describe(given));
  }
  table.weight = table.register_parameter("weight", given);
}

template <typename Holder, typename Options, typename Pretrained>
Holder holding(const Tensor& embeddings, const Pretrained& pretrained) {
  check_table(embeddings);
  const Options sized(embeddings.size(0), embeddings.size(1));
  Holder table(with_lookup_options(sized, pretrained)._weight(embeddings));
  table->weight.set_requires_grad(!pretrained.freeze());
  return table;
}

// A row that is looked up twice is written twice, with the same values.
void limit_norms(const Tensor& weight, const Tensor& indices, double max_norm, double p) {
  const NoGradGuard no_grad;
  const Tensor rows = weight.index_select(0, indices);
  const Tensor norms = rows.norm(p, 1, /*keepdim=*/true);
  weight.scatter_(0, indices.unsqueeze(1).expand_as(rows),
                  where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows));
}

// ---- Bags

// The bag of each index. Those in none are in a spare one, whose number is `count`.
struct Bags {
  Tensor of_index;
  int64_t count;
};

Bags bags_of(const Tensor& input, const functional::EmbeddingBagFuncOptions& options) {
  const TensorOptions place = core::beside(input, kInt64);
  const Tensor& offsets = options.offsets();
  if (input.dim() == 2 && !offsets.defined()) {
    const Tensor rows = arange(input.size(0), place).unsqueeze(1);
    return {rows.expand_as(input).flatten(), input.size(0)};
  }
  const int64_t ends = options.include_last_offset() ? 1 : 0;
  if (input.dim() != 1 || !offsets.defined() || offsets.dim() != 1 || offsets.numel() < ends) {
    fail(call_name(), "the indices are {}: a vector needs a vector of offsets, and a matrix none",
         describe(input));
  }
  if (offsets.numel() == 0) return {zeros(input.sizes(), place), 0};
  const Tensor starts =
      zeros(input.numel() + 1, place).scatter_add(0, offsets, ones(offsets.sizes(), place));
  return {starts.narrow(0, 0, input.numel()).cumsum(0) - 1, offsets.numel() - ends};
}

Tensor bag_sums(const Tensor& rows, const Bags& bags) {
  const Tensor sums = rows.new_zeros({bags.count + 1, rows.size(1)})
                          .scatter_add(0, bags.of_index.unsqueeze(1).expand_as(rows), rows);
  return core::standalone(sums.narrow(0, 0, bags.count));
}

// Each column's positions are stored in rising order of value, so the first of the largest stays.
Tensor bag_maxima(const Tensor& rows, const Bags& bags) {
  const Tensor order = rows.detach().argsort(/*stable=*/true, 0, /*descending=*/true).flip(0);
  const Tensor winners =
      order.new_full({bags.count + 1, rows.size(1)}, rows.size(0))
          .scatter(0, bags.of_index.unsqueeze(1).expand_as(rows).gather(0, order), order);
  return cat({rows, rows.new_zeros({1, rows.size(1)})}).gather(0, winners.narrow(0, 0, bags.count));
}

Tensor weighted(const Tensor& rows, const Tensor& input,
                const functional::EmbeddingBagFuncOptions& options) {
  const Tensor& factors = options.per_sample_weights();
  if (!factors.defined()) return rows;
  core::check_same_dtype(rows, factors);
  if (factors.sizes() != input.sizes() || !std::holds_alternative<enumtype::kSum>(options.mode())) {
    fail(call_name(), "per_sample_weights {} need the mode kSum and the sizes of the indices {}",
         describe(factors), describe(input));
  }
  return rows * factors.reshape({input.numel(), 1});
}

}  // namespace

Tensor functional::embedding(const Tensor& input, const Tensor& weight,
                             const EmbeddingFuncOptions& options) {
  TARRY_CALL("embedding");
  check_table(weight);
  const int64_t padding = padding_row(options.padding_idx(), weight.size(0)).value_or(-1);
  if (options.max_norm()) {
    limit_norms(weight, input.flatten(), *options.max_norm(), options.norm_type());
  }
  return tarry::embedding(weight, input, padding, options.scale_grad_by_freq(), options.sparse());
}

Tensor functional::embedding_bag(const Tensor& input, const Tensor& weight,
                                 const EmbeddingBagFuncOptions& options) {
  TARRY_CALL("embedding_bag");
  core::check_real(weight.dtype());
  const bool takes_maxima = std::holds_alternative<enumtype::kMax>(options.mode());
  if (takes_maxima && (options.scale_grad_by_freq() || options.sparse())) {
    fail(call_name(), "the mode kMax allows neither scale_grad_by_freq nor sparse");
  }
  Bags bags = bags_of(input, options);
  const Tensor indices = input.flatten();
  const Tensor rows =
      weighted(embedding(indices, weight, with_lookup_options(EmbeddingFuncOptions(), options)),
               input, options);
  if (const auto padding = padding_row(options.padding_idx(), weight.size(0))) {
    bags.of_index = where(indices == *padding, bags.count, bags.of_index);
  }
  if (takes_maxima) return bag_maxima(rows, bags);
  Tensor reduced = bag_sums(core::widened(rows), bags);
  if (std::holds_alternative<enumtype::kMean>(options.mode())) {
    reduced = reduced / bag_sums(reduced.new_ones({indices.numel(), 1}), bags).clamp_min(1);
  }
  return reduced.to(weight.dtype());
}

FUNCTIONAL(one_hot, (const Tensor& indices, int64_t num_classes),
           tarry::one_hot(indices, num_classes))

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class name.
#define TABLE(Name)                                                                           \
  Name##Impl::Name##Impl(int64_t num_embeddings, int64_t embedding_dim)                       \
      : Name##Impl(Name##Options(num_embeddings, embedding_dim)) {}                           \
  Name##Impl::Name##Impl(Name##Options given) : Cloneable(#Name), options(std::move(given)) { \
    Name##Impl::reset();                                                                      \
  }                                                                                           \
  void Name##Impl::reset() {                                                                  \
    LAYER_CALL();                                                                             \
    add_table(*this);                                                                         \
  }                                                                                           \
  void Name##Impl::reset_parameters() {                                                       \
    LAYER_CALL();                                                                             \
    fill_table(*this);                                                                        \
  }                                                                                           \
  Name Name::from_pretrained(const Tensor& embeddings,                                        \
                             const Name##FromPretrainedOptions& options) {                    \
    TARRY_CALL(#Name "::from_pretrained");                                                    \
    return holding<Name, Name##Options>(embeddings, options);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

TABLE(Embedding)
TABLE(EmbeddingBag)

Tensor EmbeddingImpl::forward(const Tensor& indices) {
  LAYER_CALL();
  return functional::embedding(indices, weight,
                               with_lookup_options(functional::EmbeddingFuncOptions(), options));
}

std::string EmbeddingImpl::settings() const {
  return with_commas({FIELD(num_embeddings), FIELD(embedding_dim),
                      field_if_set("padding_idx", options.padding_idx()),
                      norm_and_gradient_fields(options)});
}

Tensor EmbeddingBagImpl::forward(const Tensor& input, const Tensor& offsets,
                                 const Tensor& per_sample_weights) {
  LAYER_CALL();
  return functional::embedding_bag(
      input, weight,
      with_lookup_options(functional::EmbeddingBagFuncOptions(), options)
          .offsets(offsets)
          .per_sample_weights(per_sample_weights));
}

std::string EmbeddingBagImpl::settings() const {
  const bool is_mean = std::holds_alternative<enumtype::kMean>(options.mode());
  return with_commas(
      {FIELD(num_embeddings), FIELD(embedding_dim), norm_and_gradient_fields(options),
       is_mean ? "" : "mode=" + enumtype::get_enum_name(options.mode()), FLAG(include_last_offset),
       field_if_set("padding_idx", options.padding_idx())});
}

std::vector<DefaultArgument> EmbeddingBagImpl::forward_defaults() const {
  return undefined_tensors(1, 2);
}

}  // namespace tarry::nn
