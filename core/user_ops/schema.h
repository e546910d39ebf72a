// The two texts that describe a user's op: see OpDefinition.
#pragma once

#include <tarry/user_op.h>

#include "core/sharding/rules.h"

namespace tarry::core {

struct Schema {
  enum class Type : uint8_t { kTensor, kTensorList, kInt, kFloat, kBool, kScalar };
  struct Parameter {
    Type type;
    std::string name;

    bool is_tensor() const { return type == Type::kTensor || type == Type::kTensorList; }
  };

  std::string name;
  std::vector<Parameter> parameters;
  size_t result_count = 0;
};

std::string_view name_of(Schema::Type type);

// Throws at the first thing that does not fit, naming its column.
Schema parse_schema(std::string_view text);

// A letter or `_` for each dimension, after any number of leading ones if it has a batch.
struct ShardingTerm {
  bool has_batch = false;
  std::string labels;
};

struct ShardingRule {
  std::vector<ShardingTerm> arguments;  // One for each Tensor or Tensor[] parameter.
  std::vector<ShardingTerm> results;
};

ShardingRule parse_sharding(std::string_view text, const Schema& schema);

// Throws unless the terms describe the sizes, with one size for each letter and one batch.
void check_sizes(ArrayRef<std::pair<const ShardingTerm*, IntArrayRef>> tensors);

// For a tensor of `dims` dimensions that fits the term.
Labels labels_of(const ShardingTerm& term, int64_t dims);
// A letter cannot be split if it stands twice in one term, as for a diagonal. Nor if only some
// results have it: the others need not be sums over it.
void keep_unsplittable_whole(Rule& rule);

}  // namespace tarry::core
