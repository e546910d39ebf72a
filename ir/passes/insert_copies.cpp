#include "ir/passes/insert_copies.h"

#include <algorithm>
#include <numeric>

#include "ir/ops/ops.h"
#include "ir/slots.h"
#include "ir/uses.h"

namespace tarry::ir {
namespace {

class CopyInserter {
 public:
  explicit CopyInserter(Graph& graph)
      : graph_(graph),
        uses_(graph),
        slots_(graph),
        has_home_(graph.values.size()),
        places_(graph.nodes.size()) {
    std::iota(places_.begin(), places_.end(), 0);
    for (const Input& input : graph.inputs) has_home_[input.value] = true;
  }

  void run() {
    const NodeId count = graph_.node_count();
    for (NodeId id = 0; id < count; ++id) visit(id);
    if (graph_.node_count() > count) move_ahead(graph_, places_);
  }

 private:
  void visit(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (node.is(ops::wait)) {
      for (size_t i = 0; i < node.results.size(); ++i) {
        has_home_[node.results[i]] = has_home_[node.operands[i].value];
      }
    }
    if (!node.op->has(kInPlace)) return;
    const bool in_bucket = node.is_collective() && slots_.bucket_of(id).is_flat;
    const std::string_view reason = why_copy(id, in_bucket);
    has_home_[node.results[0]] = in_bucket || (reason.empty() && has_home_[node.operands[0].value]);
    if (!reason.empty()) copy_operand(id, reason);
  }

  std::string_view why_copy(NodeId id, bool in_bucket) const {
    const ValueId base = graph_.nodes[id].operands[0].value;
    if (uses_.is_kept(base)) return "copies its operand: a handle still holds the old value";
    const ArrayRef<NodeId> readers = uses_.readers(base);
    if (readers.back() != id || !others_end_before(readers, slots_.ready_point(id))) {
      return "copies its operand: the old value is still needed";
    }
    if (in_bucket && has_home_[base]) return "copies its operand: it was not made in this bucket";
    return {};
  }

  // Whether all readers but the last have finished before `point`.
  bool others_end_before(ArrayRef<NodeId> readers, NodeId point) const {
    return std::all_of(readers.begin(), readers.end() - 1,
                       [&](NodeId reader) { return slots_.end_of_read(graph_, reader) < point; });
  }

  void copy_operand(NodeId id, std::string_view reason) {
    const NodeId origin = graph_.nodes[id].origin;
    const ValueId base = graph_.nodes[id].operands[0].value;
    const ValueId copy = graph_.add_value(graph_.values[base]);
    graph_.nodes[id].operands[0].value = copy;
    graph_.nodes.push_back({&ops::copy, {Operand{base}}, {copy}, {}, origin});
    graph_.reasons.push_back({origin, reason});
    places_.push_back(slots_.ready_point(id));
  }

  Graph& graph_;
  const Uses uses_;
  const Slots slots_;
  std::vector<bool> has_home_;  // By value: whether it must live in an input or in some bucket.
  std::vector<NodeId> places_;
};

}  // namespace

void insert_copies(Graph& graph) { CopyInserter(graph).run(); }

}  // namespace tarry::ir
