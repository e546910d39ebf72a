#include "tools/inspect/flushed.h"

#include <nlohmann/json.hpp>

#include <numeric>

#include "ir/cost.h"
#include "ir/ops/ops.h"
#include "ir/payload.h"

namespace tarry::inspect {
namespace {

using ir::kNone;
using Kind = ir::Step::Kind;

ir::Timeline timeline_of(const Rank& rank, int32_t flush) {
  const auto& measured = rank.dump.summary.timelines;
  if (const auto found = measured.find(flush); found != measured.end()) return found->second;
  const ir::dump::Compiled& compiled = rank.dump.plans[rank.dump.flushes[flush].plan];
  return ir::predict(*compiled.plan, {compiled.options.link,
                                      ir::estimate_kernels(compiled.plan->graph, compiled.device)});
}

struct Lifetime {
  int64_t first = kNone;
  int64_t last = kNone;
};

// By value, in steps.
std::vector<Lifetime> lifetimes_of(const ir::Plan& plan) {
  const ir::Graph& graph = plan.graph;
  const int64_t end = std::ssize(plan.steps) - 1;
  std::vector<Lifetime> lives(graph.values.size());
  for (const ir::Input& input : graph.inputs) lives[input.value] = {0, input.donated ? 0 : end};
  std::vector<int64_t> step_of(graph.nodes.size());
  for (int64_t step = 0; step <= end; ++step) {
    if (plan.steps[step].kind != Kind::kPublish) step_of[plan.steps[step].node] = step;
  }
  for (ir::NodeId id = 0; id < graph.node_count(); ++id) {
    const int64_t read_until = step_of[plan.slots.end_of_read(graph, id)];
    ir::for_each_value_read(graph.nodes[id], [&](ir::ValueId value) {
      lives[value].last = std::max(lives[value].last, read_until);
    });
    for (const ir::ValueId result : graph.nodes[id].results) {
      lives[result] = {step_of[plan.slots.ready_point(id)], step_of[id]};
    }
  }
  for (const ir::ValueId output : graph.outputs) lives[output].last = end;
  return lives;
}

}  // namespace

// Values that overwrite each other have the same place, and count once.
std::vector<int64_t> live_bytes(const ir::Plan& plan) {
  if (plan.steps.empty()) return {};
  const std::vector<Lifetime> lives = lifetimes_of(plan);
  std::vector<int64_t> changes(plan.steps.size() + 1);
  for (const ir::Block& block : plan.blocks) {
    std::vector<ir::Block::Tenant> tenants = block.tenants;
    std::erase_if(tenants, [&](const auto& tenant) {
      return lives[tenant.value].first == kNone || plan.graph.values[tenant.value].bytes() == 0;
    });
    std::ranges::sort(tenants, {}, [&](const auto& tenant) {
      return std::pair(tenant.offset, lives[tenant.value].first);
    });
    int64_t place = kNone;
    int64_t counted_until = 0;
    for (const auto& [value, offset] : tenants) {
      if (std::exchange(place, offset) != offset) counted_until = 0;
      const int64_t begin = std::max(lives[value].first, counted_until);
      counted_until = std::max(lives[value].last + 1, begin);
      changes[begin] += plan.graph.values[value].bytes();
      changes[counted_until] -= plan.graph.values[value].bytes();
    }
  }
  changes.pop_back();
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

void Figures::add(const Figures& other, int64_t times) {
  for (const auto count : {&Figures::flushes, &Figures::ops, &Figures::kernels,
                           &Figures::collectives, &Figures::launches, &Figures::waits}) {
    this->*count += other.*count * times;
  }
  for (const auto amount : {&Figures::payload_bytes, &Figures::seconds, &Figures::compute_seconds,
                            &Figures::comm_seconds, &Figures::exposed_seconds}) {
    this->*amount += other.*amount * static_cast<double>(times);
  }
  peak_bytes = std::max(peak_bytes, other.peak_bytes);
  is_measured = is_measured && other.is_measured;
}

Json to_json(const Figures& figures) {
  return {{"flushes", figures.flushes},
          {"ops", figures.ops},
          {"kernels", figures.kernels},
          {"collectives", figures.collectives},
          {"launches", figures.launches},
          {"waits", figures.waits},
          {"payload_bytes", figures.payload_bytes},
          {"peak_bytes", figures.peak_bytes},
          {"times", figures.is_measured ? "measured" : "predicted"},
          {"seconds", figures.seconds},
          {"compute_seconds", figures.compute_seconds},
          {"comm_seconds", figures.comm_seconds},
          {"exposed_seconds", figures.exposed_seconds},
          {"idle_seconds", figures.idle_seconds()}};
}

Figures figures_of(const ir::Plan& plan, const ir::Timeline& timeline) {
  Figures figures{.flushes = 1,
                  .collectives = std::ssize(plan.slots.slots),
                  .launches = std::ssize(timeline.launches),
                  .waits = std::ssize(plan.slots.buckets),
                  .is_measured = false,
                  .seconds = timeline.idle_before + timeline.end(),
                  .exposed_seconds = timeline.end() - timeline.compute_end()};
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Kind kind = plan.steps[i].kind;
    if (kind == Kind::kPublish) continue;
    if (kind == Kind::kKernel) ++figures.kernels;
    (kind == Kind::kKernel ? figures.compute_seconds : figures.exposed_seconds) +=
        timeline.steps[i].seconds();
  }
  for (const ir::Timeline::Launch& launch : timeline.launches) {
    figures.comm_seconds += launch.span.seconds();
  }
  for (const ir::Slot& slot : plan.slots.slots) {
    figures.payload_bytes += ir::payload_bytes(plan.graph, plan.graph.nodes[slot.node]);
  }
  for (const int64_t bytes : live_bytes(plan))
    figures.peak_bytes = std::max(figures.peak_bytes, bytes);
  return figures;
}

Figures figures_of(const Rank& rank, const SteadyStep& step) {
  Figures sum{.is_measured = !step.parts.empty()};
  for (const auto& [flush, count] : step.parts) sum.add(Flushed(rank, flush).figures(), count);
  return sum;
}

Figures totals_of(const Rank& rank) {
  SteadyStep all;
  for (int32_t flush = 0; flush < std::ssize(rank.flush_runs); ++flush) {
    all.parts.push_back({flush, rank.flush_runs[flush]});
  }
  Figures totals = figures_of(rank, all);
  if (rank.dump.has_summary) totals.launches = rank.dump.summary.launches;
  return totals;
}

Reasons::Reasons(const ir::Graph& graph) {
  for (const ir::Reason& reason : graph.reasons) by_origin_.emplace(reason.node, &reason);
}

std::vector<const ir::Reason*> Reasons::about(const ir::Node& node) const {
  std::vector<const ir::Reason*> found;
  const auto [first, last] = by_origin_.equal_range(node.origin);
  for (auto each = first; each != last; ++each) found.push_back(each->second);
  return found;
}

Flushed::Flushed(const Rank& of, int32_t flush_number)
    : rank(of),
      flush(of.dump.flushes[flush_number]),
      compiled(of.dump.plans[flush.plan]),
      plan(*compiled.plan),
      runs(of.flush_runs[flush_number]),
      is_measured(of.dump.summary.timelines.contains(flush_number)),
      timeline(timeline_of(of, flush_number)),
      recorded_uses_(compiled.recorded),
      planned_by_origin_(compiled.recorded.nodes.size(), kNone) {
  for (ir::NodeId id = 0; id < plan.graph.node_count(); ++id) {
    planned_by_origin_[plan.graph.nodes[id].origin] = id;
  }
}

Call Flushed::call_of(const ir::Node& node) const {
  Call call = call_at(node.origin);
  const ir::Node& recorded = compiled.recorded.nodes[node.origin];
  if (call.module.empty() && recorded.is_collective() && !recorded.operands.empty()) {
    const ir::NodeId producer = recorded_uses_.producer(recorded.operands[0].value);
    if (producer != kNone) call.module = call_at(producer).module;
  }
  return call;
}

const Call* Flushed::cause_of(const ir::Reason& reason) const {
  if (reason.cause == kNone) return nullptr;
  const ir::NodeId subject = planned_by_origin_[reason.node];
  const ir::NodeId cause = planned_by_origin_[reason.cause];
  if (subject == kNone || cause == kNone || !plan.graph.nodes[subject].is(ir::ops::wait)) {
    return &call_at(reason.cause);
  }
  return &call_at(first_reader(plan.graph.nodes[subject], plan.graph.nodes[cause]));
}

// A kernel has the origin of its last op, but values keep their numbers.
ir::NodeId Flushed::first_reader(const ir::Node& wait, const ir::Node& consumer) const {
  ir::NodeId first = consumer.origin;
  if (!consumer.is(ir::ops::fused) && !consumer.is(ir::ops::fused_reduce)) return first;
  ir::for_each_value_read(consumer, [&](ir::ValueId value) {
    const bool was_recorded = value < std::ssize(compiled.recorded.values);
    if (!was_recorded || std::ranges::count(wait.results, value) == 0) return;
    for (const ir::NodeId reader : recorded_uses_.readers(value)) first = std::min(first, reader);
  });
  return first;
}

std::string Flushed::text_of(const ir::Reason& reason) const {
  const Call* cause = cause_of(reason);
  return cause == nullptr ? std::string(reason.text)
                          : fmt::format("{}: {}", reason.text, call_text(*cause));
}

Figures Flushed::figures() const {
  Figures figures = figures_of(plan, timeline);
  figures.ops = compiled.recorded.node_count();
  figures.is_measured = is_measured;
  return figures;
}

}  // namespace tarry::inspect
