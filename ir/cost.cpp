#include "ir/cost.h"

#include <algorithm>
#include <bit>

#include "ir/ops/ops.h"
#include "ir/payload.h"

namespace tarry::ir {
namespace {

struct Processor {
  double launch_seconds;
  double flops;
  double bytes_per_second;
};

constexpr Processor kCpuCore{0.2e-6, 70e9, 20e9};
constexpr Processor kGpu{4e-6, 40e12, 2e12};

// Of the ops for which they outweigh the bytes.
double flops_of(const Graph& graph, const Node& node) {
  const auto operand = [&](size_t i) { return graph.sizes(node.operands[i]); };
  const auto count = [](IntArrayRef sizes) { return static_cast<double>(numel(sizes)); };
  const auto result = [&] { return IntArrayRef(graph.values[node.results[0]].shape); };
  if (node.is(ops::matmul)) return 2 * count(result()) * operand(0).back();
  if (node.is(ops::attention)) return 4 * count(operand(0)) * operand(1)[1];
  if (node.is(ops::attention_backward)) return 10 * count(operand(0)) * operand(1)[1];
  if (node.is(ops::convolution)) return 2 * count(result()) * count(operand(1).slice(1));
  if (node.is(ops::convolution_input)) return 2 * count(operand(0)) * count(operand(1).slice(1));
  if (node.is(ops::convolution_weight)) return 2 * count(operand(1)) * count(result().slice(1));
  return 0;
}

double bytes_of(const Graph& graph, const Node& node) {
  double bytes = 0;
  for (const Operand& operand : node.operands) {
    if (operand.is_scalar()) continue;
    bytes += std::min(operand_type(graph, operand).bytes(), graph.values[operand.value].bytes());
  }
  if (node.op->has(kInPlace) || node.is(ops::empty)) return bytes;
  for (const ValueId result : node.results) bytes += graph.values[result].bytes();
  return bytes;
}

// How many times over the payload crosses a rank's link.
double crossings(const Node& start, int size) {
  const double others = (size - 1.0) / size;
  if (start.is(ops::all_reduce)) return 2 * others;
  const bool goes_whole =
      start.is(ops::broadcast) || start.is(ops::reduce) || start.is(ops::exchange);
  return goes_whole ? 1 : others;
}

class Predictor {
 public:
  Predictor(const Plan& plan, const Costs& costs)
      : plan_(plan), costs_(costs), ends_(plan.slots.buckets.size()) {
    for (int32_t index = 0; index < std::ssize(plan.slots.buckets); ++index) {
      const Bucket& bucket = plan.slots.buckets[index];
      const Slot& wanted = plan.slots.slots[plan.slots.slots[bucket.slots[0]].want];
      buckets_at_.emplace(bucket.early != kNone ? bucket.early : wanted.node, index);
    }
  }

  Timeline run() && {
    for (const Step& step : plan_.steps) {
      const double begin = now_;
      take(step);
      timeline_.steps.push_back({begin, now_});
    }
    return std::move(timeline_);
  }

 private:
  void take(const Step& step) {
    if (step.kind == Step::Kind::kWait) {
      now_ = std::max(now_, ends_[plan_.slots.bucket_by_node[step.node]]);
    } else if (step.kind != Step::Kind::kPublish && step.kind != Step::Kind::kPendingWait) {
      now_ += costs_.node_seconds[step.node];
      const auto [first, last] = buckets_at_.equal_range(step.node);
      for (auto each = first; each != last; ++each) launch(each->second, step.node);
    }
  }

  void launch(int32_t index, NodeId point) {
    const std::vector<int32_t>& slots = plan_.slots.buckets[index].slots;
    const Node& first = plan_.start_of(slots[0]);
    const auto attrs = CollectiveAttrs::unpack(first.attrs);
    const auto resized = costs_.group_sizes.find(attrs.group);
    const int size = resized != costs_.group_sizes.end() ? resized->second : attrs.size;
    const bool is_exchange = first.is(ops::exchange);

    double bytes = 0;
    for (const int32_t slot : slots) bytes += payload_bytes(plan_.graph, plan_.start_of(slot));
    const int hops = is_exchange ? 1 : std::bit_width(static_cast<unsigned>(size - 1));
    const double seconds =
        size == 1 ? 0 : costs_.link.seconds(bytes * crossings(first, size), hops);

    double& stream = free_at_[{attrs.group, is_exchange}];
    const double begin = std::max(now_, stream);
    ends_[index] = stream = begin + seconds;
    timeline_.launches.push_back({point, slots, {begin, stream}});
  }

  const Plan& plan_;
  const Costs& costs_;
  std::multimap<NodeId, int32_t> buckets_at_;       // By the node at which they launch.
  std::map<std::pair<int, bool>, double> free_at_;  // By comm stream.
  std::vector<double> ends_;                        // By bucket.
  double now_ = 0;
  Timeline timeline_;
};

}  // namespace

std::vector<double> estimate_kernels(const Graph& graph, std::string_view device) {
  const Processor& processor = device == "cpu" ? kCpuCore : kGpu;
  std::vector<double> seconds(graph.nodes.size());
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const Node& node = graph.nodes[id];
    if (!node.needs_kernel()) continue;
    seconds[id] =
        processor.launch_seconds + std::max(flops_of(graph, node) / processor.flops,
                                            bytes_of(graph, node) / processor.bytes_per_second);
  }
  return seconds;
}

Timeline predict(const Plan& plan, const Costs& costs) { return Predictor(plan, costs).run(); }

}  // namespace tarry::ir
