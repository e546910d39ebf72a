#include "ir/passes/memory_budget.h"

#include <algorithm>
#include <bit>

#include "ir/ops/ops.h"

namespace tarry::ir {

MemoryBudget::Forecast::Forecast(size_t nodes)
    : leaves_(std::bit_ceil(nodes)), peaks_(2 * leaves_), added_(2 * leaves_) {
  add(static_cast<NodeId>(nodes), static_cast<NodeId>(leaves_), {kRetired, kRetired});
}

void MemoryBudget::Forecast::add(NodeId begin, NodeId end, Bytes bytes) {
  if (begin >= end) return;
  const auto add_to_subtree = [&](size_t root) {
    added_[root] += bytes;
    peaks_[root] += bytes;
  };
  for (size_t left = leaves_ + begin, right = leaves_ + end; left < right; left /= 2, right /= 2) {
    if (left % 2 == 1) add_to_subtree(left++);
    if (right % 2 == 1) add_to_subtree(--right);
  }
  for (const size_t leaf : {leaves_ + begin, leaves_ + end - 1}) {
    for (size_t root = leaf / 2; root > 0; root /= 2) {
      const Bytes left = peaks_[2 * root];
      const Bytes right = peaks_[2 * root + 1];
      peaks_[root] = added_[root] + Bytes{std::max(left.all, right.all),
                                          std::max(left.temporary, right.temporary)};
    }
  }
}

MemoryBudget::MemoryBudget(const Graph& graph, const Uses& uses, const Slots& slots,
                           int64_t allowance)
    : used_(graph.nodes.size()),
      allocated_(graph.nodes.size()),
      has_run_(graph.nodes.size()),
      forecast_(graph.nodes.size()) {
  find_buffers(graph, uses, slots);
  for (size_t index = 0; index < buffers_.size(); ++index) {
    Buffer& buffer = buffers_[index];
    if (buffer.users.empty()) continue;
    std::sort(buffer.users.begin(), buffer.users.end());
    const bool is_input = index < graph.inputs.size();
    if (!is_input && !buffer.is_kept) buffer.bytes.temporary = buffer.bytes.all;
    (is_input ? live_ : allocated_[buffer.users.front()]) += buffer.bytes;
    forecast_.add(is_input ? 0 : buffer.users.front(),
                  buffer.is_kept ? graph.node_count() : buffer.users.back() + 1, buffer.bytes);
  }
  peak_in_order_ = forecast_.peak();
  limit_ = peak_in_order_ + Bytes{allowance, allowance};
}

void MemoryBudget::find_buffers(const Graph& graph, const Uses& uses, const Slots& slots) {
  std::vector<int32_t> buffer_of(graph.values.size(), kNone);
  const auto place = [&](ValueId value, ValueId overwritten) {
    buffer_of[value] =
        overwritten == kNone ? static_cast<int32_t>(buffers_.size()) : buffer_of[overwritten];
    if (overwritten == kNone) buffers_.push_back({{graph.values[value].bytes()}});
    buffers_[buffer_of[value]].is_kept = uses.is_kept(value);
  };
  for (const Input& input : graph.inputs) place(input.value, kNone);

  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const Node& node = graph.nodes[id];
    // With another reader there may be a copy, depending on the order.
    const ValueId base = uses.consumed_by(graph, id);
    const bool overwrites = base != kNone && uses.readers(base).size() == 1;
    for (size_t i = 0; i < node.results.size(); ++i) {
      const ValueId result = node.results[i];
      place(result, node.is(ops::wait) ? node.operands[i].value : overwrites ? base : kNone);
      use(buffer_of[result], slots.ready_point(id));
    }
    for_each_value_read(
        node, [&](ValueId value) { use(buffer_of[value], slots.end_of_read(graph, id)); });
  }
}

void MemoryBudget::use(int32_t buffer, NodeId node) {
  if (std::find(used_[node].begin(), used_[node].end(), buffer) != used_[node].end()) return;
  used_[node].push_back(buffer);
  buffers_[buffer].users.push_back(node);
}

size_t MemoryBudget::users_left_after(const Buffer& buffer, NodeId node) const {
  size_t count = buffer.users.size();
  while (count > 0 && (buffer.users[count - 1] == node || has_run_[buffer.users[count - 1]])) {
    --count;
  }
  return count;
}

bool MemoryBudget::try_run(NodeId node) {
  if ((live_ + allocated_[node]).exceeds(limit_)) return false;

  // Its results come alive sooner, and what it was the last to use dies sooner.
  SmallVector<Change, 8> changes{{0, node, allocated_[node]},
                                 {node, node + 1, {kRetired, kRetired}}};
  for (const int32_t index : used_[node]) {
    const Buffer& buffer = buffers_[index];
    if (buffer.is_kept || buffer.users.back() != node) continue;
    const size_t left = users_left_after(buffer, node);
    changes.push_back({left == 0 ? 0 : buffer.users[left - 1] + 1, node, -buffer.bytes});
  }
  for (const Change& change : changes) forecast_.add(change.begin, change.end, change.bytes);
  if (forecast_.peak().exceeds(limit_)) {
    for (const Change& change : changes) forecast_.add(change.begin, change.end, -change.bytes);
    return false;
  }

  has_run_[node] = true;
  live_ += allocated_[node];
  for (const int32_t index : used_[node]) {
    Buffer& buffer = buffers_[index];
    buffer.users.resize(users_left_after(buffer, node));
    if (buffer.users.empty() && !buffer.is_kept) live_ += -buffer.bytes;
  }
  return true;
}

}  // namespace tarry::ir
