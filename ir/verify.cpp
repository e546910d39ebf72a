#include "ir/verify.h"

#include <algorithm>
#include <utility>

#include "ir/fail.h"
#include "ir/fused_reduce.h"
#include "ir/slots.h"
#include "ir/uses.h"

namespace tarry::ir {
namespace {

constexpr std::string_view kWhere = "verify";

bool in_range(int64_t index, size_t count) {
  return index >= 0 && static_cast<size_t>(index) < count;
}

// Checks each node by itself, after which the analyses that the rest needs are safe to build.
class NodeChecker {
 public:
  explicit NodeChecker(const Graph& graph) : graph_(graph), defined_(graph.values.size()) {}

  void run() {
    for (const Input& input : graph_.inputs) blaming(kNone, [&] { define(input.value); });
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      blaming(id, [&] { check_node(graph_.nodes[id]); });
    }
    for (const ValueId output : graph_.outputs) blaming(kNone, [&] { expect_defined(output); });
  }

 private:
  void check_node(const Node& node) {
    for (const Operand& operand : node.operands) check_operand(node, operand);
    for (const ValueId result : node.results) define(result);
    check_types(node);
    if (node.op->has(kInPlace)) check_in_place(node);
    if (has_body(*node.op)) check_fusion(node);
  }

  void define(ValueId value) {
    if (!in_range(value, defined_.size())) fail(kWhere, "%{} has no type", value);
    if (defined_[value]) fail(kWhere, "%{} is defined twice", value);
    check_shape(kWhere, graph_.values[value].shape);
    defined_[value] = true;
  }

  void expect_defined(ValueId value) const {
    if (!in_range(value, defined_.size()) || !defined_[value]) {
      fail(kWhere, "%{} is used before it is defined: the graph is cyclic or out of order", value);
    }
  }

  void check_operand(const Node& node, const Operand& operand) const {
    const bool has_scalar = operand.is_scalar() || operand.scalar != kNone;
    if (has_scalar && !in_range(operand.scalar, graph_.scalar_count)) {
      fail(kWhere, "{} reads ${}, which is not a scalar of the graph", node.op->name,
           operand.scalar);
    }
    if (operand.is_scalar()) return;
    expect_defined(operand.value);
    if (operand.view == kNone) {
      if (has_scalar) fail(kWhere, "%{} is given an offset but no view", operand.value);
      return;
    }
    if (!in_range(operand.view, graph_.views.size()) ||
        !fits(graph_.views[operand.view], graph_.values[operand.value].numel())) {
      fail(kWhere, "{} reads %{}, which is {}, through a view that does not fit it", node.op->name,
           operand.value, to_string(graph_.values[operand.value]));
    }
    if (node.is_collective() && !graph_.is_whole(operand)) {
      fail(kWhere, "{} must read all of %{}, in order", node.op->name, operand.value);
    }
  }

  static bool fits(const View& view, int64_t elements) {
    check_shape(kWhere, view.sizes);
    if (view.sizes.size() != view.strides.size()) return false;
    if (numel(view.sizes) == 0) return true;
    for (size_t dim = 0; dim < view.sizes.size(); ++dim) {
      // Bounding each step first keeps extent() from overflowing.
      const int64_t steps = view.sizes[dim] - 1;
      if (view.strides[dim] < 0 || (steps > 0 && view.strides[dim] > elements / steps))
        return false;
    }
    return extent(view.sizes, view.strides) <= elements;
  }

  void expect_inferred(const OpCall& call) {
    infer(call, inferred_);
    if (inferred_.size() != call.declared.size()) {
      fail(kWhere, "{} has {} results, not {}", call.op.name, inferred_.size(),
           call.declared.size());
    }
    for (size_t i = 0; i < inferred_.size(); ++i) {
      if (inferred_[i] != call.declared[i]) {
        fail(kWhere, "{} gives {}, not {}", call.op.name, to_string(inferred_[i]),
             to_string(call.declared[i]));
      }
    }
  }

  std::vector<OperandType> operand_types(const Node& node) const {
    std::vector<OperandType> types;
    for (const Operand& operand : node.operands) types.push_back(graph_.type_of(operand));
    return types;
  }

  void check_types(const Node& node) {
    std::vector<Type> results;
    for (const ValueId result : node.results) results.push_back(graph_.values[result]);
    expect_inferred({*node.op, operand_types(node), node.attrs, results});
  }

  void check_in_place(const Node& node) const {
    const Operand& base = node.operands[0];
    if (graph_.values[base.value].numel() != graph_.values[node.results[0]].numel() ||
        !(graph_.is_whole(base) || node.is(ops::update))) {
      fail(kWhere, "{} must take the place of all of %{}", node.op->name, base.value);
    }
  }

  void check_fusion(const Node& node) {
    if (!in_range(node.attrs[0], graph_.fusions.size())) fail(kWhere, "fused has no body");
    const Fusion& body = graph_.fusions[node.attrs[0]];
    std::vector<OperandType> registers = operand_types(node);
    const DimVector shape(
        shape_of_tensors(registers).value_or(graph_.values[node.results[0]].shape));
    for (const Fusion::Instruction& instruction : body.instructions) {
      const OpDef& op = *instruction.op;
      if (op.kind != OpKind::kPointwise) fail(kWhere, "{} cannot be fused", op.name);
      std::vector<OperandType> arguments;
      for (const int32_t argument : ArrayRef(instruction.arguments).slice(0, op.pointwise.arity)) {
        if (!in_range(argument, registers.size())) {
          fail(kWhere, "{} reads r{} before it is defined", op.name, argument);
        }
        arguments.push_back(registers[argument]);
      }
      expect_inferred({op, arguments, {}, Type{instruction.dtype, shape}});
      registers.push_back({.dtype = instruction.dtype, .shape = shape});
    }
    check_yield(node, body, registers);
  }

