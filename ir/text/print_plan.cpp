// A plan as text: its blocks, then its steps with their streams.
#include <fmt/core.h>

#include "ir/plan.h"
#include "ir/text.h"

namespace tarry::ir {
namespace {

std::string block_text(const Block& block) {
  constexpr std::string_view kKinds[] = {"input", "pooled", "arena"};
  std::string text = fmt::format("{} {}:", kKinds[static_cast<size_t>(block.kind)], block.bytes);
  for (const Block::Tenant& tenant : block.tenants) {
    text += fmt::format(" %{}@{}", tenant.value, tenant.offset);
  }
  return text;
}

std::string step_text(const Graph& graph, const Step& step) {
  if (step.kind == Step::Kind::kPublish) {
    std::string text = "compute: publish";
    for (const int32_t output : step.publish) text += fmt::format(" %{}", graph.outputs[output]);
    return text;
  }
  const Node& node = graph.nodes[step.node];
  std::string stream = step.kind == Step::Kind::kPendingWait ? "pending" : "compute";
  if (node.is_collective()) stream = fmt::format("comm {}", class_of(graph, node).group);
  return stream + ": " + to_text(graph, node);
}

}  // namespace

std::string to_text(const Plan& plan) {
  std::string text;
  for (const Block& block : plan.blocks) text += block_text(block) + "\n";
  for (const Step& step : plan.steps) text += step_text(plan.graph, step) + "\n";
  return text;
}

}  // namespace tarry::ir
