// The built-in ops, such as ir::ops::add. The two tables beside this file document them.
#pragma once

#include "ir/op.h"

namespace tarry::ir {
namespace ops {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared.
#define TARRY_POINTWISE(name, ...) extern const OpDef name;
#define TARRY_OP(name, ...) extern const OpDef name;
// NOLINTEND(bugprone-macro-parentheses)
#include "ir/ops/ops.def"
#include "ir/ops/pointwise.def"
#undef TARRY_OP
#undef TARRY_POINTWISE

}  // namespace ops

ArrayRef<const OpDef*> builtin_ops();
// Null if there is none of that name.
const OpDef* find_op(std::string_view name);

// An op of a program's own, whose results are as declared. It borrows the name.
OpDef user_defined_op(std::string_view name);

bool in_domain(Domain domain, ScalarType dtype);

// The dtype in which sums of `dtype` are accumulated and statistics are kept.
constexpr ScalarType wide(ScalarType dtype) {
  return isReducedFloatingType(dtype) ? kFloat32 : dtype;
}

}  // namespace tarry::ir
