// tarry show: what was recorded, and what will run.
#include <nlohmann/json.hpp>

#include <numeric>

#include "tools/inspect/commands.h"
#include "tools/inspect/listing.h"

namespace tarry::inspect {
namespace {

// A dump has only the first stage and the last. The passes give the same graphs again.
ir::Graph graph_after(const ir::Pass& last, const ir::dump::Compiled& compiled) {
  const ir::CompileOptions options = PlanningOptions().over(compiled.options);
  ir::Graph graph = compiled.recorded;
  for (const ir::Pass& pass : ir::passes()) {
    if (pass.is_enabled(options)) pass.apply(graph, options);
    if (&pass == &last) break;
  }
  return graph;
}

void show_plan(const Flushed& flushed, const ShowOptions& options, Console& console, Json& json) {
  const bool is_planned = options.stage == "planned";
  const bool is_stored = is_planned || options.stage == "recorded";
  const ir::Graph between =
      is_stored ? ir::Graph() : graph_after(find_pass(options.stage), flushed.compiled);
  const ir::Graph& stored = is_planned ? flushed.plan.graph : flushed.compiled.recorded;
  const Listing listing{flushed, is_stored ? stored : between, is_planned ? &flushed.plan : nullptr,
                        options.collectives_only, options.with_memory};
  const int64_t runs = flushed.rank.plan_runs[flushed.flush.plan];
  if (console.wants_json) {
    return json.push_back({{"rank", flushed.rank.number()},
                           {"plan", flushed.flush.plan},
                           {"stage", options.stage},
                           {"device", flushed.compiled.device},
                           {"runs", runs},
                           {"nodes", listing.json()}});
  }
  console.gap();
  console.line(
      "{}", console.bold(fmt::format("// Rank {}, plan {}, {} {}: {} on {}", flushed.rank.number(),
                                     flushed.flush.plan, is_stored ? "as" : "after", options.stage,
                                     counted(runs, "run"), flushed.compiled.device)));
  console.line("// Flushed for {} by {}", flushed.flush.cause, call_text(flushed.flusher()));
  listing.print(console);
}

}  // namespace

void show(const Input& input, const ShowOptions& options, Console& console) {
  if (options.stage != "planned" && options.stage != "recorded") find_pass(options.stage);
  Json json = Json::array();
  for (const Rank& rank : input.ranks) {
    Plans all(rank.dump.plans.size());
    std::iota(all.begin(), all.end(), 0);
    for (const int plan : options.plans.empty() ? all : options.plans) {
      const Flushed flushed(rank, rank.usual_flush(plan));
      const bool is_idle = options.collectives_only && flushed.plan.slots.slots.empty();
      if (!is_idle || !options.plans.empty()) show_plan(flushed, options, console, json);
    }
  }
  if (console.wants_json) return console.json({{"plans", std::move(json)}});
  if (console.text.empty()) {
    console.line("// No plan{}.", options.collectives_only ? " has a collective" : "");
  }
}

}  // namespace tarry::inspect
