#include "tools/inspect/difference.h"

#include "ir/fused_reduce.h"
#include "ir/payload.h"
#include "ir/text.h"
#include "ir/uses.h"
#include "tools/inspect/console.h"

namespace tarry::inspect {
namespace {

using ir::kNone;

std::string operand_text(const ir::Graph& graph, const ir::Operand& operand) {
  if (operand.is_scalar()) return "a scalar";
  std::string type = ir::to_string(ir::operand_type(graph, operand));
  if (operand.view == kNone) return type;
  if (graph.values[operand.value].numel() == 1) return type + " from one element";
  return fmt::format("{} with strides {} in {}", type, ir::to_string(graph.strides(operand)),
                     ir::to_string(graph.values[operand.value].shape));
}

std::string results_text(const ir::Graph& graph, const ir::Node& node) {
  std::string text;
  for (const ir::ValueId result : node.results) {
    text += (text.empty() ? "" : ", ") + ir::to_string(graph.values[result]);
  }
  return text;
}

// " dims=[0]". Slots are left out, since they shift as the numbers of values do.
std::string attrs_text(const ir::Graph& graph, const ir::Node& node) {
  if (ir::has_body(*node.op) || node.is(ir::ops::early)) return "";
  const ir::Node bare{.op = node.op, .attrs = node.attrs, .proposal = {.join = node.proposal.join}};
  return ir::to_text(graph, bare).substr(node.op->name.size());
}

std::string contrast(std::string_view what, std::string_view is, std::string_view was) {
  return is == was ? "" : fmt::format("{} is {}, not {}", what, is, was);
}

// Empty if they are alike.
std::string compare(const ir::Graph& before, const ir::Graph& after, ir::NodeId id) {
  const ir::Node& old = before.nodes[id];
  const ir::Node& node = after.nodes[id];
  const auto op_text = [](const ir::Graph& graph, const ir::Node& each) {
    return fmt::format("'{}{}'", each.op->name, attrs_text(graph, each));
  };
  std::string text = contrast("the op", op_text(after, node), op_text(before, old));
  if (text.empty() && old.operands.size() != node.operands.size()) {
    text = fmt::format("it has {}, not {}", counted(std::ssize(node.operands), "operand"),
                       old.operands.size());
  }
  for (size_t i = 0; text.empty() && i < node.operands.size(); ++i) {
    text = contrast(fmt::format("operand {}", i), operand_text(after, node.operands[i]),
                    operand_text(before, old.operands[i]));
    if (text.empty() && old.operands[i].value != node.operands[i].value) {
      text = fmt::format("operand {} is another tensor", i);
    }
  }
  if (!text.empty()) return text;
  return contrast("the result", results_text(after, node), results_text(before, old));
}

std::optional<Difference> compare_handles(const ir::Graph& before, const ir::Graph& after) {
  const ir::Uses old(before);
  const ir::Uses uses(after);
  const auto common = static_cast<ir::ValueId>(std::min(before.values.size(), after.values.size()));
  for (ir::ValueId value = 0; value < common; ++value) {
    if (old.is_kept(value) == uses.is_kept(value)) continue;
    const std::string_view state = uses.is_kept(value) ? "still held" : "no longer held";
    if (uses.producer(value) != kNone) {
      return Difference{uses.producer(value), fmt::format("its result is {} at the flush", state)};
    }
    return Difference{
        uses.readers(value).empty() ? kNone : uses.readers(value).front(),
        fmt::format("its input {} is {} at the flush", ir::to_string(after.values[value]), state)};
  }
  if (before.read == after.read) return std::nullopt;
  if (after.read == kNone) return Difference{kNone, "no result is being read"};
  return Difference{uses.producer(after.read), "its result is the one being read"};
}

}  // namespace

std::optional<Difference> first_difference(const ir::Graph& before, const ir::Graph& after) {
  const ir::NodeId common = std::min(before.node_count(), after.node_count());
  for (ir::NodeId id = 0; id < common; ++id) {
    if (std::string text = compare(before, after, id); !text.empty()) return Difference{id, text};
  }
  if (after.node_count() > common) {
    return Difference{common, "it goes on for " + counted(after.node_count() - common, "more op")};
  }
  if (before.node_count() > common) {
    return Difference{common - 1,
                      "it ends " + counted(before.node_count() - common, "op") + " sooner"};
  }
  return compare_handles(before, after);
}

std::string signature_of(const ir::Graph& graph, const ir::Node& node) {
  std::string text(node.op->name);
  if (ir::has_body(*node.op)) {
    for (const auto& instruction : graph.fusions[node.attrs[0]].instructions) {
      (text += ' ') += instruction.op->name;
    }
  }
  if (node.is(ir::ops::wait)) return fmt::format("wait({})", results_text(graph, node));
  text += '(';
  for (const ir::Operand& operand : node.operands) {
    if (!text.ends_with('(')) text += ", ";
    text += operand.is_scalar() ? "$" : ir::to_string(ir::operand_type(graph, operand));
  }
  text += ')' + attrs_text(graph, node);
  return node.results.empty() ? text : text + " -> " + results_text(graph, node);
}

}  // namespace tarry::inspect
