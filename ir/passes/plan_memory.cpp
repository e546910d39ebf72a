#include "ir/passes/plan_memory.h"

#include <algorithm>
#include <utility>

#include "ir/ops/ops.h"
#include "ir/passes/arena.h"
#include "ir/passes/regions.h"

namespace tarry::ir {
namespace {

// If there is no memory for such a value, that should be its own error and not the whole arena's.
constexpr int64_t kTooLargeForArena = int64_t{1} << 30;

// The waits from here to the end have no work after them to hold back.
NodeId first_pending_wait(const Graph& graph) {
  NodeId id = graph.node_count();
  while (id > 0 && graph.nodes[id - 1].op->kind == OpKind::kMarker) --id;
  return id;
}

// Packs regions into one, sharing bytes between those whose lifetimes do not meet.
Region pack(std::vector<Region> temporaries) {
  std::stable_sort(temporaries.begin(), temporaries.end(),
                   [](const Region& a, const Region& b) { return a.first < b.first; });
  Arena arena;
  std::multimap<NodeId, std::pair<int64_t, int64_t>> alive;  // Offset and bytes, by last node.
  Region packed{.first = temporaries.front().first};
  for (const Region& region : temporaries) {
    for (; !alive.empty() && alive.begin()->first < region.first; alive.erase(alive.begin())) {
      arena.release(alive.begin()->second.first, alive.begin()->second.second);
    }
    const int64_t offset = arena.allocate(padded(region.bytes));
    alive.emplace(region.last, std::pair(offset, padded(region.bytes)));
    packed.last = std::max(packed.last, region.last);
    for (const Block::Tenant& tenant : region.tenants) {
      packed.tenants.push_back({tenant.value, offset + tenant.offset});
    }
  }
  packed.bytes = arena.size();
  return packed;
}

// One step for each node, at the node's own index.
std::vector<Step> steps_of(const Graph& graph) {
  const NodeId first_pending = first_pending_wait(graph);
  std::vector<Step> steps;
  steps.reserve(graph.nodes.size());
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    Step& step = steps.emplace_back(Step{Step::Kind::kKernel, id});
    if (graph.nodes[id].is_collective()) step.kind = Step::Kind::kSlot;
    if (graph.nodes[id].is(ops::early)) step.kind = Step::Kind::kEarly;
    if (graph.nodes[id].is(ops::wait)) {
      step.kind = id < first_pending ? Step::Kind::kWait : Step::Kind::kPendingWait;
    }
  }
  return steps;
}

void add_blocks(Plan& plan, std::vector<Region> regions) {
  const auto add = [&](Block::Kind kind, Region region) {
    const auto index = static_cast<int32_t>(plan.blocks.size());
    plan.steps[region.first].acquire.push_back(index);
    plan.steps[region.last].release.push_back(index);
    plan.blocks.push_back({kind, region.bytes, region.input, std::move(region.tenants)});
  };
  const NodeId first_pending = first_pending_wait(plan.graph);
  std::vector<Region> temporaries;
  for (Region& region : regions) {
    if (region.first == kNone) continue;
    if (region.input != kNone) {
      add(Block::Kind::kInput, std::move(region));
    } else if (region.has_output || region.last >= first_pending ||
               region.bytes >= kTooLargeForArena) {
      add(Block::Kind::kPooled, std::move(region));
    } else {
      temporaries.push_back(std::move(region));
    }
  }
  if (!temporaries.empty()) add(Block::Kind::kArena, pack(std::move(temporaries)));
}

// Outputs are published before any step that may block, so that no read is stuck behind a
// collective it does not need. So is a single number, which is likely a loss about to be read.
// Fences are dropped here: they have done their work.
void add_publish_steps(Plan& plan) {
  const Graph& graph = plan.graph;
  std::vector<int32_t> output_index(graph.values.size(), kNone);
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    output_index[graph.outputs[i]] = static_cast<int32_t>(i);
  }
  std::vector<Step> steps;
  steps.reserve(plan.steps.size() + 1);
  SmallVector<int32_t, 2> computed;
  const auto publish = [&] {
    if (computed.empty()) return;
    steps.push_back({Step::Kind::kPublish, steps.back().node, {}, {}, std::exchange(computed, {})});
  };
  for (Step& step : plan.steps) {
    const Node& node = graph.nodes[step.node];
    if (node.is(ops::fence)) continue;
    const bool is_kernel = step.kind == Step::Kind::kKernel;
    if (!is_kernel) publish();
    steps.push_back(std::move(step));
    bool is_urgent = false;
    for (const ValueId result : node.results) {
      if (!is_kernel || output_index[result] == kNone) continue;
      computed.push_back(output_index[result]);
      is_urgent = is_urgent || result == graph.read || graph.values[result].numel() == 1;
    }
    if (is_urgent) publish();
  }
  publish();
  plan.steps = std::move(steps);
}

}  // namespace

Plan plan_memory(Graph graph) {
  Slots slots(graph);
  std::vector<Region> regions = find_regions(graph, Uses(graph), slots);
  std::vector<Step> steps = steps_of(graph);
  Plan plan{std::move(graph), std::move(slots), {}, std::move(steps)};
  add_blocks(plan, std::move(regions));
  add_publish_steps(plan);
  return plan;
}

}  // namespace tarry::ir
