#include "ir/passes/bucket_collectives.h"

#include <algorithm>
#include <deque>
#include <map>

#include "ir/ops/ops.h"
#include "ir/payload.h"
#include "ir/slots.h"
#include "ir/uses.h"

namespace tarry::ir {
namespace {

struct OpenBucket {
  CollectiveClass key;
  std::vector<NodeId> starts = {};
  std::vector<NodeId> parked = {};
  int32_t last_slot = kNone;
  int64_t bytes = 0;
};

class Bucketer {
 public:
  Bucketer(Graph& graph, const BucketOptions& options)
      : graph_(graph),
        options_(options),
        uses_(graph),
        completed_(graph.values.size(), kNone),
        blocked_by_(graph.values.size(), kNone),
        holders_(graph.values.size(), 0) {}

  void run() {
    const NodeId count = graph_.node_count();
    for (const Node& node : graph_.nodes) {
      if (!node.is(ops::wait)) continue;
      for (size_t i = 0; i < node.operands.size(); ++i) {
        completed_[node.operands[i].value] = node.results[i];
      }
    }
    for (NodeId id = 0; id < count; ++id) visit(id);
    close_all("bucket ends: so does the graph", kNone);

    std::move(waits_.begin(), waits_.end(), std::back_inserter(graph_.nodes));
    reorder(graph_, order_);
  }

 private:
  void visit(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (node.is(ops::wait)) return;  // Each bucket gets a new one.
    if (node.is(ops::fence)) close_all("bucket ends: a backward pass begins", kNone);
    if (node.is_collective()) {
      start(id);
    } else if (!emit_or_park(id)) {
      hold(node, +1);
    }
    if (held_bytes_ > options_.max_held_bytes) {
      close_all("bucket ends: holding back its consumers would take too much memory", node.origin);
    }
  }

  void start(NodeId id) {
    Node& node = graph_.nodes[id];
    for (int32_t bucket = blocker(node); bucket != kNone; bucket = blocker(node)) {
      close(bucket, "bucket ends: a later collective depends on it", node.origin);
    }
    const CollectiveClass key = class_of(graph_, node);
    const int64_t bytes = padded(payload_bytes(graph_, node));
    if (open_.contains(key) && buckets_[open_[key]].bytes + bytes > options_.bucket_bytes) {
      close(open_[key], "bucket ends: the next collective of its class does not fit", node.origin);
    }
    const auto [entry, is_new] = open_.try_emplace(key, static_cast<int32_t>(buckets_.size()));
    if (is_new) buckets_.push_back({key});
    const int32_t index = entry->second;

    OpenBucket& bucket = buckets_[index];
    bucket.starts.push_back(id);
    bucket.last_slot = next_slot_++;
    bucket.bytes += bytes;
    hold(node, +1);
    node.proposal.join = !is_new;
    order_.push_back(id);
    for (const ValueId result : node.results) blocked_by_[completed_[result]] = index;

    if (!can_share_launch(*node.op)) {
      close(index, "bucket ends: this kind of collective is launched alone", kNone);
    } else if (bucket.bytes >= options_.bucket_bytes) {
      close(index, "bucket ends: it is full", kNone);
    }
  }

  // An open bucket that the node must wait for, if there is one.
  int32_t blocker(const Node& node) const {
    int32_t bucket = kNone;
    for_each_value_read(node,
                        [&](ValueId value) { bucket = std::max(bucket, blocked_by_[value]); });
    return bucket;
  }

  bool emit_or_park(NodeId id) {
    const int32_t bucket = blocker(graph_.nodes[id]);
    for (const ValueId result : graph_.nodes[id].results) blocked_by_[result] = bucket;
    (bucket == kNone ? order_ : buckets_[bucket].parked).push_back(id);
    return bucket == kNone;
  }

  // Counts, or stops counting, all that a delayed node touches. However the program goes on, the
  // delay cannot keep more than that alive.
  void hold(const Node& node, int change) {
    const auto count = [&](ValueId value) {
      const bool was_held = holders_[value] > 0;
      holders_[value] += change;
      if (was_held != (holders_[value] > 0)) held_bytes_ += change * graph_.values[value].bytes();
    };
    for_each_value_read(node, [&](ValueId value) {
      if (!uses_.is_kept(value)) count(value);
    });
    for (const ValueId result : node.results) count(result);
  }

  void close(int32_t index, std::string_view reason, NodeId cause) {
    OpenBucket bucket = std::move(buckets_[index]);
    open_.erase(bucket.key);
    graph_.reasons.push_back({graph_.nodes[bucket.starts.back()].origin, reason, cause});

    const ValueId last_result = graph_.nodes[bucket.starts.back()].results[0];
    Node wait{.op = &ops::wait, .origin = graph_.nodes[uses_.last_reader(last_result)].origin};
    for (const NodeId id : bucket.starts) {
      Node& start = graph_.nodes[id];
      start.proposal.want = bucket.starts.size() > 1 ? bucket.last_slot : kNone;
      hold(start, -1);
      for (const ValueId result : start.results) {
        wait.operands.push_back({result});
        wait.results.push_back(completed_[result]);
        blocked_by_[completed_[result]] = kNone;
      }
    }
    order_.push_back(graph_.node_count() + static_cast<NodeId>(waits_.size()));
    waits_.push_back(std::move(wait));

    std::sort(bucket.parked.begin(), bucket.parked.end());
    for (const NodeId id : bucket.parked) {
      if (emit_or_park(id)) hold(graph_.nodes[id], -1);
    }
  }

  // Oldest first, and so in an order that does not depend on where ops lie in memory.
  void close_all(std::string_view reason, NodeId cause) {
    std::vector<int32_t> indices;
    indices.reserve(open_.size());
    for (const auto& [key, index] : open_) indices.push_back(index);
    std::sort(indices.begin(), indices.end());
    for (const int32_t index : indices) close(index, reason, cause);
  }

  Graph& graph_;
  const BucketOptions& options_;
  const Uses uses_;
  std::vector<ValueId> completed_;   // By a start's result: the result of its wait.
  std::vector<int32_t> blocked_by_;  // By value: the open bucket behind which it is parked.
  std::vector<int32_t> holders_;     // By value: the delayed nodes that touch it.
  int64_t held_bytes_ = 0;

  std::deque<OpenBucket> buckets_;
  std::map<CollectiveClass, int32_t> open_;
  int32_t next_slot_ = 0;

  std::vector<Node> waits_;  // Numbered as if appended to the graph.
  std::vector<NodeId> order_;
};

}  // namespace

void bucket_collectives(Graph& graph, const BucketOptions& options) {
  Bucketer(graph, options).run();
}

}  // namespace tarry::ir
