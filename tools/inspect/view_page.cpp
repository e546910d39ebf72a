// tarry view: the data of the page. page/scene.js describes it.
#include <nlohmann/json.hpp>

#include "ir/ops/ops.h"
#include "ir/text.h"
#include "tools/inspect/answers.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/lanes.h"

namespace tarry::inspect {
namespace {

constexpr std::string_view kPage =
#include "page.inc"
    ;
constexpr std::string_view kDataMark = "{{data}}";

// Beyond the first scene. A browser takes some seconds for each million.
constexpr int64_t kMostNodes = 200'000;

// The wait of a large bucket could take a second to lay out.
std::string text_of(const ir::Graph& graph, const ir::Node& node) {
  constexpr size_t kLongest = 2000;
  std::string text = ir::to_text(graph, node);
  if (text.size() > kLongest) text.erase(kLongest).append("...");
  return text;
}

class SceneWriter {
 public:
  explicit SceneWriter(const Flushed& flushed)
      : flushed_(flushed), plan_(flushed.plan), shown_as_(plan_.graph.nodes.size(), ir::kNone) {
    const std::vector<ir::Node>& nodes = flushed.compiled.recorded.nodes;
    fence_ = std::ranges::find(nodes, &ir::ops::fence, &ir::Node::op) - nodes.begin();
  }

  Json run(bool is_steady) && {
    Json scene{
        {"rank", flushed_.rank.number()},
        {"plan", flushed_.flush.plan},
        {"runs", flushed_.rank.plan_runs[flushed_.flush.plan]},
        {"steady", is_steady},
        {"flush", fmt::format("{} by {}", flushed_.flush.cause, call_text(flushed_.flusher()))},
        {"figures", to_json(flushed_.figures())},
        {"duration", flushed_.timeline.end()}};
    scene["steps"] = steps();
    scene["recorded"] = recorded();
    const Lanes lanes(plan_);
    scene["lanes"] = lanes.names;
    scene["launches"] = Json::array();
    for (const auto& launch : flushed_.timeline.launches) {
      scene["launches"].push_back(describe(launch, lanes));
    }
    scene["texts"] = std::move(texts_);
    return scene;
  }

 private:
  size_t number_of(std::string text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(std::move(text));
    return entry->second;
  }

  size_t kind_of(const ir::Node& node) {
    if (node.is(ir::ops::wait)) return number_of("wait");
    if (node.is_collective() || node.is(ir::ops::early)) return number_of("start");
    if (is_optimizers(flushed_.call_at(node.origin))) return number_of("update");
    return number_of(node.origin < fence_ ? "forward" : "backward");
  }

  Json steps() {
    const Reasons reasons(plan_.graph);
    const std::vector<int64_t> live = live_bytes(plan_);
    const auto nanoseconds = [](double seconds) { return std::round(seconds * 1e9); };
    Json rows = Json::array();
    for (size_t i = 0; i < plan_.steps.size(); ++i) {
      const ir::Step& step = plan_.steps[i];
      if (step.kind == ir::Step::Kind::kPublish) continue;
      const ir::Node& node = plan_.graph.nodes[step.node];
      const ir::Span& span = flushed_.timeline.steps[i];
      shown_as_[step.node] = static_cast<int32_t>(rows.size());
      Json& row = rows.emplace_back(Json::array(
          {text_of(plan_.graph, node), kind_of(node), number_of(call_text(flushed_.call_of(node))),
           node.origin, nanoseconds(span.begin), nanoseconds(span.end), live[i]}));
      for (const ir::Reason* reason : reasons.about(node)) {
        row.push_back(number_of(flushed_.text_of(*reason)));
      }
    }
    return rows;
  }

  Json recorded() {
    const ir::Graph& graph = flushed_.compiled.recorded;
    Json rows = Json::array();
    for (const ir::Node& node : graph.nodes) {
      rows.push_back(Json::array(
          {text_of(graph, node), kind_of(node), number_of(call_text(flushed_.call_of(node)))}));
    }
    return rows;
  }

  Json describe(const ir::Timeline::Launch& launch, const Lanes& lanes) const {
    Json members = Json::array();
    for (const int32_t slot : launch.slots)
      members.push_back(shown_as_[plan_.slots.slots[slot].node]);
    const ir::NodeId first = plan_.slots.slots[launch.slots.front()].node;
    return {
        {"lane", lanes.of(launch)},        {"text", bucket_text(plan_, launch.slots)},
        {"begin", launch.span.begin},      {"end", launch.span.end},
        {"from", shown_as_[launch.point]}, {"wait", shown_as_[plan_.slots.bucket_of(first).wait]},
        {"members", std::move(members)}};
  }

  const Flushed& flushed_;
  const ir::Plan& plan_;
  int64_t fence_ = 0;
  std::vector<int32_t> shown_as_;  // By node.
  std::map<std::string, size_t> numbers_;
  std::vector<std::string> texts_;
};

struct Choice {
  const Rank* rank;
  int32_t flush;
  bool is_steady;
};

// Every rank's steady step comes before any other plan.
std::vector<Choice> choose(const Input& input, const Plans& plans) {
  std::vector<Choice> choices;
  std::set<std::pair<const Rank*, int32_t>> seen;
  const auto add = [&](const Rank& rank, int32_t flush, bool is_steady) {
    if (seen.emplace(&rank, rank.dump.flushes[flush].plan).second) {
      choices.push_back({&rank, flush, is_steady});
    }
  };
  for (const Rank& rank : input.ranks) {
    const SteadyStep step = rank.step_of(plans);
    for (const SteadyStep::Part& part : step.parts) add(rank, part.flush, step.repeats > 1);
  }
  for (const Rank& rank : input.ranks) {
    for (int32_t plan = 0; plans.empty() && plan < std::ssize(rank.dump.plans); ++plan) {
      add(rank, rank.usual_flush(plan), false);
    }
  }
  return choices;
}

// Within a script element, only "<" can end or change the parsing. In JSON it is always in a
// string.
std::string embedded(const Json& data) {
  std::string text;
  for (const char letter : data.dump(-1, ' ', true, Json::error_handler_t::replace)) {
    letter == '<' ? text += "\\u003c" : text += letter;
  }
  return text;
}

}  // namespace

void view_as_page(const Input& input, const Plans& plans, Console& console) {
  const std::vector<Choice> choices = choose(input, plans);
  if (choices.empty()) refuse("{}: it has no plan", input.ranks[0].file);
  Json scenes = Json::array();
  int64_t nodes = 0;
  for (const auto& [rank, flush, is_steady] : choices) {
    nodes += std::ssize(rank->dump.flushes[flush].calls);
    if (nodes > kMostNodes && !scenes.empty()) break;
    scenes.push_back(SceneWriter(Flushed(*rank, flush)).run(is_steady));
  }
  const size_t left_out = choices.size() - scenes.size();
  const Json data{{"program", input.ranks[0].dump.header.program},
                  {"left_out", left_out},
                  {"scenes", std::move(scenes)}};
  console.text = kPage;
  console.text.replace(kPage.find(kDataMark), kDataMark.size(), embedded(data));
}

}  // namespace tarry::inspect
