// Reductions and scans.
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

void arg_extremum_rule(const OpCall& call, Types& results) {
  extremum_rule(call, results);
  results[0].dtype = kInt64;
}

void scan_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  checked_dim(call, call.attrs[0], call.operands[0].shape);
  expect_domain(call, Domain::kNumber, results.emplace_back(type_of(call.operands[0])).dtype);
}

}  // namespace tarry::ir
