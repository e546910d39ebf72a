// Sums of products over labelled dimensions. Each pair of operands is one matmul, or one mul.
#include <tarry/pointwise.h>
#include <tarry/products.h>

#include <map>
#include <numeric>

#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

// A letter is its own label. The dimensions of an ellipsis are -1, -2, ... from the right.
using Labels = std::vector<int64_t>;

struct Factor {
  Tensor tensor;
  Labels labels;  // One for each dimension.
};

int64_t position(const Labels& labels, int64_t label) {
  return std::ranges::find(labels, label) - labels.begin();
}

bool has(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

Labels only(Labels labels, const Labels& allowed) {
  std::erase_if(labels, [&](int64_t label) { return !has(allowed, label); });
  return labels;
}

Labels without(Labels labels, const Labels& unwanted) {
  std::erase_if(labels, [&](int64_t label) { return has(unwanted, label); });
  return labels;
}

// In the order of their first appearance.
Labels joined(std::initializer_list<Labels> lists) {
  Labels all;
  for (const Labels& list : lists) {
    for (const int64_t label : without(list, all)) all.push_back(label);
  }
  return all;
}

// ---- Contracting

// With size 1 for each label that it lacks.
DimVector sizes_of(const Factor& factor, const Labels& labels) {
  DimVector sizes;
  for (const int64_t label : labels) {
    const bool has_it = has(factor.labels, label);
    sizes.push_back(has_it ? factor.tensor.size(position(factor.labels, label)) : 1);
  }
  return sizes;
}

// A view with one dimension for each of `labels`, which include all of its own.
Tensor arranged(const Factor& factor, const Labels& labels) {
  DimVector order;
  for (const int64_t label : only(labels, factor.labels)) {
    order.push_back(position(factor.labels, label));
  }
  const Tensor permuted = factor.tensor.permute(order);
  return order.size() == labels.size() ? permuted : permuted.view(sizes_of(factor, labels));
}

Tensor as_matrices(const Factor& factor, const Labels& batch, const Labels& rows,
                   const Labels& columns) {
  DimVector sizes = sizes_of(factor, batch);
  sizes.append({ir::numel(sizes_of(factor, rows)), ir::numel(sizes_of(factor, columns))});
  return arranged(factor, joined({batch, rows, columns})).reshape(sizes);
}

Factor summed_to(const Factor& factor, const Labels& kept) {
  DimVector dims;
  for (const int64_t label : without(factor.labels, kept)) {
    dims.push_back(position(factor.labels, label));
  }
  return dims.empty() ? factor : Factor{factor.tensor.sum(dims), only(factor.labels, kept)};
}

// Sums over all labels but `kept`, whose order the result follows as far as a matmul allows.
Factor multiply(Factor a, Factor b, const Labels& kept) {
  a = summed_to(a, joined({kept, b.labels}));
  b = summed_to(b, joined({kept, a.labels}));
  const Labels remaining = only(kept, joined({a.labels, b.labels}));
  const Labels summed = without(a.labels, kept);
  if (summed.empty()) return {arranged(a, remaining) * arranged(b, remaining), remaining};

  const Labels batch = only(only(remaining, a.labels), b.labels);
  const Labels unshared = without(remaining, batch);
  if (!unshared.empty() && has(b.labels, unshared[0])) std::swap(a, b);
  const Labels rows = only(unshared, a.labels);
  const Labels columns = only(unshared, b.labels);
  DimVector sizes = sizes_of(a, joined({batch, rows}));
  for (const int64_t size : sizes_of(b, columns)) sizes.push_back(size);
  Tensor product =
      matmul(as_matrices(a, batch, rows, summed), as_matrices(b, batch, summed, columns));
  return {reshaped(std::move(product), sizes), joined({batch, rows, columns})};
}

// A dimension of size 1 broadcasts, which is the same as not having its label.
Factor squeezed(const Factor& factor) {
  Labels labels;
  for (const int64_t label : factor.labels) {
    if (sizes_of(factor, {label})[0] != 1) labels.push_back(label);
  }
  if (labels.size() == factor.labels.size()) return factor;
  return {factor.tensor.view(sizes_of(factor, labels)), labels};
}

// No factor has a label twice, and the sizes of each label broadcast.
Tensor contract(const std::vector<Factor>& factors, const Labels& output) {
  if (factors.size() == 1) return arranged(summed_to(factors[0], output), output);
  Factor result = squeezed(factors[0]);
  for (size_t next = 1; next < factors.size(); ++next) {
    Labels kept = output;
    for (size_t later = next + 1; later < factors.size(); ++later) {
      kept = joined({kept, squeezed(factors[later]).labels});
    }
    result = multiply(result, squeezed(factors[next]), kept);
  }
  return arranged(result, output);
}

// ---- Reading an equation

std::string name_of(int64_t label) {
  return label < 0 ? "the ellipsis" : fmt::format("'{}'", static_cast<char>(label));
}

struct Term {
  Labels letters;
  std::optional<size_t> ellipsis;  // The number of letters before it.

  Labels labels(int64_t ellipsis_dims) const {
    Labels all = letters;
    for (int64_t label = -1; ellipsis && label >= -ellipsis_dims; --label) {
      all.insert(all.begin() + static_cast<ptrdiff_t>(*ellipsis), label);
    }
    return all;
  }
};

Term parse_term(std::string_view text) {
  Term term;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
      term.letters.push_back(letter);
    } else if (text.substr(i, 3) == "..." && !term.ellipsis) {
      term.ellipsis = term.letters.size();
      i += 2;
    } else if (letter != ' ') {
      fail(call_name(), "'{}' may have only letters, spaces and one \"...\"", text);
    }
  }
  return term;
}

