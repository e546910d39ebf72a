// The shape rules that the op tables name, and the checks that they share.
#pragma once

#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::ir {

using Types = std::vector<Type>;

void pointwise_rule(const OpCall& call, Types& results);
// NOLINTBEGIN(readability-redundant-declaration): ops of one family share a rule.
#define TARRY_OP(name, kind, traits, attrs, rule) void rule(const OpCall& call, Types& results);
#include "ir/ops/ops.def"
#undef TARRY_OP
// NOLINTEND(readability-redundant-declaration)

inline Type type_of(const OperandType& operand) {
  return {operand.dtype, DimVector(operand.shape)};
}

// `kinds` has a letter for each operand: 't' for a tensor and 's' for a scalar.
void expect_operands(const OpCall& call, std::string_view kinds);
void expect_type(const OpCall& call, size_t operand, const Type& expected);
void expect_domain(const OpCall& call, Domain domain, ScalarType dtype);
void expect_dims_at_least(const OpCall& call, size_t operand, size_t dims);
// Returns `dim` if it is a dimension of `shape`.
size_t checked_dim(const OpCall& call, int64_t dim, IntArrayRef shape);
const Type& the_declared_type(const OpCall& call);

}  // namespace tarry::ir
