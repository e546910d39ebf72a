#include "ir/compile.h"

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

struct Pass {
  std::string_view name;
  bool is_optimization;
  void (*run)(Graph&, const CompileOptions&);
};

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

void verify_after(std::string_view stage, const Graph& graph) {
  try {
    verify(graph);
  } catch (const Error& error) {
    fail("compile", "the graph is not legal after {}: {}", stage, error.what());
  }
}

}  // namespace

Plan compile(Graph graph, const CompileOptions& options) {
  if (options.verify) verify_after("recording", graph);
  for (const Pass& pass : kPasses) {
    if (pass.is_optimization && !options.optimize) continue;
    pass.run(graph, options);
    if (options.verify) verify_after(pass.name, graph);
  }
  return plan_memory(std::move(graph));
}

}  // namespace tarry::ir
