// tarry view --format perfetto: a step in the Trace Event format, with a process for each rank.
// Ranks share no clock, so each one's step starts at zero.
#include <nlohmann/json.hpp>

#include "ir/text.h"
#include "tools/inspect/answers.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/lanes.h"

namespace tarry::inspect {
namespace {

constexpr size_t kCompute = 0;

class TraceWriter {
 public:
  void add(const Rank& rank, const SteadyStep& step) {
    rank_ = rank.number();
    start_ = 0;
    threads_.clear();
    const bool is_measured = figures_of(rank, step).is_measured;
    name("process_name", kCompute,
         fmt::format("rank {} ({})", rank_, is_measured ? "measured" : "predicted"));
    thread_of("compute");
    for (const SteadyStep::Part& part : step.parts) {
      const Flushed flushed(rank, part.flush);
      add_launches(flushed, add_steps(flushed));
      start_ += flushed.timeline.end();
    }
  }

  Json events = Json::array();

 private:
  Json& event(std::string_view phase, std::string_view name, size_t thread, double seconds) {
    return events.emplace_back(Json{{"ph", phase},
                                    {"name", name},
                                    {"pid", rank_},
                                    {"tid", thread},
                                    {"ts", (start_ + seconds) * 1e6}});
  }

  void name(std::string_view what, size_t thread, const std::string& text) {
    event("M", what, thread, 0)["args"] = {{"name", text}};
  }

  size_t thread_of(const std::string& lane) {
    const auto [entry, is_new] = threads_.try_emplace(lane, threads_.size());
    if (is_new) name("thread_name", entry->second, lane);
    return entry->second;
  }

  void slice(std::string_view name, size_t thread, ir::Span span, Json arguments) {
    event("X", name, thread, span.begin)
        .update({{"dur", span.seconds() * 1e6}, {"args", std::move(arguments)}});
  }

  void arrow(size_t from, double sent, size_t to, double received) {
    event("s", "edge", from, sent).update({{"cat", "edge"}, {"id", ++arrows_}});
    event("f", "edge", to, received).update({{"cat", "edge"}, {"id", arrows_}, {"bp", "e"}});
  }

  // Gives each node's span.
  std::vector<ir::Span> add_steps(const Flushed& flushed) {
    const ir::Plan& plan = flushed.plan;
    const Reasons reasons(plan.graph);
    const std::vector<int64_t> live = live_bytes(plan);
    std::vector<ir::Span> spans(plan.graph.nodes.size());
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      if (plan.steps[i].kind == ir::Step::Kind::kPublish) continue;
      const ir::Node& node = plan.graph.nodes[plan.steps[i].node];
      const ir::Span span = spans[plan.steps[i].node] = flushed.timeline.steps[i];
      Json arguments{{"plan", flushed.flush.plan},
                     {"node", ir::to_text(plan.graph, node)},
                     {"call", call_text(flushed.call_of(node))}};
      for (const ir::Reason* reason : reasons.about(node)) {
        arguments["reasons"].push_back(flushed.text_of(*reason));
      }
      slice(node.op->name, kCompute, span, std::move(arguments));
      event("C", "memory", kCompute, span.begin)["args"] = {{"live bytes", live[i]}};
    }
    return spans;
  }

  void add_launches(const Flushed& flushed, const std::vector<ir::Span>& spans) {
    const ir::Plan& plan = flushed.plan;
    const Lanes lanes(plan);
    for (const ir::Timeline::Launch& launch : flushed.timeline.launches) {
      const size_t thread = thread_of(lanes.names[lanes.of(launch)]);
      const ir::NodeId last = plan.slots.slots[launch.slots.back()].node;
      slice(bucket_text(plan, launch.slots), thread, launch.span,
            {{"call", call_text(flushed.call_of(plan.graph.nodes[last]))}});
      arrow(kCompute, spans[launch.point].begin, thread, launch.span.begin);
      const ir::Span& wait = spans[plan.slots.bucket_of(last).wait];
      if (wait.end >= launch.span.end) arrow(thread, launch.span.begin, kCompute, wait.end);
    }
  }

  int rank_ = 0;
  double start_ = 0;
  int64_t arrows_ = 0;
  std::map<std::string, size_t> threads_;
};

}  // namespace

void view_as_trace(const Input& input, const Plans& plans, Console& console) {
  TraceWriter writer;
  for (const Rank& rank : input.ranks) writer.add(rank, rank.step_of(plans));
  const Json trace{{"displayTimeUnit", "ms"}, {"traceEvents", std::move(writer.events)}};
  console.line("{}", trace.dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace tarry::inspect
