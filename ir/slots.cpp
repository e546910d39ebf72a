#include "ir/slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "ir/illegal_graph.h"
#include "ir/ops/ops.h"

namespace tarry::ir {
namespace {

template <typename... Args>
[[noreturn]] void refuse(NodeId node, fmt::format_string<Args...> format, Args&&... arguments) {
  throw IllegalGraph("[verify] " + fmt::format(format, std::forward<Args>(arguments)...), node);
}

}  // namespace

CollectiveClass class_of(const Graph& graph, const Node& start) {
  const auto attrs = CollectiveAttrs::unpack(start.attrs);
  return {start.op, attrs.group, graph.values[start.results.back()].dtype, attrs.reduction,
          attrs.root};
}

bool can_share_launch(const OpDef& op) {
  return op.has(kInPlace) || &op == &ops::all_gather || &op == &ops::reduce_scatter;
}

Slots::Slots(const Graph& graph)
    : slot_of(graph.nodes.size(), kNone), bucket_by_node(graph.nodes.size(), kNone) {
  std::map<CollectiveClass, int32_t> latest_bucket;
  std::vector<int32_t> bucket_of_value(graph.values.size(), kNone);
  std::vector<std::pair<NodeId, int32_t>> markers;  // Each with the slot that follows it.
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.is(ops::fence)) latest_bucket.clear();
    if (node.is(ops::early)) markers.emplace_back(id, slots.size());
    if (node.is(ops::wait) && bucket_of_value[node.operands[0].value] != kNone) {
      bucket_by_node[id] = bucket_of_value[node.operands[0].value];
      buckets[bucket_by_node[id]].wait = id;
    }
    if (!node.is_collective()) continue;

    const auto slot = static_cast<int32_t>(slots.size());
    const auto [latest, is_first] = latest_bucket.try_emplace(class_of(graph, node));
    if (!node.proposal.join) {
      latest->second = static_cast<int32_t>(buckets.size());
      buckets.emplace_back();
    } else if (is_first || !can_share_launch(*node.op)) {
      refuse(id, "slot {} has no bucket of its class to join, or a fence lies between", slot);
    }
    const int32_t want = node.proposal.want == kNone ? slot : node.proposal.want;
    slots.push_back({id, latest->second, want, std::min(slot, want), std::max(slot, want)});
    slot_of[id] = slot;
    bucket_by_node[id] = bucket_of_value[node.results[0]] = latest->second;
    Bucket& bucket = buckets[latest->second];
    bucket.slots.push_back(slot);
    bucket.is_flat = node.proposal.join && node.op->has(kInPlace);
    bucket.window_end = std::max(bucket.window_end, slots.back().window_end);
  }
  for (const Slot& slot : slots) {
    if (slot.want < 0 || static_cast<size_t>(slot.want) >= slots.size()) {
      refuse(slot.node, "slot {} is wanted, but there are only {}", slot.want, slots.size());
    }
  }
  for (const auto& [id, run] : markers) add_marker(id, graph.nodes[id].attrs[0], run);
}

void Slots::add_marker(NodeId id, int64_t slot, int32_t run) {
  if (slot < run || static_cast<size_t>(slot) >= slots.size()) {
    refuse(id, "slot {} is marked early, but no such slot follows the marker", slot);
  }
  Bucket& bucket = buckets[bucket_by_node[id] = slots[slot].bucket];
  if (bucket.early != kNone) refuse(id, "the bucket of slot {} is marked early twice", slot);
  bucket.early = id;
  bucket.run = run;
}

}  // namespace tarry::ir
