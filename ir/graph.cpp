#include "ir/graph.h"

#include <numeric>

#include "ir/fused_reduce.h"

namespace tarry::ir {

void reorder(Graph& graph, const std::vector<NodeId>& order) {
  std::vector<Node> nodes;
  nodes.reserve(order.size());
  for (const NodeId id : order) nodes.push_back(std::move(graph.nodes[id]));
  graph.nodes = std::move(nodes);
}

void move_ahead(Graph& graph, const std::vector<NodeId>& places) {
  std::vector<NodeId> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](NodeId a, NodeId b) {
    return std::pair(places[a], places[a] == a) < std::pair(places[b], places[b] == b);
  });
  reorder(graph, order);
}

Fusion fusion_of(const Graph& graph, const Node& node) {
  if (has_body(*node.op)) return graph.fusions[node.attrs[0]];
  const auto arity = static_cast<int32_t>(node.operands.size());
  Fusion::Instruction instruction{node.op, graph.values[node.results[0]].dtype};
  for (int32_t i = 0; i < arity; ++i) instruction.arguments[i] = i;
  return {{instruction}, {arity}};
}

}  // namespace tarry::ir
