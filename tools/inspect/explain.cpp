// tarry explain: chooses among the answers, and prints them.
#include <nlohmann/json.hpp>

#include <numeric>

#include "tools/inspect/answers.h"
#include "tools/inspect/commands.h"

namespace tarry::inspect {
namespace {

constexpr size_t kInOverview = 4;

struct Topic {
  std::string_view name;
  std::string_view question;
  Answers (*about_rank)(const Rank&);
  Answers (*about_plan)(const Flushed&);
};

constexpr Topic kTopics[] = {
    {"flushes", "Why did it flush?", why_it_flushed, nullptr},
    {"plans", "Why was each plan compiled?", why_it_compiled, nullptr},
    {"waits", "What pins each wait?", nullptr, why_it_waits},
    {"buckets", "Why does each bucket end where it does?", nullptr, why_buckets_end},
    {"moves", "Which ops made data move between ranks?", nullptr, why_data_moves},
    {"kernels", "Why were ops left unfused, copied or put off?", nullptr, why_kernels_end},
};

// A dump has no folders in its lines.
bool is_at(const Call& call, std::string_view line) {
  line.remove_prefix(line.rfind('/') + 1);
  return call.line == line || (call.line.starts_with(line) && call.line[line.size()] == ':');
}

bool concerns(const Answer& answer, std::string_view line) {
  const auto is_here = [&](const Call& call) { return is_at(call, line); };
  const auto is_cause = [&](const Answer::Because& each) {
    return each.cause && is_here(*each.cause);
  };
  return is_here(answer.subject) || std::ranges::any_of(answer.related, is_here) ||
         std::ranges::any_of(answer.reasons, is_cause);
}

// A line is looked for everywhere. Otherwise it is the steady step that matters.
std::vector<int32_t> flushes_to_explain(const Rank& rank, const ExplainOptions& options) {
  std::vector<int32_t> flushes;
  if (options.plans.empty() && !options.line.empty()) {
    flushes.resize(rank.dump.flushes.size());
    std::iota(flushes.begin(), flushes.end(), 0);
    return flushes;
  }
  for (const SteadyStep::Part& part : rank.step_of(options.plans).parts) {
    if (std::ranges::count(flushes, part.flush) == 0) flushes.push_back(part.flush);
  }
  return flushes;
}

Answers answers_on(const Topic& topic, const Rank& rank, const ExplainOptions& options) {
  const std::vector<int32_t> flushes = flushes_to_explain(rank, options);
  Answers answers;
  if (topic.about_rank != nullptr) answers = topic.about_rank(rank);
  for (size_t i = 0; topic.about_plan != nullptr && i < flushes.size(); ++i) {
    std::ranges::move(topic.about_plan(Flushed(rank, flushes[i])), std::back_inserter(answers));
  }
  std::erase_if(answers, [&](const Answer& answer) {
    return (!options.plans.empty() && std::ranges::count(options.plans, answer.plan) == 0) ||
           (!options.line.empty() && !concerns(answer, options.line));
  });
  std::ranges::stable_sort(answers, std::greater(), &Answer::weight);
  return answers;
}

Json json_of(const Answer& answer, const Topic& topic, const Rank& rank) {
  Json json{{"rank", rank.number()}, {"topic", topic.name},
            {"plan", answer.plan},   {"call", to_json(&answer.subject)},
            {"fact", answer.fact},   {"reasons", Json::array()}};
  for (const auto& [text, cause] : answer.reasons) {
    json["reasons"].push_back({{"text", text}, {"cause", to_json(cause ? &*cause : nullptr)}});
  }
  return json;
}

void print(const Answers& answers, size_t most, const Topic& topic, const Rank& rank,
           Console& console) {
  console.gap();
  console.line("{} {}", console.bold(topic.question),
               console.dim(fmt::format("(rank {})", rank.number())));
  for (size_t i = 0; i < std::min(most, answers.size()); ++i) {
    const Answer& answer = answers[i];
    console.line("  {}: {}{}", console.cyan(call_text(answer.subject)), answer.fact,
                 topic.about_plan ? console.dim(fmt::format(" (plan {})", answer.plan)) : "");
    for (const auto& [text, cause] : answer.reasons) {
      console.line("      {}{}", text, cause ? ": " + console.cyan(call_text(*cause)) : "");
    }
  }
  if (answers.size() <= most) return;
  console.line("  {}", console.dim(fmt::format("and {} more under the topic '{}'",
                                               answers.size() - most, topic.name)));
}

}  // namespace

std::vector<std::string> explain_topics() {
  std::vector<std::string> names;
  for (const Topic& topic : kTopics) names.emplace_back(topic.name);
  return names;
}

void explain(const Input& input, const ExplainOptions& options, Console& console) {
  const size_t most = options.topic.empty() && options.line.empty() ? kInOverview : SIZE_MAX;
  Json json = Json::array();
  for (const Rank& rank : input.ranks) {
    for (const Topic& topic : kTopics) {
      if (!options.topic.empty() && options.topic != topic.name) continue;
      const Answers answers = answers_on(topic, rank, options);
      if (console.wants_json) {
        for (const Answer& answer : answers) json.push_back(json_of(answer, topic, rank));
      } else if (!answers.empty()) {
        print(answers, most, topic, rank, console);
      }
    }
  }
  if (console.wants_json) return console.json({{"answers", std::move(json)}});
  if (!console.text.empty()) return;
  console.line("There is nothing to explain {}.", !options.line.empty()   ? "at that line"
                                                  : options.plans.empty() ? "in the steady step"
                                                                          : "in that plan");
}

}  // namespace tarry::inspect
