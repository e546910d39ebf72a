// tarry opt: what some passes do to a graph.
#include <nlohmann/json.hpp>

#include "ir/ops/ops.h"
#include "ir/text.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/listing.h"

namespace tarry::inspect {
namespace {

std::vector<const ir::Pass*> passes_named(const std::vector<std::string>& names) {
  std::vector<const ir::Pass*> passes;
  passes.reserve(ir::passes().size());
  for (const std::string& name : names) passes.push_back(&find_pass(name));
  if (!names.empty()) return passes;
  for (const ir::Pass& pass : ir::passes()) passes.push_back(&pass);
  return passes;
}

// Passes up to the one that places early markers expect none, and a graph is legal without them.
void apply(const ir::Pass& pass, ir::Graph& graph, const ir::CompileOptions& settings,
           const std::string& file) {
  if (&pass <= &find_pass("launch_early")) {
    std::erase_if(graph.nodes, [](const ir::Node& node) { return node.is(ir::ops::early); });
    std::erase_if(graph.reasons,
                  [](const ir::Reason& each) { return each.pass == "launch_early"; });
  }
  try {
    pass.apply(graph, settings);
  } catch (const Error& error) {
    refuse("{}: {} cannot run at that point: {}", file, pass.name, error.what());
  }
}

void run_passes(const Flushed& flushed, const OptOptions& options, Console& console, Json& json) {
  const std::vector<const ir::Pass*> passes = passes_named(options.passes);
  ir::CompileOptions settings = options.planning.over(flushed.compiled.options);
  settings.fuse_reductions |= !options.passes.empty();  // Whoever names that pass wants it to run.
  ir::Graph graph = flushed.compiled.recorded;
  std::string text = ir::to_text(graph);
  Json stages = Json::array();
  if (!console.wants_json) {
    console.gap();
    console.line("// Plan {} as recorded: {}", flushed.flush.plan,
                 counted(graph.node_count(), "node"));
  }
  for (size_t i = 0; i < passes.size(); ++i) {
    const ir::Pass& pass = *passes[i];
    apply(pass, graph, settings, flushed.rank.file);
    const std::string before = std::exchange(text, ir::to_text(graph));
    const bool has_changed = text != before;
    const bool is_shown = i + 1 == passes.size() || (options.prints_each && has_changed);
    if (console.wants_json) {
      stages.push_back(
          {{"pass", pass.name}, {"changed", has_changed}, {"nodes", graph.node_count()}});
      if (is_shown) stages.back()["graph"] = text;
      continue;
    }
    console.line("{}", console.bold(fmt::format(
                           "// After {}: {}", pass.name,
                           has_changed ? counted(graph.node_count(), "node") : "no change")));
    if (is_shown) Listing{flushed, graph}.print(console);
  }
  json.push_back({{"plan", flushed.flush.plan}, {"stages", std::move(stages)}});
}

}  // namespace

void opt(const Input& input, const OptOptions& options, Console& console) {
  const Rank& rank = input.ranks.front();
  const SteadyStep step = rank.step_of(options.plans);
  if (step.parts.empty()) refuse("{}: it has no plan", rank.file);
  Json json = Json::array();
  for (const SteadyStep::Part& part : step.parts) {
    run_passes(Flushed(rank, part.flush), options, console, json);
  }
  if (console.wants_json) console.json({{"plans", std::move(json)}});
}

}  // namespace tarry::inspect