Factor labelled(const Tensor& operand, std::string_view text) {
  const Term term = parse_term(text);
  const int64_t unnamed = operand.dim() - std::ssize(term.letters);
  if (unnamed < 0 || (unnamed > 0 && !term.ellipsis)) {
    fail(call_name(), "'{}' names {} dimensions, but its operand is {}", text, term.letters.size(),
         describe(operand));
  }
  return {operand, term.labels(unnamed)};
}

std::vector<Factor> parse_inputs(std::string_view text, TensorList operands) {
  const auto terms = static_cast<size_t>(std::ranges::count(text, ',') + 1);
  if (terms != operands.size()) {
    fail(call_name(), "'{}' is for {} operands, but got {}", text, terms, operands.size());
  }
  std::vector<Factor> factors;
  for (const Tensor& operand : operands) {
    const std::string_view term = text.substr(0, text.find(','));
    factors.push_back(labelled(operand, term));
    text.remove_prefix(std::min(term.size() + 1, text.size()));
  }
  return factors;
}

// How often each label appears, in their order, which puts an ellipsis first.
using Counts = std::map<int64_t, int>;

Labels implicit_output(const Counts& counts) {
  Labels output;
  for (const auto& [label, count] : counts) {
    if (label < 0 || count == 1) output.push_back(label);
  }
  return output;
}

Labels parse_output(std::string_view text, const Counts& counts) {
  const int64_t ellipsis_dims = std::distance(counts.begin(), counts.lower_bound(0));
  const Labels output = parse_term(text).labels(ellipsis_dims);
  for (const int64_t label : output) {
    if (!counts.contains(label))
      fail(call_name(), "no operand has the output's {}", name_of(label));
    if (std::ranges::count(output, label) > 1) {
      fail(call_name(), "the output has {} twice", name_of(label));
    }
  }
  return output;
}

// A label that appears twice in an operand selects a diagonal.
Factor with_distinct_labels(Factor factor) {
  Labels& labels = factor.labels;
  for (int64_t dim = 0; dim < std::ssize(labels); ++dim) {
    const int64_t label = labels[dim];
    const int64_t first = position(labels, label);
    if (first == dim) continue;
    if (factor.tensor.size(first) != factor.tensor.size(dim)) {
      fail(call_name(), "{} has two sizes in {}", name_of(label), describe(factor.tensor));
    }
    labels.erase(labels.begin() + dim);
    labels.erase(labels.begin() + first);
    labels.push_back(label);
    return with_distinct_labels({factor.tensor.diagonal(0, first, dim), labels});
  }
  return factor;
}

void check_sizes(const std::vector<Factor>& factors) {
  std::map<int64_t, int64_t> sizes;
  for (const Factor& factor : factors) {
    for (int64_t dim = 0; dim < factor.tensor.dim(); ++dim) {
      const int64_t size = factor.tensor.size(dim);
      if (size == 1) continue;
      const int64_t known = sizes.emplace(factor.labels[dim], size).first->second;
      if (size != known) {
        fail(call_name(), "{} has size {} in {}, but {} in an earlier operand",
             name_of(factor.labels[dim]), size, describe(factor.tensor), known);
      }
    }
  }
}

Labels numbered(int64_t first, int64_t count) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), first);
  return labels;
}

}  // namespace

Tensor einsum(std::string_view equation, TensorList operands) {
  TARRY_CALL("einsum");
  const size_t arrow = equation.find("->");
  std::vector<Factor> factors = parse_inputs(equation.substr(0, arrow), operands);
  Counts counts;
  for (Factor& factor : factors) {
    for (const int64_t label : factor.labels) ++counts[label];
    factor = with_distinct_labels(factor);
  }
  check_sizes(factors);
  const bool is_implicit = arrow == std::string_view::npos;
  return contract(factors, is_implicit ? implicit_output(counts)
                                       : parse_output(equation.substr(arrow + 2), counts));
}

Tensor tensordot(const Tensor& self, const Tensor& other, IntArrayRef dims_self,
                 IntArrayRef dims_other) {
  TARRY_CALL("tensordot");
  check_same_dtype(self, other);
  check_not_bool(self.dtype());
  if (dims_self.size() != dims_other.size()) {
    fail(call_name(), "the dimensions {} and {} must be equally many", ir::to_string(dims_self),
         ir::to_string(dims_other));
  }
  const DimVector own = wrap_dims(dims_self, self.dim());
  const DimVector others = wrap_dims(dims_other, other.dim());
  const Factor a{self, numbered(0, self.dim())};
  Factor b{other, numbered(self.dim(), other.dim())};
  for (size_t i = 0; i < own.size(); ++i) {
    const int64_t size = self.size(own[i]);
    if (const int64_t match = other.size(others[i]); size != match && size != 1 && match != 1) {
      fail(call_name(), "dimension {} of {} does not match dimension {} of {}", own[i],
           describe(self), others[i], describe(other));
    }
    b.labels[others[i]] = own[i];
  }
  const Labels output = joined({without(a.labels, b.labels), without(b.labels, a.labels)});
  return contract({a, b}, output).to(self.dtype()).contiguous();
}

Tensor inner(const Tensor& self, const Tensor& other) {
  TARRY_CALL("inner");
  if (self.dim() == 0 || other.dim() == 0) return self * other;
  if (self.size(-1) != other.size(-1)) {
    fail(call_name(), "the last sizes of {} and {} differ", describe(self), describe(other));
  }
  return tensordot(self, other, -1, -1);
}

}  // namespace tarry
