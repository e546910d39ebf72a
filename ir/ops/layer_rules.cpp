// Products, attention and the row-wise ops.
#include "ir/ops/rules.h"

namespace tarry::ir {
namespace {

// Operand 0, as rows of real numbers.
struct Rows {
  explicit Rows(const OpCall& call) : all(type_of(call.operands[0])) {
    expect_dims_at_least(call, 0, 1);
    expect_domain(call, Domain::kReal, all.dtype);
  }

  Type one_row() const { return {all.dtype, {all.shape.back()}}; }
  Type per_row(ScalarType dtype) const {
    return {dtype, DimVector(IntArrayRef(all.shape).slice(0, all.shape.size() - 1))};
  }
  Type statistic() const { return per_row(wide(all.dtype)); }

  Type all;
};

// Checks q, k and v, and returns the types of the output and the logsumexp.
std::pair<Type, Type> attention_results(const OpCall& call) {
  for (size_t i = 0; i < 3; ++i) expect_dims_at_least(call, i, 4);
  const ScalarType dtype = call.operands[0].dtype;
  expect_domain(call, Domain::kReal, dtype);
  const IntArrayRef query = call.operands[0].shape;
  const int64_t batch = query[0];
  const int64_t queries = query[1];
  const int64_t heads = query[2];
  const int64_t keys = call.operands[1].shape[1];
  const int64_t value_width = call.operands[2].shape[3];
  if (keys == 0) fail(call.op.name, "needs at least one key");
  expect_type(call, 0, {dtype, {batch, queries, heads, query[3]}});
  expect_type(call, 1, {dtype, {batch, keys, heads, query[3]}});
  expect_type(call, 2, {dtype, {batch, keys, heads, value_width}});
  return {{dtype, {batch, queries, heads, value_width}}, {wide(dtype), {batch, heads, queries}}};
}

}  // namespace

void matmul_rule(const OpCall& call, Types& results) {
  const bool has_addend = call.operands.size() > 2;
  expect_operands(call, has_addend ? "ttt" : "tt");
  expect_dims_at_least(call, 0, 2);
  const OperandType& a = call.operands[0];
  const OperandType& b = call.operands[1];
  const size_t batch = a.shape.size() - 2;
  if (b.dtype != a.dtype || b.shape.size() != a.shape.size() ||
      b.shape.slice(0, batch) != a.shape.slice(0, batch) || b.shape[batch] != a.shape.back()) {
    fail(call.op.name, "cannot multiply {} by {}", to_string(type_of(a)), to_string(type_of(b)));
  }
  expect_domain(call, Domain::kNumber, a.dtype);
  results.emplace_back(type_of(a)).shape.back() = b.shape.back();
  check_shape(call.op.name, results[0].shape);
  if (has_addend) expect_type(call, 2, results[0]);
}

void attention_rule(const OpCall& call, Types& results) {
  expect_operands(call, "ttts");
  auto [out, logsumexp] = attention_results(call);
  results = {out, logsumexp};
}

void attention_backward_rule(const OpCall& call, Types& results) {
  expect_operands(call, "tttsttt");
  const auto [out, logsumexp] = attention_results(call);
  expect_type(call, 4, out);
  expect_type(call, 5, logsumexp);
  expect_type(call, 6, out);
  for (const OperandType& operand : call.operands.slice(0, 3)) results.push_back(type_of(operand));
}

void softmax_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  results.push_back(Rows(call).all);
}

void layer_norm_rule(const OpCall& call, Types& results) {
  expect_operands(call, "ttts");
  const Rows x(call);
  expect_type(call, 1, x.one_row());
  expect_type(call, 2, x.one_row());
  results = {x.all, x.statistic(), x.statistic()};
}

void layer_norm_backward_rule(const OpCall& call, Types& results) {
  expect_operands(call, "ttttt");
  const Rows x(call);
  expect_type(call, 1, x.one_row());
  expect_type(call, 2, x.statistic());
  expect_type(call, 3, x.statistic());
  expect_type(call, 4, x.all);
  results = {x.all, x.one_row(), x.one_row()};
}

void cross_entropy_rule(const OpCall& call, Types& results) {
  expect_operands(call, "tts");
  const Rows logits(call);
  expect_type(call, 1, logits.per_row(kInt64));
  results = {logits.per_row(logits.all.dtype), logits.statistic()};
}

void cross_entropy_backward_rule(const OpCall& call, Types& results) {
  expect_operands(call, "ttstt");
  const Rows logits(call);
  expect_type(call, 1, logits.per_row(kInt64));
  expect_type(call, 3, logits.statistic());
  expect_type(call, 4, logits.per_row(logits.all.dtype));
  results.push_back(logits.all);
}

}  // namespace tarry::ir
