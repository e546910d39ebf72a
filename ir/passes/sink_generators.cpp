#include "ir/passes/sink_generators.h"

#include <algorithm>
#include <numeric>

#include "ir/uses.h"

namespace tarry::ir {
namespace {

// Those that can take all that they read with them, so that nothing stays alive for longer.
std::vector<bool> find_movable(const Graph& graph, const Uses& uses) {
  std::vector<bool> movable(graph.nodes.size());
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const Node& node = graph.nodes[id];
    bool can_move = node.op->kind == OpKind::kPointwise || node.op->kind == OpKind::kKernel;
    for (const ValueId result : node.results) can_move = can_move && !uses.is_output(result);
    for_each_value_read(node, [&](ValueId value) {
      const NodeId producer = uses.producer(value);
      can_move = can_move && producer != kNone && movable[producer] &&
                 graph.nodes[producer].results.size() == 1 && uses.readers(value).front() == id &&
                 uses.last_reader(value) == id;
    });
    movable[id] = can_move;
  }
  return movable;
}

}  // namespace

void sink_generators(Graph& graph) {
  const Uses uses(graph);
  const std::vector<bool> movable = find_movable(graph, uses);
  std::vector<NodeId> places(graph.nodes.size());
  std::iota(places.begin(), places.end(), 0);
  bool any_moves = false;
  for (NodeId id = graph.node_count(); id-- > 0;) {
    if (!movable[id]) continue;
    NodeId first_use = graph.node_count();
    for (const ValueId result : graph.nodes[id].results) {
      for (const NodeId reader : uses.readers(result))
        first_use = std::min(first_use, places[reader]);
    }
    if (first_use == graph.node_count() || first_use == id + 1) continue;
    places[id] = first_use;
    any_moves = true;
    graph.reasons.push_back(
        {graph.nodes[id].origin, "is put off until just before", graph.nodes[first_use].origin});
  }
  if (any_moves) move_ahead(graph, places);
}

}  // namespace tarry::ir
