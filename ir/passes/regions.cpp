#include "ir/passes/regions.h"

#include <algorithm>

#include "ir/ops/ops.h"
#include "ir/passes/unpin_buckets.h"

namespace tarry::ir {
namespace {

struct Location {
  int32_t region = kNone;
  int64_t offset = 0;
};

// The operand in whose memory a result must live, if there is one.
ValueId forced_base(const Node& node, size_t result) {
  const bool is_forced = node.is(ops::wait) || (result == 0 && node.op->has(kInPlace));
  return is_forced ? node.operands[result].value : kNone;
}

// Which operands the results of a pointwise or fused node could overwrite, going by its body.
class Overwrites {
 public:
  Overwrites(const Graph& graph, const Node& node)
      : body_(fusion_of(graph, node)), last_read_(node.operands.size(), kNone) {
    auto reg = static_cast<int32_t>(node.operands.size());
    for (const Fusion::Instruction& instruction : body_.instructions) {
      for (const int32_t argument : instruction.arguments) {
        if (is_operand(argument)) last_read_[argument] = reg;
      }
      ++reg;
    }
  }

  bool is_safe(size_t result, size_t operand) const {
    return last_read_[operand] <= body_.results[result];
  }

  // Following first arguments leads from a tensor's new value back to its old one.
  size_t ancestor(size_t result) const {
    int32_t reg = body_.results[result];
    while (!is_operand(reg)) reg = body_.instructions[reg - last_read_.size()].arguments[0];
    return reg;
  }

 private:
  bool is_operand(int32_t reg) const {
    return reg != kNone && static_cast<size_t>(reg) < last_read_.size();
  }

  Fusion body_;
  SmallVector<int32_t, 16> last_read_;
};

class RegionFinder {
 public:
  RegionFinder(const Graph& graph, const Uses& uses, const Slots& slots)
      : graph_(graph),
        uses_(uses),
        slots_(slots),
        locations_(graph.values.size()),
        busy_until_(graph.values.size(), kNone) {}

  std::vector<Region> run() && {
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      settle(graph_.inputs[i].value, new_region(graph_.values[graph_.inputs[i].value].bytes()));
      regions_.back().input = static_cast<int32_t>(i);
    }
    lay_out_buckets();
    for (NodeId id = 0; id < graph_.node_count(); ++id) visit(id);
    return std::move(regions_);
  }

 private:
  Location new_region(int64_t bytes) {
    regions_.push_back({bytes});
    is_bucket_.push_back(false);
    return {static_cast<int32_t>(regions_.size() - 1), 0};
  }

  void settle(ValueId value, Location location) {
    locations_[value] = location;
    Region& region = regions_[location.region];
    region.tenants.push_back({value, location.offset});
    region.has_output = region.has_output || uses_.is_output(value);
  }

  void touch(ValueId value, NodeId from, NodeId until) {
    Region& region = regions_[locations_[value].region];
    region.first = region.first == kNone ? from : std::min(region.first, from);
    region.last = std::max(region.last, until);
  }

  // The value at the head of the chain of writes in place that ends in `value`.
  ValueId first_in_chain(ValueId value) const {
    for (;;) {
      const Node& node = graph_.nodes[uses_.producer(value)];
      const auto* result = std::find(node.results.begin(), node.results.end(), value);
      const ValueId base = forced_base(node, result - node.results.begin());
      if (base == kNone) return value;
      value = base;
    }
  }

  void lay_out_buckets() {
    for (const Bucket& bucket : slots_.buckets) {
      if (!bucket.is_flat) continue;
      Location location = new_region(0);
      is_bucket_.back() = true;
      for (const int32_t slot : bucket.slots) {
        const ValueId member = graph_.nodes[slots_.slots[slot].node].operands[0].value;
        settle(first_in_chain(member), location);
        location.offset += padded(graph_.values[member].bytes());
      }
      regions_[location.region].bytes = location.offset;
    }
  }

  void visit(NodeId id) {
    const Node& node = graph_.nodes[id];
    const NodeId ready_point = slots_.ready_point(id);
    const NodeId end_of_read = slots_.end_of_read(graph_, id);
    for_each_value_read(node, [&](ValueId value) {
      touch(value, ready_point, end_of_read);
      busy_until_[value] = std::max(busy_until_[value], end_of_read);
    });
    if (node.op->kind == OpKind::kPointwise || node.is(ops::fused)) reuse_operands(id);
    for (size_t i = 0; i < node.results.size(); ++i) {
      const ValueId result = node.results[i];
      if (!is_settled(result)) {
        const ValueId base = forced_base(node, i);
        settle(result,
               base != kNone ? locations_[base] : new_region(graph_.values[result].bytes()));
      }
      touch(result, ready_point, id);
    }
  }

  bool is_settled(ValueId value) const { return locations_[value].region != kNone; }

  // Whether the node is the last to need this operand, and reads it once, element by element.
  bool dies_with(NodeId id, const Operand& operand) const {
    if (!operand.is_plain() || uses_.is_kept(operand.value)) return false;
    const auto& operands = graph_.nodes[id].operands;
    return uses_.last_reader(operand.value) == id && busy_until_[operand.value] == id &&
           std::all_of(operands.begin(), operands.end(), [&](const Operand& other) {
             return &other == &operand || other.value != operand.value;
           });
  }

  bool is_tiny_part_of_bucket(ValueId value) const {
    return would_pin(graph_.values[value].bytes(), regions_[locations_[value].region].bytes);
  }

  void reuse_operands(NodeId id) {
    const Node& node = graph_.nodes[id];
    SmallVector<bool, 16> is_free;
    for (const Operand& operand : node.operands) {
      is_free.push_back(dies_with(id, operand) && !is_tiny_part_of_bucket(operand.value));
    }
    if (std::find(is_free.begin(), is_free.end(), true) == is_free.end()) return;

    const Overwrites overwrites(graph_, node);
    const auto try_reuse = [&](size_t result, size_t operand) {
      const ValueId value = node.results[result];
      const ValueId old = node.operands[operand].value;
      if (is_free[operand] && !is_settled(value) && overwrites.is_safe(result, operand) &&
          graph_.values[value].bytes() == graph_.values[old].bytes()) {
        settle(value, locations_[old]);
        is_free[operand] = false;
      }
    };
    for (size_t result = 0; result < node.results.size(); ++result) {
      try_reuse(result, overwrites.ancestor(result));
    }
    // Any other operand will do, unless living there would keep a whole bucket alive.
    for (size_t operand = 0; operand < node.operands.size(); ++operand) {
      if (!is_free[operand] || is_bucket_[locations_[node.operands[operand].value].region])
        continue;
      for (size_t result = 0; result < node.results.size(); ++result) try_reuse(result, operand);
    }
  }

  const Graph& graph_;
  const Uses& uses_;
  const Slots& slots_;
  std::vector<Region> regions_;
  std::vector<bool> is_bucket_;      // By region.
  std::vector<Location> locations_;  // By value.
  std::vector<NodeId> busy_until_;   // By value: the end of its reads so far.
};

}  // namespace

std::vector<Region> find_regions(const Graph& graph, const Uses& uses, const Slots& slots) {
  return RegionFinder(graph, uses, slots).run();
}

}  // namespace tarry::ir
