#include "ir/compile.h"

#include <algorithm>

#include "ir/fail.h"
#include "ir/passes/bucket_collectives.h"
#include "ir/passes/fuse_kernels.h"
#include "ir/passes/fuse_reductions.h"
#include "ir/passes/insert_copies.h"
#include "ir/passes/launch_early.h"
#include "ir/passes/plan_memory.h"
#include "ir/passes/prefetch_gathers.h"
#include "ir/passes/schedule.h"
#include "ir/passes/simplify.h"
#include "ir/passes/sink_generators.h"
#include "ir/passes/unpin_buckets.h"
#include "ir/verify.h"

namespace tarry::ir {
namespace {

// Four passes keep values alive for longer, so they share the allowance for overlap.
constexpr Pass kPasses[] = {
    {"simplify", true, [](Graph& graph, const CompileOptions&) { simplify(graph); }},
    {"fuse_kernels", true, [](Graph& graph, const CompileOptions&) { fuse_kernels(graph); }},
    {"fuse_reductions", true,
     [](Graph& graph, const CompileOptions& options) {
       if (options.fuse_reductions) fuse_reductions(graph);
     }},
    {"sink_generators", true, [](Graph& graph, const CompileOptions&) { sink_generators(graph); }},
    {"bucket_collectives", true,
     [](Graph& graph, const CompileOptions& options) {
       bucket_collectives(graph, {options.bucket_bytes(), options.overlap_bytes / 4});
     }},
    {"unpin_buckets", true, [](Graph& graph, const CompileOptions&) { unpin_buckets(graph); }},
    {"prefetch_gathers", true,
     [](Graph& graph, const CompileOptions& options) {
       prefetch_gathers(graph, {options.overlap_bytes / 8 * 3});
     }},
    {"launch_early", true,
     [](Graph& graph, const CompileOptions& options) {
       launch_early(graph, {options.bucket_bytes() / 8, options.overlap_bytes / 8});
     }},
    {"schedule", true,
     [](Graph& graph, const CompileOptions& options) {
       schedule(graph, {options.overlap_bytes / 4});
     }},
    {"insert_copies", false, [](Graph& graph, const CompileOptions&) { insert_copies(graph); }},
};

template <typename GraphOrPlan>
void verify_after(std::string_view stage, const GraphOrPlan& result) {
  try {
    verify(result);
  } catch (const Error& error) {
    fail("compile", "the graph is not legal after {}: {}", stage, error.what());
  }
}

}  // namespace

bool Pass::is_enabled(const CompileOptions& options) const {
  return !is_optimization || (options.optimize && std::ranges::count(options.skipped, name) == 0);
}

void Pass::apply(Graph& graph, const CompileOptions& options) const {
  const size_t earlier = graph.reasons.size();
  run(graph, options);
  for (size_t i = earlier; i < graph.reasons.size(); ++i) graph.reasons[i].pass = name;
  if (options.verify) verify_after(name, graph);
}

ArrayRef<Pass> passes() { return kPasses; }

bool is_optimization(std::string_view pass) {
  const Pass* found = std::ranges::find(kPasses, pass, &Pass::name);
  return found != std::end(kPasses) && found->is_optimization;
}

Plan compile(Graph graph, const CompileOptions& options) {
  if (options.verify) verify_after("recording", graph);
  for (const Pass& pass : kPasses) {
    if (pass.is_enabled(options)) pass.apply(graph, options);
  }
  Plan plan = plan_memory(std::move(graph));
  if (options.verify) verify_after("plan_memory", plan);
  return plan;
}

}  // namespace tarry::ir
