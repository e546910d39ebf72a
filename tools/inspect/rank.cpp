#include "tools/inspect/rank.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "ir/cost.h"

namespace tarry::inspect {
namespace {

using ir::kNone;
using ir::dump::History;
using ir::dump::Stretch;

bool is_update(const Rank& rank, int32_t flush) {
  return is_optimizers(rank.dump.calls[rank.dump.flushes[flush].call]);
}

int32_t main_flush(const Rank& rank) {
  std::vector<double> costs;
  for (const ir::dump::Compiled& compiled : rank.dump.plans) {
    const std::vector<double> kernels = ir::estimate_kernels(compiled.plan->graph, compiled.device);
    costs.push_back(std::reduce(kernels.begin(), kernels.end()));
  }
  const auto weight = [&](int32_t flush) {
    const int32_t plan = rank.dump.flushes[flush].plan;
    const int64_t runs = rank.flush_runs[flush];
    return std::tuple(runs > 1, runs > 1 && is_update(rank, flush),
                      !rank.dump.plans[plan].plan->slots.slots.empty(), runs * costs[plan]);
  };
  int32_t best = 0;
  for (int32_t flush = 1; flush < std::ssize(rank.flush_runs); ++flush) {
    if (weight(flush) >= weight(best)) best = flush;
  }
  return best;
}

// Keeps in `best` the innermost loop around `flush` that goes round most often.
void find_loop(const History& body, int64_t times, int32_t flush, SteadyStep& best) {
  for (const Stretch& stretch : body) {
    if (stretch.is_unordered) continue;
    if (stretch.is_loop()) find_loop(stretch.body, times * stretch.count, flush, best);
    if (stretch.flush != flush || times * stretch.count <= best.repeats) continue;
    best = {{}, times * stretch.count};
    if (stretch.count > 1 || times == 1) {
      best.parts.push_back({flush, 1});
    } else {
      for_each_total(body, [&](int32_t each, int64_t count) {
        best.parts.push_back({each, count});
      });
    }
  }
}

}  // namespace

Rank::Rank(std::string file_name, ir::dump::Dump contents)
    : file(std::move(file_name)),
      dump(std::move(contents)),
      flush_runs(dump.flushes.size()),
      plan_runs(dump.plans.size()),
      usual_flushes_(dump.plans.size(), kNone) {
  for_each_total(dump.summary.history, [&](int32_t flush, int64_t count) {
    flush_runs[flush] += count;
    plan_runs[dump.flushes[flush].plan] += count;
  });
  for (int32_t flush = 0; flush < std::ssize(dump.flushes); ++flush) {
    int32_t& usual = usual_flushes_[dump.flushes[flush].plan];
    if (usual == kNone || flush_runs[flush] > flush_runs[usual]) usual = flush;
  }
  // A file may end between a plan and its flush.
  for (int32_t plan = 0; plan < std::ssize(dump.plans); ++plan) {
    if (usual_flushes_[plan] != kNone) continue;
    const auto unknown = static_cast<int32_t>(dump.calls.size());
    dump.calls.push_back({"", "an unknown line"});
    usual_flushes_[plan] = static_cast<int32_t>(dump.flushes.size());
    dump.flushes.push_back({plan, "an unknown cause", unknown,
                            std::vector(dump.plans[plan].recorded.nodes.size(), unknown)});
    flush_runs.push_back(0);
  }
}

void Rank::require_legal() const {
  for (size_t plan = 0; plan < dump.plans.size(); ++plan) {
    if (!dump.plans[plan].plan) refuse("{}: plan {} {}", file, plan, dump.plans[plan].problem);
  }
}

int32_t Rank::usual_flush(int32_t plan) const {
  if (plan < 0 || plan >= std::ssize(dump.plans)) {
    refuse("{}: there is no plan {}; it has {}, numbered from 0", file, plan,
           counted(std::ssize(dump.plans), "plan"));
  }
  return usual_flushes_[plan];
}

SteadyStep Rank::steady_step() const {
  if (dump.flushes.empty()) return {};
  const int32_t flush = main_flush(*this);
  SteadyStep step;
  find_loop(dump.summary.history, 1, flush, step);
  if (step.parts.empty()) step = {{{flush, 1}}, flush_runs[flush]};
  // A loop is noticed wherever it first repeats, but a reader expects it to end with the update.
  const auto update = std::ranges::find_if(
      step.parts, [&](const SteadyStep::Part& part) { return is_update(*this, part.flush); });
  if (update != step.parts.end()) std::ranges::rotate(step.parts, update + 1);
  return step;
}

SteadyStep Rank::step_of(const std::vector<int>& plans) const {
  if (plans.empty()) return steady_step();
  SteadyStep step;
  for (const int plan : plans) step.parts.push_back({usual_flush(plan), 1});
  return step;
}

}  // namespace tarry::inspect
