// Collectives, and the markers that order them.
#include "ir/collective.h"
#include "ir/ops/rules.h"

namespace tarry::ir {
namespace {

Type token() { return {kUInt8, {0}}; }

void expect_member(const OpCall& call, std::string_view role, int64_t rank, int size) {
  if (rank < 0 || rank >= size) {
    fail(call.op.name, "{} {} is not a rank of a group of {}", role, rank, size);
  }
}

void expect_tensors(const OpCall& call) {
  expect_operands(call, std::string(call.operands.size(), 't'));
}

// Unpacks the attributes, which must be those that this op uses and no others.
CollectiveAttrs checked_attrs(const OpCall& call) {
  const OpDef* op = &call.op;
  const bool reduces = op == &ops::all_reduce || op == &ops::reduce || op == &ops::reduce_scatter;
  const bool rooted =
      op == &ops::broadcast || op == &ops::reduce || op == &ops::gather || op == &ops::scatter;
  const bool listed = op == &ops::all_to_all || op == &ops::exchange;

  const CollectiveAttrs attrs = CollectiveAttrs::unpack(call.attrs);
  if (!call.attrs.equals(attrs.pack()) || attrs.group < 0 || attrs.size < 1 ||
      static_cast<size_t>(attrs.reduction) >= std::size(kReductionNames) ||
      static_cast<size_t>(attrs.why) >= std::size(kWhyNames)) {
    fail(op->name, "attributes {} are out of range", to_string(call.attrs));
  }
  if (reduces != (attrs.reduction != Reduction::kNone)) {
    fail(op->name, "{} reduce op", reduces ? "needs a" : "takes no");
  }
  if (rooted) expect_member(call, "root", attrs.root, attrs.size);
  if (!rooted && attrs.root != -1) fail(op->name, "takes no root");
  if (!listed && !attrs.list.empty()) fail(op->name, "takes no list");
  if (attrs.reduction == Reduction::kAvg && !call.operands.empty() &&
      call.operands[0].dtype == kBool) {
    fail(op->name, "cannot average bool");
  }
  return attrs;
}

Type stacked(const OpCall& call, Type piece, int size) {
  piece.shape.insert(piece.shape.begin(), size);
  check_shape(call.op.name, piece.shape);
  return piece;
}

int64_t total_rows(const OpCall& call, IntArrayRef splits) {
  int64_t total = 0;
  for (const int64_t rows : splits) {
    if (rows < 0 || __builtin_add_overflow(total, rows, &total)) {
      fail(call.op.name, "split sizes {} are out of range", to_string(splits));
    }
  }
  return total;
}

}  // namespace

void same_type_collective_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  checked_attrs(call);
  results.push_back(type_of(call.operands[0]));
}

void all_gather_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  results.push_back(stacked(call, type_of(call.operands[0]), checked_attrs(call).size));
}

void reduce_scatter_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  expect_dims_at_least(call, 0, 1);
  const Type piece{call.operands[0].dtype, DimVector(call.operands[0].shape.slice(1))};
  expect_type(call, 0, stacked(call, piece, checked_attrs(call).size));
  results.push_back(piece);
}

void gather_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  const Type off_root{call.operands[0].dtype, {0}};
  const Type on_root = stacked(call, type_of(call.operands[0]), checked_attrs(call).size);
  results.push_back(the_declared_type(call) == off_root ? off_root : on_root);
}

void scatter_rule(const OpCall& call, Types& results) {
  expect_operands(call, call.operands.empty() ? "" : "t");
  const Type whole = stacked(call, the_declared_type(call), checked_attrs(call).size);
  if (!call.operands.empty()) expect_type(call, 0, whole);
  results.push_back(the_declared_type(call));
}

void all_to_all_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  expect_dims_at_least(call, 0, 1);
  const CollectiveAttrs attrs = checked_attrs(call);
  const auto size = static_cast<size_t>(attrs.size);
  if (attrs.list.size() != 2 * size) {
    fail(call.op.name, "needs {} split sizes each way, but got {} in all", size, attrs.list.size());
  }
  const IntArrayRef sent = attrs.list.slice(0, size);
  Type& result = results.emplace_back(type_of(call.operands[0]));
  if (total_rows(call, sent) != result.shape[0]) {
    fail(call.op.name, "split sizes {} do not add up to the rows of {}", to_string(sent),
         to_string(result));
  }
  result.shape[0] = total_rows(call, attrs.list.slice(size));
  check_shape(call.op.name, result.shape);
}

void exchange_rule(const OpCall& call, Types& results) {
  expect_tensors(call);
  const CollectiveAttrs attrs = checked_attrs(call);
  if (call.declared.empty() ||
      attrs.list.size() != call.operands.size() + call.declared.size() - 1) {
    fail(call.op.name, "needs a peer for each send and receive, and a last result for its token");
  }
  for (const int64_t peer : attrs.list) expect_member(call, "peer", peer, attrs.size);
  results = call.declared.vec();
  results.back() = token();
}

void barrier_rule(const OpCall& call, Types& results) {
  expect_operands(call, "");
  checked_attrs(call);
  results.push_back(token());
}

void wait_rule(const OpCall& call, Types& results) {
  if (call.operands.empty()) fail(call.op.name, "has no start to wait for");
  expect_tensors(call);
  for (const OperandType& operand : call.operands) results.push_back(type_of(operand));
}

void marker_rule(const OpCall& call, Types& /*results*/) { expect_operands(call, ""); }

}  // namespace tarry::ir
