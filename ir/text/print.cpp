// The printing half of text.h.
#include <fmt/core.h>

#include <map>

#include "ir/fused_reduce.h"
#include "ir/text.h"

namespace tarry::ir {
namespace {

// " a, b, c", or nothing for no items.
template <typename Items, typename Format>
std::string listed(const Items& items, Format format) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? " " : ", ") + format(item);
  return text;
}

std::string value_name(ValueId value) { return fmt::format("%{}", value); }
std::string register_name(int32_t reg) { return fmt::format("r{}", reg); }

std::string definition(const Graph& graph, ValueId value) {
  return fmt::format("%{}: {}", value, to_string(graph.values[value]));
}

std::string operand_text(const Graph& graph, const Operand& operand) {
  if (operand.is_scalar()) return fmt::format("${}", operand.scalar);
  if (operand.view == kNone) return value_name(operand.value);
  const View& view = graph.views[operand.view];
  return fmt::format("%{}{{{} {}{}}}", operand.value, to_string(view.sizes),
                     to_string(view.strides),
                     operand.scalar == kNone ? "" : fmt::format(" + ${}", operand.scalar));
}

std::string attrs_text(const Node& node) {
  std::string text;
  for (size_t i = has_body(*node.op) ? 1 : 0; i < node.op->attrs.size(); ++i) {
    const AttrDef& def = node.op->attrs[i];
    const IntArrayRef rest = IntArrayRef(node.attrs).slice(i);
    if (def.is_list ? rest.empty() : rest[0] == def.fallback) continue;
    text += fmt::format(" {}=", def.name);
    if (def.is_list) {
      text += to_string(rest);
    } else {
      text += def.labels.empty() ? std::to_string(rest[0]) : std::string(def.labels[rest[0]]);
    }
  }
  if (node.proposal.want != kNone) text += fmt::format(" want={}", node.proposal.want);
  if (node.proposal.join) text += " join";
  return text;
}

std::string body_text(const Graph& graph, const Node& node) {
  const Fusion& body = graph.fusions[node.attrs[0]];
  std::string text = " {\n";
  size_t reg = node.operands.size();
  for (const Fusion::Instruction& instruction : body.instructions) {
    const auto arguments =
        ArrayRef(instruction.arguments).slice(0, instruction.op->pointwise.arity);
    text += fmt::format("  r{}: {} = {}{}\n", reg++, name_of(instruction.dtype),
                        instruction.op->name, listed(arguments, register_name));
  }
  return text + fmt::format("  yield{}\n}}", listed(body.results, register_name));
}

// The comment lines that go above each node, by origin.
std::map<NodeId, std::string> reason_comments(const Graph& graph) {
  std::map<NodeId, ValueId> names;
  for (const Node& node : graph.nodes) {
    if (!node.results.empty()) names[node.origin] = node.results.back();
  }
  std::map<NodeId, std::string> comments;
  for (const Reason& reason : graph.reasons) {
    const auto cause = names.find(reason.cause);
    comments[reason.node] += fmt::format(
        "// {}{}\n", reason.text, cause == names.end() ? "" : ": " + value_name(cause->second));
  }
  return comments;
}

}  // namespace

std::string to_text(const Block& block) {
  constexpr std::string_view kKinds[] = {"input", "pooled", "arena"};
  std::string text = fmt::format("{} {}:", kKinds[static_cast<size_t>(block.kind)], block.bytes);
  for (const Block::Tenant& tenant : block.tenants) {
    text += fmt::format(" %{}@{}", tenant.value, tenant.offset);
  }
  return text;
}

std::string to_text(const Plan& plan, const Step& step) {
  const Graph& graph = plan.graph;
  if (step.kind == Step::Kind::kPublish) {
    std::string text = "compute: publish";
    for (const int32_t output : step.publish) text += fmt::format(" %{}", graph.outputs[output]);
    return text;
  }
  const Node& node = graph.nodes[step.node];
  std::string stream = step.kind == Step::Kind::kPendingWait ? "pending" : "compute";
  if (step.kind == Step::Kind::kSlot || step.kind == Step::Kind::kEarly) {
    const Slot& slot = plan.slots.slots[plan.slots.bucket_of(step.node).slots[0]];
    stream = fmt::format("comm {}", class_of(graph, graph.nodes[slot.node]).group);
  }
  return stream + ": " + to_text(graph, node);
}

std::string to_text(const Graph& graph, const Input& input) {
  return "input " + definition(graph, input.value) + (input.donated ? " donated" : "");
}

std::string outputs_to_text(const Graph& graph) {
  std::string text;
  if (!graph.outputs.empty()) text += "output" + listed(graph.outputs, value_name) + "\n";
  if (graph.read != kNone) text += "read " + value_name(graph.read) + "\n";
  return text;
}

std::string to_text(const Graph& graph, const Node& node) {
  std::string text = listed(node.results, [&](ValueId value) { return definition(graph, value); });
  if (!text.empty()) text = text.substr(1) + " = ";
  text += node.op->name;
  text +=
      listed(node.operands, [&](const Operand& operand) { return operand_text(graph, operand); });
  return text + attrs_text(node) + (has_body(*node.op) ? body_text(graph, node) : "");
}

std::string to_text(const Graph& graph, const PrintOptions& options) {
  std::map<NodeId, std::string> comments;
  if (options.reasons) comments = reason_comments(graph);
  std::string text;
  for (const Input& input : graph.inputs) text += to_text(graph, input) + "\n";
  for (const Node& node : graph.nodes) {
    if (const auto comment = comments.extract(node.origin)) text += comment.mapped();
    text += to_text(graph, node) + "\n";
  }
  return text + outputs_to_text(graph);
}

std::string to_text(const Plan& plan, const PrintOptions& options) {
  std::map<NodeId, std::string> comments;
  if (options.reasons) comments = reason_comments(plan.graph);
  std::string text;
  for (const Block& block : plan.blocks) text += to_text(block) + "\n";
  for (const Step& step : plan.steps) {
    if (const auto comment = comments.extract(plan.graph.nodes[step.node].origin)) {
      text += comment.mapped();
    }
    text += to_text(plan, step) + "\n";
  }
  return text;
}

}  // namespace tarry::ir
