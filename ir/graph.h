// A functional graph, held as a list of nodes in an order in which they could run.
//
//   input %0: f32[2, 3]
//   %1: f32[3, 2] = mul %0{[3, 2] [1, 3]}, $0
//   output %1
//
// Views are not nodes: they sit on the operand that reads through them, so no pass has to see
// through an alias. Scalars ($0), which include the offsets of views, are numbered holes that each
// run fills in. A value keeps its number through all passes.
#pragma once

#include <array>
#include <vector>

#include "ir/op.h"

namespace tarry::ir {

using ValueId = int32_t;
using NodeId = int32_t;  // A position in Graph::nodes.
inline constexpr int32_t kNone = -1;

// Sizes and strides in elements. Strides are never negative, and 0 broadcasts.
struct View {
  DimVector sizes;
  DimVector strides;

  bool operator==(const View&) const = default;
};

struct Operand {
  ValueId value = kNone;  // kNone for a scalar operand.
  int32_t view = kNone;   // Indexes Graph::views; kNone reads the value as it is.
  // The scalar that is this operand, or that holds its view's offset in elements (kNone: zero).
  int32_t scalar = kNone;

  bool is_scalar() const { return value == kNone; }
  bool is_plain() const { return value != kNone && view == kNone; }
  bool operator==(const Operand&) const = default;
};

// The body of a `fused` node. Registers are numbered: first the node's operands, then one for each
// instruction.
struct Fusion {
  struct Instruction {
    const OpDef* op = nullptr;
    ScalarType dtype = kFloat32;  // Of the result.
    std::array<int32_t, 3> arguments = {kNone, kNone, kNone};
  };
  std::vector<Instruction> instructions;
  std::vector<int32_t> results;  // For each result of the node, a different instruction's register.
};

// What this rank proposes for a collective. Slots count the graph's collectives in order.
struct Proposal {
  int32_t want = kNone;  // The slot at which to launch; kNone is the collective's own.
  bool join = false;     // Shares a bucket with the previous collective of its class.
};

struct Node {
  const OpDef* op = nullptr;
  SmallVector<Operand, 3> operands = {};
  SmallVector<ValueId, 2> results = {};
  Attrs attrs = {};
  NodeId origin = kNone;  // Its position as recorded, which leads to its source line.
  Proposal proposal = {};

  bool is(const OpDef& def) const { return op == &def; }
  bool is_collective() const { return op->kind == OpKind::kCollective; }
  bool needs_kernel() const {
    return op->kind == OpKind::kPointwise || op->kind == OpKind::kKernel;
  }
};

struct Input {
  ValueId value = kNone;
  bool donated = false;  // Nothing else holds it, so the plan may overwrite it.
};

// Why a pass chose as it did. Nodes are named by their origins.
struct Reason {
  NodeId node = kNone;
  std::string_view text;       // A string literal.
  NodeId cause = kNone;        // The other node that the text speaks of, if any.
  std::string_view pass = {};  // Filled in by Pass::apply().
};

struct Graph {
  std::vector<Type> values;
  std::vector<View> views;
  std::vector<Fusion> fusions;
  int32_t scalar_count = 0;

  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<ValueId> outputs;  // All different, and none is an input.
  ValueId read = kNone;          // The output on which the host is about to block.

  std::vector<Reason> reasons;

  ValueId add_value(Type type) {
    values.push_back(std::move(type));
    return static_cast<ValueId>(values.size() - 1);
  }
  NodeId node_count() const { return static_cast<NodeId>(nodes.size()); }

  // These describe a tensor operand as seen through its view.
  ScalarType dtype(const Operand& operand) const { return values[operand.value].dtype; }
  IntArrayRef sizes(const Operand& operand) const {
    return operand.view == kNone ? values[operand.value].shape : views[operand.view].sizes;
  }
  DimVector strides(const Operand& operand) const {
    return operand.view == kNone ? dense_strides(sizes(operand)) : views[operand.view].strides;
  }

  // Whether it reads all of its value, in order.
  bool is_whole(const Operand& operand) const {
    return operand.view == kNone ||
           (operand.scalar == kNone && numel(sizes(operand)) == values[operand.value].numel() &&
            is_dense(sizes(operand), views[operand.view].strides));
  }
  // Whether two operands read the same elements in every run.
  bool same(const Operand& a, const Operand& b) const {
    const bool both_views = a.view != kNone && b.view != kNone;
    return a.value == b.value && a.scalar == b.scalar &&
           (both_views ? views[a.view] == views[b.view] : a.view == b.view);
  }

  OperandType type_of(const Operand& operand) const {
    if (operand.is_scalar()) return {.is_scalar = true};
    return {.dtype = dtype(operand), .shape = sizes(operand)};
  }
};

// Makes the nodes that `order` lists the graph's only ones, in that order.
void reorder(Graph& graph, const std::vector<NodeId>& order);
// Moves each node to just before the one that `places` gives for it, unless that is itself.
void move_ahead(Graph& graph, const std::vector<NodeId>& places);

// The body of a fused node, or a pointwise node as a body of one instruction.
Fusion fusion_of(const Graph& graph, const Node& node);

}  // namespace tarry::ir
