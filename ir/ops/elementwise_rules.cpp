// Pointwise ops, generators, and the ops that only place elements.
#include "ir/ops/rules.h"

namespace tarry::ir {
namespace {

// The first tensor operand from `first` on, which the later ones must match; null if none.
const OperandType* common_operand(const OpCall& call, size_t first) {
  const OperandType* common = nullptr;
  for (const OperandType& operand : call.operands.slice(first)) {
    if (operand.is_scalar) continue;
    if (common == nullptr) {
      common = &operand;
    } else if (operand.dtype != common->dtype || operand.shape != common->shape) {
      fail(call.op.name, "operands {} and {} must have one type", to_string(type_of(*common)),
           to_string(type_of(operand)));
    }
  }
  return common;
}

void expect_index(const OpCall& call) {
  const IntArrayRef indexed = call.operands[0].shape;
  const OperandType& index = call.operands[1];
  const size_t dim = checked_dim(call, call.attrs[0], indexed);
  Type expected{kInt64, DimVector(indexed)};
  if (dim < index.shape.size()) expected.shape[dim] = index.shape[dim];
  expect_type(call, 1, expected);
}

}  // namespace

void pointwise_rule(const OpCall& call, Types& results) {
  const PointwiseDef& def = call.op.pointwise;
  if (call.operands.size() != static_cast<size_t>(def.arity)) {
    fail(call.op.name, "takes {} operands, but got {}", def.arity, call.operands.size());
  }
  const bool selects = def.yields == Yields::kSelected;
  const OperandType* common = common_operand(call, selects ? 1 : 0);
  if (common == nullptr && def.yields != Yields::kSame && !selects) {
    fail(call.op.name, "needs a tensor operand");
  }
  Type& result = results.emplace_back(common ? type_of(*common) : the_declared_type(call));
  expect_domain(call, def.domain, result.dtype);
  if (selects) {
    if (call.operands[0].is_scalar) fail(call.op.name, "the condition must be a tensor");
    expect_type(call, 0, {kBool, result.shape});
  }
  if (def.yields == Yields::kBool) result.dtype = kBool;
  if (def.yields == Yields::kDeclared) result.dtype = the_declared_type(call).dtype;
}

void fused_rule(const OpCall& call, Types& results) {
  if (call.declared.empty()) fail(call.op.name, "needs its result types to be stated");
  const DimVector& shape = call.declared[0].shape;
  for (size_t i = 0; i < call.operands.size(); ++i) {
    if (!call.operands[i].is_scalar) expect_type(call, i, {call.operands[i].dtype, shape});
  }
  for (const Type& type : call.declared) results.push_back({type.dtype, shape});
}

void empty_rule(const OpCall& call, Types& results) {
  expect_operands(call, "");
  results.push_back(the_declared_type(call));
}

void update_rule(const OpCall& call, Types& results) {
  expect_operands(call, "tt");
  expect_type(call, 1, type_of(call.operands[0]));
  results.push_back({call.operands[0].dtype, the_declared_type(call).shape});
}

void iota_rule(const OpCall& call, Types& results) {
  expect_operands(call, "ss");
  expect_domain(call, Domain::kNumber, results.emplace_back(the_declared_type(call)).dtype);
}

void random_rule(const OpCall& call, Types& results) {
  const bool is_placed = !call.operands.empty() && !call.operands[0].is_scalar;
  expect_operands(call, is_placed ? "tt" : "ss");
  expect_domain(call, Domain::kReal, results.emplace_back(the_declared_type(call)).dtype);
  if (!is_placed) return;
  expect_type(call, 0, {kInt64, {2}});
  expect_type(call, 1, {kInt64, results[0].shape});
}

void take_rule(const OpCall& call, Types& results) {
  expect_operands(call, "tt");
  expect_index(call);
  results.push_back({call.operands[0].dtype, DimVector(call.operands[1].shape)});
}

void put_rule(const OpCall& call, Types& results) {
  expect_operands(call, "ttt");
  expect_index(call);
  expect_type(call, 2, {call.operands[0].dtype, DimVector(call.operands[1].shape)});
  results.push_back(type_of(call.operands[0]));
}

}  // namespace tarry::ir
