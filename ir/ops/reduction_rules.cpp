// Reductions, scans and sorting.
#include "ir/fused_reduce.h"
#include "ir/ops/rules.h"

namespace tarry::ir {
namespace {

// The operand's type without the dims that the attributes list.
Type reduced(const OpCall& call) {
  expect_operands(call, "t");
  Type type = type_of(call.operands[0]);
  for (size_t i = call.attrs.size(); i-- > 0;) {
    if (i > 0 && call.attrs[i - 1] >= call.attrs[i]) {
      fail(call.op.name, "dims {} must ascend", to_string(call.attrs));
    }
    type.shape.erase(type.shape.begin() + checked_dim(call, call.attrs[i], type.shape));
  }
  return type;
}

}  // namespace

void arithmetic_reduction_rule(const OpCall& call, Types& results) {
  expect_domain(call, Domain::kNumber, results.emplace_back(reduced(call)).dtype);
}

void extremum_rule(const OpCall& call, Types& results) {
  results.push_back(reduced(call));
  const IntArrayRef shape = call.operands[0].shape;
  for (const int64_t dim : call.attrs) {
    if (shape[dim] == 0) fail(call.op.name, "dim {} of shape {} is empty", dim, to_string(shape));
  }
}

void fused_reduce_rule(const OpCall& call, Types& results) {
  const std::optional<IntArrayRef> shape = shape_of_tensors(call.operands);
  if (!shape) fail(call.op.name, "needs a tensor operand");
  if (call.attrs[1] < 0 || call.attrs[1] >= std::ssize(kReducers)) {
    fail(call.op.name, "there is no op {}", call.attrs[1]);
  }
  const OperandType terms{.dtype = the_declared_type(call).dtype, .shape = *shape};
  fused_rule({call.op, call.operands, {}, type_of(terms)}, results);
  infer({reducer_in(call.attrs), terms, reduced_dims_in(call.attrs), {}}, results);
}

void arg_extremum_rule(const OpCall& call, Types& results) {
  extremum_rule(call, results);
  results[0].dtype = kInt64;
}

void scan_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  checked_dim(call, call.attrs[0], call.operands[0].shape);
  expect_domain(call, Domain::kNumber, results.emplace_back(type_of(call.operands[0])).dtype);
}

void argsort_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  checked_dim(call, call.attrs[0], call.operands[0].shape);
  results.emplace_back(type_of(call.operands[0])).dtype = kInt64;
}

}  // namespace tarry::ir
