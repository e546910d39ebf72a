#include "ir/graph.h"

#include "ir/ops/ops.h"

namespace tarry::ir {

Fusion fusion_of(const Graph& graph, const Node& node) {
  if (node.is(ops::fused)) return graph.fusions[node.attrs[0]];
  const auto arity = static_cast<int32_t>(node.operands.size());
  Fusion::Instruction instruction{node.op, graph.values[node.results[0]].dtype};
  for (int32_t i = 0; i < arity; ++i) instruction.arguments[i] = i;
  return {{instruction}, {arity}};
}

}  // namespace tarry::ir
