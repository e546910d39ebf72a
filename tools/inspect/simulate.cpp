// tarry simulate: what a step would cost on another link, or with more ranks.
#include <nlohmann/json.hpp>

#include <charconv>

#include "ir/cost.h"
#include "ir/dump/printable.h"
#include "ir/payload.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/flushed.h"

namespace tarry::inspect {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr Unit kRates[] = {{"Mbit/s", 1e6 / 8}, {"Gbit/s", 1e9 / 8}, {"MB/s", 1e6},
                           {"GB/s", 1e9},       {"Mbit", 1e6 / 8},   {"Gbit", 1e9 / 8},
                           {"Mbps", 1e6 / 8},   {"Gbps", 1e9 / 8}};
constexpr Unit kTimes[] = {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}};

// Nothing unless it is a number and one of the units.
std::optional<double> quantity(std::string_view text, ArrayRef<Unit> units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string_view name = text.substr(end - text.data());
  if (name.starts_with(' ')) name.remove_prefix(1);
  const Unit* unit = std::ranges::find(units, name, &Unit::name);
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  return number * unit->factor;
}

ir::Link link_asked_for(ir::Link link, const SimulateOptions& options) {
  if (!options.bandwidth.empty()) {
    link.bytes_per_second = quantity(options.bandwidth, kRates).value_or(0);
    if (!(link.bytes_per_second >= 1 && link.bytes_per_second <= 1e15)) {
      refuse("--bandwidth takes a rate in Mbit/s, Gbit/s, MB/s or GB/s, such as 2Gbit/s, not '{}'",
             ir::dump::printable(options.bandwidth));
    }
  }
  if (!options.latency.empty()) {
    link.latency_seconds = quantity(options.latency, kTimes).value_or(-1);
    if (!(link.latency_seconds >= 0 && link.latency_seconds <= 100)) {
      refuse("--latency takes a time in ns, us, ms or s, such as 120us, not '{}'",
             ir::dump::printable(options.latency));
    }
  }
  return link;
}

// By group, of all collectives or of those whose cause `counts`.
std::map<int, double> payloads_of(const Rank& rank, const SteadyStep& step,
                                  bool (*counts)(ir::Why)) {
  std::map<int, double> payloads;
  for (const auto& [flush, count] : step.parts) {
    const ir::Plan& plan = *rank.dump.plans[rank.dump.flushes[flush].plan].plan;
    for (const ir::Slot& slot : plan.slots.slots) {
      const ir::Node& start = plan.graph.nodes[slot.node];
      const auto attrs = ir::CollectiveAttrs::unpack(start.attrs);
      const double times = counts == nullptr || counts(attrs.why) ? static_cast<double>(count) : 0;
      payloads[attrs.group] += times * ir::payload_bytes(plan.graph, start);
    }
  }
  return payloads;
}

// The data-parallel group is the one that carries most of what the program, DDP or FSDP reduces and
// gathers. Tensor parallelism moves operands and results instead.
int group_to_resize(const Rank& rank, const SteadyStep& step, std::optional<int> asked) {
  const std::map<int, double> weights = payloads_of(
      rank, step, [](ir::Why why) { return why == ir::Why::kCall || why == ir::Why::kParameter; });
  if (asked ? !weights.contains(*asked) : weights.empty()) {
    refuse("{}: the step has no collective{}", rank.file,
           asked ? fmt::format(" on group {}", *asked) : ", so there is no group for --ranks");
  }
  const auto weight = [](const auto& entry) { return entry.second; };
  return asked.value_or(std::ranges::max_element(weights, {}, weight)->first);
}

// A node of another plan for the same graph is known by its origin and its op.
std::vector<double> node_seconds(const ir::Graph& graph, const Flushed& flushed) {
  std::vector<double> seconds = ir::estimate_kernels(graph, flushed.compiled.device);
  std::map<std::pair<ir::NodeId, const ir::OpDef*>, double> known;
  for (size_t i = 0; i < flushed.plan.steps.size(); ++i) {
    const ir::Step& step = flushed.plan.steps[i];
    if (step.kind == ir::Step::Kind::kPublish) continue;
    const ir::Node& node = flushed.plan.graph.nodes[step.node];
    known[{node.origin, node.op}] = flushed.timeline.steps[i].seconds();
  }
  for (ir::NodeId id = 0; id < graph.node_count(); ++id) {
    const auto found = known.find({graph.nodes[id].origin, graph.nodes[id].op});
    if (found != known.end()) seconds[id] = found->second;
  }
  return seconds;
}

