// The rule of every primitive that has operands, by family.
#include "core/sharding/rules.h"

#include <cmath>
#include <numeric>

#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

namespace ops = ir::ops;

constexpr OperandSet kFirst{0b001};
constexpr OperandSet kSecond{0b010};
constexpr OperandSet kThird{0b100};
constexpr OperandSet kFirstTwo{0b011};

// 0, 1, ..., and then `last`.
Labels counting(size_t count, std::initializer_list<int32_t> last = {}) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  labels.append(last);
  return labels;
}

Labels with(Labels labels, int64_t dim, int32_t label) {
  labels[dim] = label;
  return labels;
}

Labels without(Labels labels, IntArrayRef ascending_dims) {
  for (size_t i = ascending_dims.size(); i-- > 0;) labels.erase(&labels[ascending_dims[i]]);
  return labels;
}

size_t dims_of(const RuleCall& call) { return call.arguments[0].array->sizes.size(); }

// ---- Pointwise

// Only by a finite number: shares of 3 and -1 over zero would add up to NaN, and not to infinity.
// And only by a positive one: shares that cancel add up to +0 whatever their signs.
OperandSet scaled_operand(const RuleCall& call) {
  const auto is_factor = [&](size_t i) {
    const Argument& argument = call.arguments[i];
    if (argument.array != nullptr) return false;
    const auto factor = static_cast<float>(argument.scalar.toDouble());
    return std::isnormal(factor) && factor > 0;
  };
  if (&call.op == &ops::mul && is_factor(0)) return kSecond;
  const bool scales =
      &call.op == &ops::mul || (&call.op == &ops::div && isFloatingType(call.results[0].dtype));
  return scales && is_factor(1) ? kFirst : OperandSet();
}

Rule pointwise(const RuleCall& call) {
  const Labels all = counting(call.results[0].shape.size());
  Rule rule{{}, {all}};
  for (const Argument& argument : call.arguments) {
    rule.operands.push_back(argument.array != nullptr ? all : Labels());
  }
  if (&call.op == &ops::copy) {
    rule.linear = kFirst;
  } else if (&call.op == &ops::add || &call.op == &ops::sub) {
    rule.linear = kFirstTwo;
  } else {
    rule.linear = scaled_operand(call);
  }
  return rule;
}

// ---- Along some dimensions

template <PartialOp kCombine>
Rule reduction(const RuleCall& call) {
  const Labels all = counting(dims_of(call));
  return {{all},
          {without(all, call.attrs)},
          kCombine,
          kCombine == PartialOp::SUM ? kFirst : OperandSet()};
}

Rule arg_extremum(const RuleCall& call) {
  const Labels lines = with(counting(dims_of(call)), call.attrs[0], kWhole);
  return {{lines}, {without(lines, call.attrs)}};
}

Rule line_by_line(const RuleCall& call) {
  const Labels lines = with(counting(dims_of(call)), call.attrs[0], kWhole);
  return {.operands = {lines},
          .results = {lines},
          .linear = &call.op == &ops::cumsum ? kFirst : OperandSet()};
}

// ---- Indexing

// A rank that has only some entries gives zeros for the rest: see apply.cpp.
Rule take(const RuleCall& call) {
  const Labels index = counting(dims_of(call));
  const Labels entries = with(index, call.attrs[0], static_cast<int32_t>(index.size()));
  return {.operands = {entries, index}, .results = {index}, .linear = kFirst};
}

// Stores must keep their order, but additions need not.
Rule put(const RuleCall& call) {
  const Labels all = counting(dims_of(call));
  const Labels base = with(all, call.attrs[0], kWhole);
  if (&call.op == &ops::put) return {{base, base, base}, {base}};
  return {.operands = {base, all, all}, .results = {base}, .addend = kFirst};
}

// ---- Products

Rule matmul(const RuleCall& call) {
  const size_t batch = dims_of(call) - 2;
  const auto m = static_cast<int32_t>(batch);
  const int32_t n = m + 1;
  const int32_t k = m + 2;
  const Labels result = counting(batch, {m, n});
  Rule rule{{counting(batch, {m, k}), counting(batch, {k, n})}, {result}};
  if (call.arguments.size() > 2) {
    rule.operands.push_back(result);
    rule.addend = kThird;
  }
  return rule;
}

// By example and by head.
Rule attention(const RuleCall& call) {
  const Labels x = {0, kWhole, 1, kWhole};
  const Labels logsumexp = {0, 1, kWhole};
  if (&call.op == &ops::attention) return {{x, x, x, {}}, {x, logsumexp}};
  return {{x, x, x, {}, x, logsumexp, x}, {x, x, x}};
}

// ---- Windows

Rule convolution(const RuleCall& call) {
  const bool is_grouped = call.attrs.back() > 1;
  const int32_t inputs = is_grouped ? kWhole : 1;
  const int32_t outputs = is_grouped ? kWhole : 2;
  const Labels x = {0, inputs, kWhole, kWhole};
  const Labels w = {outputs, inputs, kWhole, kWhole};
  const Labels y = {0, outputs, kWhole, kWhole};
  if (&call.op == &ops::convolution) return {{x, w}, {y}};
  if (&call.op == &ops::convolution_input) return {{y, w}, {x}};
  return {{x, y}, {w}};
}

Rule pool(const RuleCall& /*call*/) { return {{{0, kWhole, kWhole}}, {{0, kWhole, kWhole}}}; }

// ---- Row-wise

Rule row_wise(const RuleCall& call) {
  const Labels each = counting(dims_of(call) - 1);
  const Labels rows = counting(each.size(), {kWhole});
  const Labels row = {kWhole};
  const ir::OpDef* op = &call.op;
  if (op == &ops::layer_norm) return {{rows, row, row, {}}, {rows, each, each}};
  if (op == &ops::layer_norm_backward) return {{rows, row, each, each, rows}, {rows, row, row}};
  if (op == &ops::cross_entropy) return {{rows, each, {}}, {each, each}};
  if (op == &ops::cross_entropy_backward) return {{rows, each, {}, each, each}, {rows}};
  return {{rows}, {rows}};
}

constexpr std::pair<const ir::OpDef*, RuleFunction> kRules[] = {
    {&ops::sum, reduction<PartialOp::SUM>},
    {&ops::prod, reduction<PartialOp::PRODUCT>},
    {&ops::max, reduction<PartialOp::MAX>},
    {&ops::min, reduction<PartialOp::MIN>},
    {&ops::argmax, arg_extremum},
    {&ops::argmin, arg_extremum},
    {&ops::cumsum, line_by_line},
    {&ops::argsort, line_by_line},
    {&ops::take, take},
    {&ops::put, put},
    {&ops::put_add, put},
    {&ops::matmul, matmul},
    {&ops::attention, attention},
    {&ops::attention_backward, attention},
    {&ops::convolution, convolution},
    {&ops::convolution_input, convolution},
    {&ops::convolution_weight, convolution},
    {&ops::argmax_pool, pool},
    {&ops::softmax, row_wise},
    {&ops::log_softmax, row_wise},
    {&ops::layer_norm, row_wise},
    {&ops::layer_norm_backward, row_wise},
    {&ops::cross_entropy, row_wise},
    {&ops::cross_entropy_backward, row_wise},
};

}  // namespace

RuleFunction rule_of(const ir::OpDef& op) {
  if (op.kind == ir::OpKind::kPointwise) return pointwise;
  for (const auto& [each, rule] : kRules) {
    if (each == &op) return rule;
  }
  return nullptr;
}

}  // namespace tarry::core
