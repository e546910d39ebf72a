#include "ir/passes/simplify.h"

#include <algorithm>
#include <numeric>

#include "ir/ops/ops.h"
#include "ir/uses.h"

namespace tarry::ir {
namespace {

// Reusing an older result would keep it alive, and undo a recomputation meant to save memory.
constexpr NodeId kRepeatWindow = 16;

bool is_effect(const Node& node) {
  return node.is_collective() || node.op->kind == OpKind::kMarker || node.op->has(kChecksIndices);
}

// Points operands at simpler sources. What it bypasses is left for remove_dead_nodes().
class Forwarder {
 public:
  explicit Forwarder(Graph& graph)
      : graph_(graph),
        uses_(graph),
        source_(graph.values.size()),
        constant_(graph.values.size(), kNone) {
    std::iota(source_.begin(), source_.end(), 0);
  }

  void run() {
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      Node& node = graph_.nodes[id];
      for (Operand& operand : node.operands) {
        if (!operand.is_scalar()) operand.value = source_[operand.value];
      }
      if (node.op->kind == OpKind::kPointwise) fold_constants(node);
      // Each output needs memory of its own, since its owner may donate it.
      const bool has_output = std::any_of(node.results.begin(), node.results.end(),
                                          [&](ValueId value) { return uses_.is_output(value); });
      if (!has_output && !is_effect(node)) bypass(id);
    }
  }

 private:
  void fold_constants(Node& node) {
    // One tensor stays, to give the op its dtype. A `where` keeps its condition.
    Operand* first = node.operands.begin() + (node.is(ops::where) ? 1 : 0);
    auto tensors = std::count_if(first, node.operands.end(),
                                 [](const Operand& operand) { return !operand.is_scalar(); });
    for (Operand* operand = first; operand != node.operands.end(); ++operand) {
      if (operand->is_scalar() || constant_[operand->value] == kNone) continue;
      if (tensors == 1 && !node.is(ops::copy)) break;
      *operand = {.scalar = constant_[operand->value]};
      --tensors;
    }
    // A 16-bit constant is rounded, and a scalar operand is not.
    const ValueId result = node.results[0];
    if (node.is(ops::copy) && node.operands[0].is_scalar() &&
        !isReducedFloatingType(graph_.values[result].dtype)) {
      constant_[result] = node.operands[0].scalar;
    }
  }

  void bypass(NodeId id) {
    const Node& node = graph_.nodes[id];
    if ((node.is(ops::copy) || node.is(ops::cast)) && node.operands[0].is_plain() &&
        graph_.values[node.operands[0].value] == graph_.values[node.results[0]]) {
      source_[node.results[0]] = node.operands[0].value;
      return;
    }
    // Sharing these would only force a copy when one of the two is overwritten.
    if (node.is(ops::empty) || node.op->has(kInPlace)) return;
    for (NodeId earlier = std::max(0, id - kRepeatWindow); earlier < id; ++earlier) {
      const Node& twin = graph_.nodes[earlier];
      if (!computes_the_same(node, twin)) continue;
      for (size_t i = 0; i < node.results.size(); ++i) {
        source_[node.results[i]] = source_[twin.results[i]];
      }
      graph_.reasons.push_back({twin.origin, "also stands for a later repeat"});
      return;
    }
  }

  bool computes_the_same(const Node& a, const Node& b) const {
    return a.op == b.op && a.attrs == b.attrs &&
           std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(), b.operands.end(),
                      [&](const Operand& x, const Operand& y) { return graph_.same(x, y); }) &&
           graph_.values[a.results[0]] == graph_.values[b.results[0]];
  }

  Graph& graph_;
  const Uses uses_;
  std::vector<ValueId> source_;    // By value: what to read in its place.
  std::vector<int32_t> constant_;  // By value: the scalar that fills it, if one does.
};

void remove_dead_nodes(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const ValueId output : graph.outputs) needed[output] = true;
  std::vector<NodeId> live;
  for (NodeId id = graph.node_count(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    if (is_effect(node) || std::any_of(node.results.begin(), node.results.end(),
                                       [&](ValueId value) { return needed[value]; })) {
      live.push_back(id);
      for_each_value_read(node, [&](ValueId value) { needed[value] = true; });
    }
  }
  std::reverse(live.begin(), live.end());
  reorder(graph, live);
}

}  // namespace

void simplify(Graph& graph) {
  Forwarder(graph).run();
  remove_dead_nodes(graph);
}

}  // namespace tarry::ir