Figures predict(const Flushed& flushed, ir::Costs costs, const PlanningOptions& planning) {
  std::optional<ir::Plan> replanned;
  if (planning.bucket_kib || planning.overlap_mib) {
    replanned = ir::compile(flushed.compiled.recorded, planning.over(flushed.compiled.options));
  }
  const ir::Plan& plan = replanned ? *replanned : flushed.plan;
  costs.node_seconds = node_seconds(plan.graph, flushed);
  ir::Timeline timeline = ir::predict(plan, costs);
  timeline.idle_before = flushed.timeline.idle_before;
  Figures figures = figures_of(plan, timeline);
  figures.ops = flushed.compiled.recorded.node_count();
  return figures;
}

Row row_of(std::string label, const Figures& figures) {
  return {std::move(label),
          seconds_text(figures.seconds),
          seconds_text(figures.compute_seconds),
          seconds_text(figures.comm_seconds),
          seconds_text(figures.exposed_seconds),
          number_text(figures.launches),
          bytes_text(static_cast<double>(figures.peak_bytes))};
}

}  // namespace

void simulate(const Input& input, const SimulateOptions& options, Console& console) {
  const Rank& rank = input.ranks.front();
  const SteadyStep step = rank.step_of(options.plans);
  if (step.parts.empty()) refuse("{}: it has no plan", rank.file);
  const int32_t last_plan = rank.dump.flushes[step.parts.back().flush].plan;
  ir::Costs costs{link_asked_for(rank.dump.plans[last_plan].options.link, options), {}};
  if (options.ranks) costs.group_sizes[group_to_resize(rank, step, options.group)] = *options.ranks;

  const Figures dumped = figures_of(rank, step);
  Figures replayed;  // With nothing changed, it shows what the model leaves out.
  Figures predicted;
  for (const auto& [flush, count] : step.parts) {
    const Flushed flushed(rank, flush);
    replayed.add(predict(flushed, {flushed.compiled.options.link, {}}, {}), count);
    predicted.add(predict(flushed, costs, options.planning), count);
  }
  if (console.wants_json) {
    Json json{{"rank", rank.number()},
              {"bytes_per_second", costs.link.bytes_per_second},
              {"latency_seconds", costs.link.latency_seconds},
              {"kernel_times", dumped.is_measured ? "measured" : "estimated"},
              {"as_dumped", to_json(dumped)},
              {"replayed", to_json(replayed)},
              {"predicted", to_json(predicted)}};
    for (const auto& [group, size] : costs.group_sizes)
      json.update({{"group", group}, {"ranks", size}});
    return console.json(json);
  }
  std::string setting =
      fmt::format("at {:.4g} Gbit/s with a latency of {}", costs.link.bytes_per_second * 8e-9,
                  seconds_text(costs.link.latency_seconds));
  for (const auto& [group, size] : costs.group_sizes) {
    setting += fmt::format(", and {} in group {}", counted(size, "rank"), group);
  }
  console.line("{} {}",
               console.bold(fmt::format("A prediction for one step of rank {},", rank.number())),
               setting);
  std::vector<Row> rows{{"", "step", "compute", "communication", "exposed", "launches", "peak"}};
  if (dumped.is_measured) rows.push_back(row_of("measured", dumped));
  rows.push_back(row_of("predicted, as it was", replayed));
  rows.push_back(row_of("predicted, as asked", predicted));
  console.table(rows, 1);
  for (const auto& [group, size] : costs.group_sizes) {
    console.line("Group {} carries {} of the step's {}.", group,
                 bytes_text(payloads_of(rank, step, nullptr)[group]),
                 bytes_text(dumped.payload_bytes));
  }
  if (dumped.is_measured) return;
  console.line(
      "The kernels' times are rough estimates. A dump made with --profile has measured ones.");
}

}  // namespace tarry::inspect
