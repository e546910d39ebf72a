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

class PlanDrawing {
 public:
  // `prefix` keeps its nodes apart from those of other plans.
  PlanDrawing(const Flushed& flushed, bool as_planned, std::string prefix, Console& console)
      : flushed_(flushed),
        graph_(as_planned ? flushed.plan.graph : flushed.compiled.recorded),
        prefix_(std::move(prefix)),
        console_(console) {}

  void print() const {
    console_.line("subgraph cluster_{} {{", prefix_);
    console_.line("  label=\"plan {}\";", flushed_.flush.plan);
    for (ir::NodeId id = 0; id < graph_.node_count(); ++id) {
      const ir::Node& node = graph_.nodes[id];
      console_.line("  {}{} [label={}, fillcolor=\"{}\"];", prefix_, id,
                    quoted({signature_of(graph_, node), call_text(flushed_.call_of(node))}),
                    colour_of(node));
    }
    print_edges();
    if (&graph_ == &flushed_.plan.graph) print_buckets(flushed_.plan);
    console_.line("}}");
  }

 private:
  void print_edges() const {
    const ir::Uses uses(graph_);
    for (ir::NodeId id = 0; id < graph_.node_count(); ++id) {
      std::set<ir::NodeId> producers;
      ir::for_each_value_read(graph_.nodes[id], [&](ir::ValueId value) {
        if (uses.producer(value) != ir::kNone) producers.insert(uses.producer(value));
      });
      for (const ir::NodeId from : producers)
        console_.line("  {0}{1} -> {0}{2};", prefix_, from, id);
    }
  }

  void print_buckets(const ir::Plan& plan) const {
    for (const ir::Bucket& bucket : plan.slots.buckets) {
      if (bucket.slots.size() == 1) continue;
      console_.line("  subgraph cluster_{}{} {{", prefix_, bucket.slots[0]);
      console_.line("    label={};", quoted({bucket_text(plan, bucket.slots)}));
      for (const int32_t slot : bucket.slots)
        console_.line("    {}{};", prefix_, plan.slots.slots[slot].node);
      console_.line("  }}");
    }
  }

  const Flushed& flushed_;
  const ir::Graph& graph_;
  const std::string prefix_;
  Console& console_;
};

}  // namespace

void view_as_dot(const Input& input, const Plans& plans, bool as_planned, Console& console) {
  const Rank& rank = input.ranks.front();
  const SteadyStep step = rank.step_of(plans);
  if (step.parts.empty()) refuse("{}: it has no plan", rank.file);
  console.line("digraph step {{");
  console.line("node [shape=box, style=filled, fontname=monospace, fontsize=10];");
  for (size_t part = 0; part < step.parts.size(); ++part) {
    const Flushed flushed(rank, step.parts[part].flush);
    PlanDrawing(flushed, as_planned, fmt::format("p{}n", part), console).print();
  }
  console.line("}}");
}

}  // namespace tarry::inspect