  void check_yield(const Node& node, const Fusion& body, ArrayRef<OperandType> registers) const {
    bool right = body.results.size() == node.results.size();
    for (size_t i = 0; right && i < body.results.size(); ++i) {
      const int32_t reg = body.results[i];
      right = in_range(reg, registers.size()) && !in_range(reg, node.operands.size()) &&
              registers[reg].dtype == graph_.values[node.results[i]].dtype &&
              std::count(body.results.begin(), body.results.end(), reg) == 1;
    }
    if (!right) fail(kWhere, "fused must yield a different instruction, of its dtype, per result");
  }

  const Graph& graph_;
  std::vector<bool> defined_;
  std::vector<Type> inferred_;
};

void check_outputs(const Graph& graph, const Uses& uses) {
  std::vector<bool> seen(graph.values.size());
  for (const ValueId output : graph.outputs) {
    if (uses.producer(output) == kNone) fail(kWhere, "%{} is both an input and an output", output);
    if (seen[output]) fail(kWhere, "%{} is output twice", output);
    seen[output] = true;
  }
  if (graph.read != kNone && !(in_range(graph.read, seen.size()) && seen[graph.read])) {
    fail(kWhere, "%{} is read, but is not an output", graph.read);
  }
}

void check_wait(const Graph& graph, const Uses& uses, const Slots& slots, NodeId id) {
  const Node& wait = graph.nodes[id];
  const ValueId first = wait.operands[0].value;
  if (uses.producer(first) == kNone || slots.slot_of[uses.producer(first)] == kNone) {
    fail(kWhere, "the wait on %{} has no start", first);
  }
  const Bucket& bucket = slots.bucket_of(uses.producer(first));
  SmallVector<Operand, 3> expected;
  for (const int32_t slot : bucket.slots) {
    for (const ValueId result : graph.nodes[slots.slots[slot].node].results) {
      expected.push_back({result});
    }
  }
  if (wait.operands != expected) {
    fail(kWhere, "the wait on %{} must take all results of one bucket, in order", first);
  }
  if (id < slots.slots[bucket.window_end].node) {
    fail(kWhere, "the wait on %{} lies inside its window", first);
  }
}

void check_start(const Graph& graph, const Uses& uses, const Slots& slots, const Slot& slot) {
  const Node& start = graph.nodes[slot.node];
  const ValueId name = start.results[0];
  for (const ValueId result : start.results) {
    const ArrayRef<NodeId> readers = uses.readers(result);
    if (readers.size() != 1 || !graph.nodes[readers[0]].is(ops::wait) || uses.is_output(result)) {
      fail(kWhere, "%{} is in flight: one wait must use it, and nothing else may", result);
    }
  }
  if (slot.want != slots.slots[slots.buckets[slot.bucket].slots[0]].want) {
    fail(kWhere, "%{} wants another slot than the rest of its bucket", name);
  }
  if (class_of(graph, graph.nodes[slots.slots[slot.want].node]).group !=
      class_of(graph, start).group) {
    fail(kWhere, "%{} wants a slot of another group", name);
  }
  const NodeId ready_point = slots.ready_point(slot.node);
  for_each_value_read(start, [&](ValueId operand) {
    if (uses.producer(operand) >= ready_point) {
      fail(kWhere, "%{} is not ready before the window of %{}", operand, name);
    }
  });
}

// From a marker to the end of its bucket's window there must be one group's slots and no fence.
void check_markers(const Graph& graph, const Slots& slots) {
  std::vector<int32_t> stretches;  // By node. A marker counts as a slot of its bucket's group.
  int group = kNone;
  int32_t stretch = 0;
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.is(ops::fence)) group = kNone;
    if (node.is_collective() || node.is(ops::early)) {
      const Node& start = graph.nodes[slots.slots[slots.bucket_of(id).slots[0]].node];
      const int own = start.is(ops::exchange) ? kNone : class_of(graph, start).group;
      if (std::exchange(group, own) != own || own == kNone) ++stretch;
    }
    stretches.push_back(stretch);
  }
  for (const Bucket& bucket : slots.buckets) {
    if (bucket.early == kNone) continue;
    if (slots.slots[bucket.slots[0]].window_begin < bucket.run ||
        stretches[bucket.early] != stretches[slots.slots[bucket.window_end].node]) {
      blaming(bucket.early, [&] {
        fail(kWhere, "slot {} is marked early, but its run is not whole buckets of one group",
             bucket.slots[0]);
      });
    }
  }
}

}  // namespace

void verify(const Graph& graph) {
  NodeChecker(graph).run();
  const Uses uses(graph);
  const Slots slots(graph);
  blaming(kNone, [&] { check_outputs(graph, uses); });
  check_markers(graph, slots);
  for (const Slot& slot : slots.slots) {
    blaming(slot.node, [&] { check_start(graph, uses, slots, slot); });
  }
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    if (graph.nodes[id].is(ops::wait)) blaming(id, [&] { check_wait(graph, uses, slots, id); });
  }
}

}  // namespace tarry::ir
