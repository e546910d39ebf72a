// tarry view --format dot: the flow of values, for Graphviz.
#include "tools/inspect/answers.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/difference.h"

namespace tarry::inspect {
namespace {

// Graphviz gives meanings to backslashes and to entities, even within quotes.
std::string quoted(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (&line != &lines.front()) text += "\\n";
    for (const char letter : line) {
      if (letter == '"' || letter == '\\') text += '\\';
      letter == '&' ? text += "&amp;" : text += letter;
    }
  }
  return '"' + text + '"';
}

std::string_view colour_of(const ir::Node& node) {
  if (node.is_collective()) return "#bcd9f7";
  return node.op->kind == ir::OpKind::kMarker ? "#f8c9c4" : "#eceff3";
}

void print_edges(const ir::Graph& graph, Console& console) {
  const ir::Uses uses(graph);
  for (ir::NodeId id = 0; id < graph.node_count(); ++id) {
    std::set<ir::NodeId> producers;
    ir::for_each_value_read(graph.nodes[id], [&](ir::ValueId value) {
      if (uses.producer(value) != ir::kNone) producers.insert(uses.producer(value));
    });
    for (const ir::NodeId producer : producers) console.line("  n{} -> n{};", producer, id);
  }
}

void print_buckets(const ir::Plan& plan, Console& console) {
  for (const ir::Bucket& bucket : plan.slots.buckets) {
    if (bucket.slots.size() == 1) continue;
    console.line("  subgraph cluster_{} {{", bucket.slots[0]);
    console.line("    label={};", quoted({bucket_text(plan, bucket.slots)}));
    for (const int32_t slot : bucket.slots) console.line("    n{};", plan.slots.slots[slot].node);
    console.line("  }}");
  }
}

}  // namespace

void view_as_dot(const Input& input, const Plans& plans, bool as_planned, Console& console) {
  const Rank& rank = input.ranks.front();
  const SteadyStep step = rank.step_of(plans);
  if (step.parts.empty()) refuse("{}: it has no plan", rank.file);
  for (const SteadyStep::Part& part : step.parts) {
    const Flushed flushed(rank, part.flush);
    const ir::Graph& graph = as_planned ? flushed.plan.graph : flushed.compiled.recorded;
    console.line("digraph plan_{} {{", flushed.flush.plan);
    console.line("  node [shape=box, style=filled, fontname=monospace, fontsize=10];");
    for (ir::NodeId id = 0; id < graph.node_count(); ++id) {
      const ir::Node& node = graph.nodes[id];
      console.line("  n{} [label={}, fillcolor=\"{}\"];", id,
                   quoted({signature_of(graph, node), call_text(flushed.call_of(node))}),
                   colour_of(node));
    }
    print_edges(graph, console);
    if (as_planned) print_buckets(flushed.plan, console);
    console.line("}}");
  }
}

}  // namespace tarry::inspect
