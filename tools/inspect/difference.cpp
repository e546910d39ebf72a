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
  if (node.is(ir::ops::fused_reduce)) {
    return fmt::format(" op={} dims={}", ir::reducer_in(node.attrs).name,
                       ir::to_string(ir::reduced_dims_in(node.attrs)));
  }
  if (node.is(ir::ops::fused) || node.is(ir::ops::early)) return "";
  const ir::Node bare{.op = node.op, .attrs = node.attrs, .proposal = {.join = node.proposal.join}};
  return ir::to_text(graph, bare).substr(node.op->name.size());
}

std::string contrast(std::string_view what, std::string_view is, std::string_view was) {
  return is == was ? "" : fmt::format("{} is {}, not {}", what, is, was);
}

bool are_alike(const ir::Fusion& a, const ir::Fusion& b) {
  const auto fields = [](const ir::Fusion::Instruction& each) {
    return std::tie(each.op, each.dtype, each.arguments);
  };
  return a.results == b.results &&
         std::ranges::equal(a.instructions, b.instructions, {}, fields, fields);
}

// By value: where it first appears, which unlike its number is the same in graphs that are alike.
std::vector<int64_t> places_of(const ir::Graph& graph) {
  std::vector<int64_t> places(graph.values.size(), kNone);
  int64_t next = 0;
  const auto meet = [&](ir::ValueId value) {
    if (places[value] == kNone) places[value] = next++;
  };
  for (const ir::Node& node : graph.nodes) {
    ir::for_each_value_read(node, meet);
    std::ranges::for_each(node.results, meet);
  }
  return places;
}

struct Numbered {
  const ir::Graph& graph;
  std::vector<int64_t> places = places_of(graph);

  int64_t place_of(ir::ValueId value) const { return value == kNone ? kNone : places[value]; }
};

// Empty if they are alike.
std::string compare(const Numbered& first, const Numbered& second, ir::NodeId id) {
  const ir::Graph& before = first.graph;
  const ir::Graph& after = second.graph;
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
    if (text.empty() &&
        first.place_of(old.operands[i].value) != second.place_of(node.operands[i].value)) {
      text = fmt::format("operand {} is another tensor", i);
    }
  }
  if (!text.empty()) return text;
  if (ir::has_body(*node.op) &&
      !are_alike(before.fusions[old.attrs[0]], after.fusions[node.attrs[0]])) {
    return "its body is another";
  }
  return contrast("the result", results_text(after, node), results_text(before, old));
}

// For graphs whose nodes are alike.
std::optional<Difference> compare_handles(const Numbered& first, const Numbered& second) {
  const ir::Graph& after = second.graph;
  const ir::Uses old(first.graph);
  const ir::Uses uses(after);
  std::set<int64_t> was_kept;
  for (ir::ValueId value = 0; value < std::ssize(first.places); ++value) {
    if (old.is_kept(value)) was_kept.insert(first.places[value]);
  }
  for (ir::ValueId value = 0; value < std::ssize(second.places); ++value) {
    const int64_t place = second.places[value];
    if (place == kNone || was_kept.contains(place) == uses.is_kept(value)) continue;
    const std::string_view state = uses.is_kept(value) ? "still held" : "no longer held";
    if (uses.producer(value) != kNone) {
      return Difference{uses.producer(value), fmt::format("its result is {} at the flush", state)};
    }
    return Difference{
        uses.readers(value).front(),
        fmt::format("its input {} is {} at the flush", ir::to_string(after.values[value]), state)};
  }
  if (first.place_of(first.graph.read) == second.place_of(after.read)) return std::nullopt;
  if (after.read == kNone) return Difference{kNone, "no result is being read"};
  return Difference{uses.producer(after.read), "its result is the one being read"};
}

}  // namespace

std::optional<Difference> first_difference(const ir::Graph& before, const ir::Graph& after) {
  const Numbered first{before};
  const Numbered second{after};
  const ir::NodeId common = std::min(before.node_count(), after.node_count());
  for (ir::NodeId id = 0; id < common; ++id) {
    if (std::string text = compare(first, second, id); !text.empty()) return Difference{id, text};
  }
  if (after.node_count() > common) {
    return Difference{common, "it goes on for " + counted(after.node_count() - common, "more op")};
  }
  if (before.node_count() > common) {
    return Difference{common - 1,
                      "it ends " + counted(before.node_count() - common, "op") + " sooner"};
  }
  return compare_handles(first, second);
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
