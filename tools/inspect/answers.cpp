#include "tools/inspect/answers.h"

#include <algorithm>
#include <tuple>

#include "ir/payload.h"
#include "tools/inspect/difference.h"

namespace tarry::inspect {
namespace {

using ir::kNone;
using Kind = ir::Step::Kind;

constexpr int32_t kPlansToCompare = 64;

// By ir::Why.
constexpr std::string_view kWhyTexts[] = {
    "",
    "the host reads a distributed tensor",
    "full_tensor() gives the whole",
    "the call asks for the move",
    "the op needs its operand placed otherwise",
    "the op has no cheaper way than for all ranks to do the same work",
    "a view runs across the shards",
    "the op's result is reduced at once",
    "a gradient goes where its tensor is",
    "fully_shard gathers a parameter",
    "the ranks share the key of random numbers",
    "the ranks compare sizes or verdicts"};
static_assert(std::size(kWhyTexts) == std::size(ir::kWhyNames));

void add_reasons(Answer& answer, const Flushed& flushed, const Reasons& reasons,
                 const ir::Node& node) {
  for (const ir::Reason* reason : reasons.about(node)) {
    const Call* cause = flushed.cause_of(*reason);
    answer.reasons.push_back(
        {std::string(reason->text), cause ? std::optional(*cause) : std::nullopt});
  }
}

Answer about_bucket(const Flushed& flushed, const ir::Bucket& bucket) {
  Answer answer{flushed.flush.plan, flushed.call_of(flushed.plan.start_of(bucket.slots.back())),
                bucket_text(flushed.plan, bucket.slots)};
  for (const int32_t slot : bucket.slots) {
    answer.related.push_back(flushed.call_of(flushed.plan.start_of(slot)));
  }
  return answer;
}

std::string plans_text(const std::set<int>& plans) {
  constexpr size_t kMostListed = 8;
  if (plans.size() > kMostListed) return counted(std::ssize(plans), "different plan");
  return (plans.size() == 1 ? "plan " : "plans ") + list_text({plans.begin(), plans.end()});
}

// Of the latest few, the nearest in length among those that the same line flushed, if any did.
int32_t nearest_earlier_plan(const Rank& rank, int32_t plan) {
  const auto distance = [&](int32_t other) {
    const auto line = [&](int32_t each) -> const std::string& {
      return rank.dump.calls[rank.dump.flushes[rank.usual_flush(each)].call].line;
    };
    const auto length = [&](int32_t each) { return rank.dump.plans[each].recorded.node_count(); };
    return std::pair(line(other) != line(plan), std::abs(length(other) - length(plan)));
  };
  int32_t nearest = plan - 1;
  for (int32_t other = plan - 2; other >= std::max(plan - kPlansToCompare, 0); --other) {
    if (distance(other) < distance(nearest)) nearest = other;
  }
  return nearest;
}

Answer::Because what_differs(const Rank& rank, int32_t plan) {
  if (plan == 0) return {"it is the first"};
  const int32_t other = nearest_earlier_plan(rank, plan);
  const ir::dump::Compiled& compiled = rank.dump.plans[plan];
  const auto difference = first_difference(rank.dump.plans[other].recorded, compiled.recorded);
  if (!difference) return {fmt::format("it is like plan {}, but for {}", other, compiled.device)};
  Answer::Because because{fmt::format("unlike in plan {}, {}", other, difference->text)};
  if (difference->node != kNone) {
    because.cause =
        rank.dump.calls[rank.dump.flushes[rank.usual_flush(plan)].calls[difference->node]];
  }
  return because;
}

}  // namespace

std::string bucket_text(const ir::Plan& plan, const std::vector<int32_t>& slots) {
  double bytes = 0;
  for (const int32_t slot : slots) bytes += ir::payload_bytes(plan.graph, plan.start_of(slot));
  const ir::CollectiveClass key = ir::class_of(plan.graph, plan.start_of(slots.front()));
  const std::string members =
      slots.size() > 1 ? counted(std::ssize(slots), "tensor") + ", " : std::string();
  return fmt::format("{} of {}{}{} on group {}", key.op->name, members, bytes_text(bytes),
                     members.empty() ? "" : ",", key.group);
}

Answers why_it_flushed(const Rank& rank) {
  const SteadyStep step = rank.steady_step();
  struct Tally {
    int64_t runs = 0;
    std::set<int> plans = {};
    int64_t place = kNone;  // In the steady step.
    int32_t flush = kNone;
  };
  std::map<std::pair<int32_t, std::string_view>, Tally> tallies;
  const auto tally_of = [&](int32_t number) -> Tally& {
    return tallies[{rank.dump.flushes[number].call, rank.dump.flushes[number].cause}];
  };
  for (int32_t number = 0; number < std::ssize(rank.dump.flushes); ++number) {
    Tally& tally = tally_of(number);
    tally.runs += rank.flush_runs[number];
    tally.plans.insert(rank.dump.flushes[tally.flush = number].plan);
  }
  for (int64_t i = std::ssize(step.parts); step.repeats > 1 && i-- > 0;) {
    Tally& tally = tally_of(step.parts[i].flush);
    tally.place = i;
    tally.flush = step.parts[i].flush;
  }

  Answers answers;
  for (const auto& [key, tally] : tallies) {
    Answer answer{rank.dump.flushes[tally.flush].plan, rank.dump.calls[key.first],
                  fmt::format("{} for {}, with {}", counted(tally.runs, "flush"), key.second,
                              plans_text(tally.plans))};
    answer.weight = tally.place == kNone ? -1.0 / (tally.runs + 1.0) : 1.0 / (tally.place + 1.0);
    if (tally.place != kNone) {
      const bool is_last = tally.place + 1 == std::ssize(step.parts);
      const int64_t ops = rank.dump.plans[answer.plan].recorded.node_count();
      answer.reasons.push_back(
          {is_last
               ? "it ends the steady step"
               : fmt::format("it splits the steady step, with {} planned apart from what follows",
                             counted(ops, "op"))});
    }
    answers.push_back(std::move(answer));
  }
  return answers;
}

Answers why_it_compiled(const Rank& rank) {
  Answers answers;
  for (int32_t plan = 0; plan < std::ssize(rank.dump.plans); ++plan) {
    Answer answer{plan,
                  rank.dump.calls[rank.dump.flushes[rank.usual_flush(plan)].call],
                  fmt::format("plan {} has {} and {}", plan,
                              counted(rank.dump.plans[plan].recorded.node_count(), "op"),
                              counted(rank.plan_runs[plan], "run")),
                  {what_differs(rank, plan)}};
    const int64_t compilations = rank.dump.summary.compilations[plan];
    if (compilations == 0) answer.reasons = {{"it was compiled before the dump began"}};
    if (compilations > 1) {
      answer.reasons.push_back({fmt::format(
          "it was compiled {} times, since the cache dropped it for others", compilations)});
    }
    answer.weight = plan;  // The first few are the warm-up.
    answers.push_back(std::move(answer));
  }
  return answers;
}

Answers why_buckets_end(const Flushed& flushed) {
  const Reasons reasons(flushed.plan.graph);
  Answers answers;
  for (const ir::Bucket& bucket : flushed.plan.slots.buckets) {
    Answer& answer = answers.emplace_back(about_bucket(flushed, bucket));
    for (const int32_t slot : bucket.slots) {
      add_reasons(answer, flushed, reasons, flushed.plan.start_of(slot));
    }
  }
  return answers;
}

Answers why_it_waits(const Flushed& flushed) {
  const ir::Plan& plan = flushed.plan;
  std::vector<int64_t> kernels_before(plan.graph.nodes.size());
  std::vector<double> stalls(plan.graph.nodes.size());
  int64_t kernels = 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    if (plan.steps[i].kind == Kind::kPublish) continue;
    kernels_before[plan.steps[i].node] = plan.steps[i].kind == Kind::kKernel ? kernels++ : kernels;
    stalls[plan.steps[i].node] = flushed.timeline.steps[i].seconds();
  }
  std::vector<ir::NodeId> points(plan.slots.slots.size());
  for (const ir::Timeline::Launch& launch : flushed.timeline.launches) {
    for (const int32_t slot : launch.slots) points[slot] = launch.point;
    // A wait that stays pending stalls whatever comes after the plan.
    double& stall = stalls[plan.slots.bucket_of(plan.slots.slots[launch.slots[0]].node).wait];
    stall = std::max(stall, launch.span.end - flushed.timeline.compute_end());
  }

