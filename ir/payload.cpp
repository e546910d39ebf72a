#include "ir/payload.h"

#include <fmt/core.h>

#include "ir/collective.h"
#include "ir/ops/ops.h"
#include "ir/uses.h"

namespace tarry::ir {

Type operand_type(const Graph& graph, const Operand& operand) {
  return {graph.dtype(operand), DimVector(graph.sizes(operand))};
}

Type piece_of(const Graph& graph, const Node& start) {
  if (start.is(ops::all_gather) || start.is(ops::gather)) {
    return operand_type(graph, start.operands[0]);
  }
  Type piece = graph.values[start.results[0]];
  if (start.is(ops::all_to_all)) piece.shape.erase(piece.shape.begin());
  return piece;
}

std::string descriptor_of(const Graph& graph, const Node& start) {
  std::string text(start.op->name);
  if (start.is(ops::barrier) || start.is(ops::exchange)) return text;
  const auto attrs = CollectiveAttrs::unpack(start.attrs);
  text += (start.is(ops::all_to_all) ? "(rows of " : "(") + to_string(piece_of(graph, start));
  if (attrs.reduction != Reduction::kNone) {
    text += fmt::format(", {}", kReductionNames[static_cast<size_t>(attrs.reduction)]);
  }
  if (attrs.root >= 0) text += fmt::format(", root {}", attrs.root);
  if (attrs.why != Why::kCall) {
    text += fmt::format(", why={}", kWhyNames[static_cast<size_t>(attrs.why)]);
  }
  return text + ")";
}

int64_t payload_bytes(const Graph& graph, const Node& start) {
  int64_t given = 0;
  int64_t received = 0;
  for_each_value_read(start, [&](ValueId value) { given += graph.values[value].bytes(); });
  for (const ValueId result : start.results) received += graph.values[result].bytes();
  return std::max(given, received);
}

}  // namespace tarry::ir
