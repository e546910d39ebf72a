#include "core/record/capture.h"

#include <tarry/capture.h>

#include "core/record/call.h"
#include "core/record/engine.h"
#include "ir/text.h"

namespace tarry {
namespace {

class Listening {
 public:
  explicit Listening(core::Flushes& flushes) : flushes_(flushes) {
    const core::Engine::Lock lock = engine_.lock();
    engine_.captures().push_back(&flushes_);
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor got the lock on this thread.
  ~Listening() {
    const core::Engine::Lock lock = engine_.lock();
    std::erase(engine_.captures(), &flushes_);
  }
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;

 private:
  core::Engine& engine_ = core::Engine::get();
  core::Flushes& flushes_;
};

class PlanReader {
 public:
  explicit PlanReader(const backend::Trace& trace)
      : trace_(trace), plan_(trace.executable->plan), kernels_before_(plan_.graph.nodes.size()) {}

  CapturedPlan read(const core::Flushes::Flush& flush) {
    CapturedPlan captured;
    captured.cause = flush.cause;
    captured.flushed_by = describe(flush.call, "");
    captured.text = ir::to_text(plan_, {.reasons = true});
    for (const ir::Step& step : plan_.steps) take(step, captured);
    for (const auto& launch : trace_.launches) captured.launches.push_back(describe(launch));
    return captured;
  }

 private:
  void take(const ir::Step& step, CapturedPlan& captured) {
    using Kind = ir::Step::Kind;
    if (step.kind == Kind::kPublish) return;
    kernels_before_[step.node] = captured.kernels.size();
    if (step.kind == Kind::kKernel) {
      captured.kernels.push_back(describe(plan_.graph.nodes[step.node]));
    } else if (step.kind == Kind::kWait || step.kind == Kind::kPendingWait) {
      captured.waits.push_back({describe(plan_.slots.bucket_of(step.node).slots),
                                captured.kernels.size(), step.kind == Kind::kPendingWait});
    }
  }

  CapturedLaunch describe(const backend::Trace::Launch& launch) const {
    const ir::NodeId first = plan_.slots.slots[launch.slots.front()].node;
    const ir::CollectiveClass key = ir::class_of(plan_.graph, plan_.graph.nodes[first]);
    CapturedLaunch captured{std::string(key.op->name), key.group, describe(launch.slots)};
    for (const int32_t slot : launch.slots) {
      for (const ir::ValueId result : trace_.executable->start_of(slot).results) {
        captured.bytes += plan_.graph.values[result].bytes();
      }
    }
    captured.kernels_before = kernels_before_[launch.point];
    captured.overlap = kernels_before_[plan_.slots.bucket_of(first).wait] - captured.kernels_before;
    captured.is_early = !plan_.graph.nodes[launch.point].is_collective();
    return captured;
  }

  std::vector<CapturedCall> describe(const std::vector<int32_t>& slots) const {
    std::vector<CapturedCall> calls;
    calls.reserve(slots.size());
    for (const int32_t slot : slots) calls.push_back(describe(trace_.executable->start_of(slot)));
    return calls;
  }

  CapturedCall describe(const ir::Node& node) const {
    return describe(trace_.calls[node.origin], node.op->name);
  }

  static CapturedCall describe(backend::Call call, std::string_view fallback) {
    return {std::string(call.name != nullptr ? call.name : fallback),
            backend::source_line(call.site)};
  }

  const backend::Trace& trace_;
  const ir::Plan& plan_;
  std::vector<size_t> kernels_before_;  // By node.
};

template <typename Item>
std::vector<Item> of_all(const std::vector<CapturedPlan>& plans,
                         std::vector<Item> CapturedPlan::*list) {
  std::vector<Item> all;
  for (const CapturedPlan& plan : plans) {
    all.insert(all.end(), (plan.*list).begin(), (plan.*list).end());
  }
  return all;
}

}  // namespace

std::vector<CapturedLaunch> Capture::launches() const {
  return of_all(plans, &CapturedPlan::launches);
}

std::vector<CapturedWait> Capture::waits() const { return of_all(plans, &CapturedPlan::waits); }

Capture capture_plans(const std::function<void()>& block) {
  TARRY_CALL("capture_plans");
  flush();
  core::Flushes flushes;
  {
    const Listening listening(flushes);
    {
      const core::CallOverride users_own({});
      block();
    }
    synchronize();
  }
  Capture capture;
  for (const auto& each : flushes.list) capture.plans.push_back(PlanReader(*each.trace).read(each));
  return capture;
}

}  // namespace tarry
