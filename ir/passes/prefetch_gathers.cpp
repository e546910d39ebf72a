#include "ir/passes/prefetch_gathers.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "ir/ops/ops.h"
#include "ir/slots.h"
#include "ir/uses.h"

namespace tarry::ir {
namespace {

class Prefetcher {
 public:
  Prefetcher(Graph& graph, const PrefetchOptions& options)
      : graph_(graph), options_(options), uses_(graph), slots_(graph), place_(graph.nodes.size()) {
    std::iota(place_.begin(), place_.end(), 0);
  }

  void run() {
    std::map<int, int32_t> previous_gather;  // By group: the last slot of a bucket.
    for (int32_t slot = 0; static_cast<size_t>(slot) < slots_.slots.size(); ++slot) {
      const Node& node = graph_.nodes[slots_.slots[slot].node];
      const Bucket& bucket = slots_.buckets[slots_.slots[slot].bucket];
      if (!node.is(ops::all_gather) || slot != bucket.slots.back()) continue;
      const auto [previous, is_first] = previous_gather.try_emplace(class_of(graph_, node).group);
      const std::string_view refusal = is_first ? "not prefetched: it is its group's first gather"
                                                : launch_at(bucket, previous->second);
      graph_.reasons.push_back(
          {node.origin, refusal.empty() ? "prefetched with the previous gather" : refusal});
      if (!refusal.empty() && bucket.slots.size() > 1) launch_at(bucket, bucket.slots.front());
      previous->second = slot;
    }
    move_ahead(graph_, place_);
  }

 private:
  struct Prefetch {
    int32_t until_slot;
    int64_t bytes;
  };

  // Returns why not, or nothing.
  std::string_view launch_at(const Bucket& bucket, int32_t target) {
    const NodeId point = slots_.slots[target].node;
    std::vector<NodeId> moves;
    int64_t bytes = 0;
    for (const int32_t slot : bucket.slots) {
      const Node& start = graph_.nodes[slots_.slots[slot].node];
      bytes += result_bytes(start);
      const ValueId shard = start.operands[0].value;
      if (is_ready(shard, point)) continue;
      if (!can_move(uses_.producer(shard), point)) return "not prefetched: its input comes later";
      moves.push_back(uses_.producer(shard));
      bytes += result_bytes(graph_.nodes[moves.back()]);
    }
    if (bytes + early_bytes_after(target) > options_.max_early_bytes) {
      return "not prefetched: it would take too much memory";
    }
    prefetches_.push_back({bucket.slots.back(), bytes});
    for (const NodeId node : moves) place_[node] = point;
    for (const int32_t slot : bucket.slots) {
      graph_.nodes[slots_.slots[slot].node].proposal.want = target;
    }
    return {};
  }

  bool is_ready(ValueId value, NodeId point) const {
    const NodeId producer = uses_.producer(value);
    return producer == kNone || place_[producer] < point;
  }

  // A shard is often cast or sliced on its way to the gather. That one cheap node may come along.
  bool can_move(NodeId id, NodeId point) const {
    const Node& node = graph_.nodes[id];
    bool movable = node.op->kind == OpKind::kPointwise || node.is(ops::fused);
    for_each_value_read(node, [&](ValueId value) { movable = movable && is_ready(value, point); });
    return movable;
  }

  int64_t result_bytes(const Node& node) const {
    int64_t bytes = 0;
    for (const ValueId result : node.results) bytes += graph_.values[result].bytes();
    return bytes;
  }

  int64_t early_bytes_after(int32_t slot) const {
    int64_t bytes = 0;
    for (auto it = prefetches_.rbegin(); it != prefetches_.rend() && it->until_slot > slot; ++it) {
      bytes += it->bytes;
    }
    return bytes;
  }

  Graph& graph_;
  const PrefetchOptions& options_;
  const Uses uses_;
  const Slots slots_;
  std::vector<NodeId> place_;  // By node: itself, or the node that it has been moved ahead of.
  std::vector<Prefetch> prefetches_;
};

}  // namespace

void prefetch_gathers(Graph& graph, const PrefetchOptions& options) {
  const auto is_gather = [](const Node& node) { return node.is(ops::all_gather); };
  if (std::any_of(graph.nodes.begin(), graph.nodes.end(), is_gather))
    Prefetcher(graph, options).run();
}

}  // namespace tarry::ir
