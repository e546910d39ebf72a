#include "ir/passes/fuse_reductions.h"

#include <algorithm>

#include "ir/fused_reduce.h"
#include "ir/uses.h"

namespace tarry::ir {
namespace {

// Whether the node maps tensors to a result, element by element.
bool is_map(const Node& node) {
  return (node.op->kind == OpKind::kPointwise || node.is(ops::fused)) &&
         !std::ranges::all_of(node.operands, &Operand::is_scalar);
}

std::string_view why_not_fold(const Uses& uses, const Node& producer, const Operand& terms) {
  if (!terms.is_plain()) return "stores its terms: the reduction reads them through a view";
  if (producer.results.size() > 1 || uses.readers(terms.value).size() > 1 ||
      uses.is_output(terms.value)) {
    return "stores its terms: the reduction is not alone in needing its results";
  }
  return {};
}

// Says whether the node has been folded into its producer.
bool fold(Graph& graph, const Uses& uses, const Node& reduction) {
  const auto* reducer = std::ranges::find(kReducers, reduction.op);
  if (reducer == std::end(kReducers)) return false;
  const NodeId id = uses.producer(reduction.operands[0].value);
  if (id == kNone || !is_map(graph.nodes[id])) return false;
  Node& producer = graph.nodes[id];
  const std::string_view refusal = why_not_fold(uses, producer, reduction.operands[0]);
  if (!refusal.empty()) {
    graph.reasons.push_back({producer.origin, refusal, reduction.origin});
    return false;
  }
  if (!producer.is(ops::fused)) {
    producer.attrs = {std::ssize(graph.fusions)};
    graph.fusions.push_back(fusion_of(graph, producer));
  }
  producer.op = &ops::fused_reduce;
  producer.attrs.push_back(reducer - kReducers);
  producer.attrs.append(reduction.attrs);
  producer.results = reduction.results;
  producer.origin = reduction.origin;
  return true;
}

}  // namespace

void fuse_reductions(Graph& graph) {
  const Uses uses(graph);
  std::vector<NodeId> order;
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    if (!fold(graph, uses, graph.nodes[id])) order.push_back(id);
  }
  reorder(graph, order);
}

}  // namespace tarry::ir