  const Reasons reasons(plan.graph);
  Answers answers;
  for (const ir::Bucket& bucket : plan.slots.buckets) {
    Answer& answer = answers.emplace_back(about_bucket(flushed, bucket));
    const int64_t before_wait = kernels_before[bucket.wait];
    answer.weight = stalls[bucket.wait];
    answer.fact +=
        fmt::format(" overlaps {} and holds back {}; {} {}",
                    counted(before_wait - kernels_before[points[bucket.slots.back()]], "kernel"),
                    number_text(kernels - before_wait),
                    flushed.is_measured ? "it stalled for" : "it would stall for about",
                    seconds_text(answer.weight));
    add_reasons(answer, flushed, reasons, plan.graph.nodes[bucket.wait]);
  }
  return answers;
}

Answers why_data_moves(const Flushed& flushed) {
  const ir::Plan& plan = flushed.plan;
  std::map<std::tuple<int32_t, ir::Why, std::string_view, int>, std::vector<int32_t>> alike;
  for (int32_t slot = 0; slot < std::ssize(plan.slots.slots); ++slot) {
    const ir::Node& start = plan.start_of(slot);
    const auto attrs = ir::CollectiveAttrs::unpack(start.attrs);
    if (attrs.why == ir::Why::kCall) continue;
    alike[{flushed.flush.calls[start.origin], attrs.why, start.op->name, attrs.group}].push_back(
        slot);
  }
  Answers answers;
  for (const auto& [key, slots] : alike) {
    Answer answer{flushed.flush.plan,
                  flushed.rank.dump.calls[std::get<0>(key)],
                  bucket_text(plan, slots),
                  {{std::string(kWhyTexts[static_cast<size_t>(std::get<1>(key))])}}};
    for (const int32_t slot : slots)
      answer.weight += ir::payload_bytes(plan.graph, plan.start_of(slot));
    answers.push_back(std::move(answer));
  }
  return answers;
}

Answers why_kernels_end(const Flushed& flushed) {
  const ir::Graph& graph = flushed.plan.graph;
  const Reasons reasons(graph);
  std::vector<bool> is_answered(flushed.flush.calls.size());
  Answers answers;
  for (const ir::Node& node : graph.nodes) {
    const ir::Node& recorded = flushed.compiled.recorded.nodes[node.origin];
    if (recorded.op->kind == ir::OpKind::kMarker || recorded.is_collective() ||
        is_answered[node.origin] || reasons.about(node).empty()) {
      continue;
    }
    is_answered[node.origin] = true;
    answers.push_back({flushed.flush.plan, flushed.call_of(node),
                       signature_of(flushed.compiled.recorded, recorded)});
    add_reasons(answers.back(), flushed, reasons, node);
  }
  return answers;
}

}  // namespace tarry::inspect
