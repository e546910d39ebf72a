// tarry stats: how much of everything.
#include <nlohmann/json.hpp>

#include <numeric>

#include "ir/payload.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/flushed.h"

namespace tarry::inspect {
namespace {

constexpr size_t kMostPlans = 20;

struct Traffic {
  int64_t collectives = 0;
  double bytes = 0;
};

struct RankStats {
  const Rank& rank;
  Figures totals = totals_of(rank);
  int64_t compilations =
      std::reduce(rank.dump.summary.compilations.begin(), rank.dump.summary.compilations.end());
  int64_t cache_hits = std::max<int64_t>(totals.flushes - compilations, 0);
  int64_t peak_bytes = std::max(rank.dump.summary.peak_bytes, totals.peak_bytes);
  SteadyStep step = rank.steady_step();
};

// By group and op, over the whole dump.
std::map<std::pair<int, std::string_view>, Traffic> traffic_of(const Rank& rank) {
  std::map<std::pair<int, std::string_view>, Traffic> traffic;
  for (size_t number = 0; number < rank.dump.plans.size(); ++number) {
    const ir::Plan& plan = *rank.dump.plans[number].plan;
    const int64_t runs = rank.plan_runs[number];
    for (const ir::Slot& slot : plan.slots.slots) {
      const ir::Node& start = plan.graph.nodes[slot.node];
      Traffic& entry = traffic[{ir::class_of(plan.graph, start).group, start.op->name}];
      entry.collectives += runs;
      entry.bytes += static_cast<double>(runs) * ir::payload_bytes(plan.graph, start);
    }
  }
  return traffic;
}

std::vector<int> members_of(const Rank& rank, int group) {
  const auto found = rank.dump.summary.groups.find(group);
  return found != rank.dump.summary.groups.end() ? found->second.ranks : std::vector<int>();
}

Plans plans_or_all(const Rank& rank, const Plans& asked) {
  Plans all(rank.dump.plans.size());
  std::iota(all.begin(), all.end(), 0);
  return asked.empty() ? all : asked;
}

Json json_of(const RankStats& stats, const Plans& asked) {
  const Rank& rank = stats.rank;
  Json json{{"rank", rank.number()},
            {"totals", to_json(stats.totals)},
            {"compilations", stats.compilations},
            {"cache_hits", stats.cache_hits},
            {"peak_bytes", stats.peak_bytes},
            {"step", to_json(figures_of(rank, stats.step))},
            {"plans", Json::array()},
            {"groups", Json::array()}};
  json["step"]["repeats"] = stats.step.repeats;
  json["step"]["plans"] = Json::array();
  for (const SteadyStep::Part& part : stats.step.parts) {
    json["step"]["plans"].push_back(rank.dump.flushes[part.flush].plan);
  }
  for (const int plan : plans_or_all(rank, asked)) {
    const Figures figures = Flushed(rank, rank.usual_flush(plan)).figures();
    json["plans"].push_back({{"plan", plan}, {"runs", rank.plan_runs[plan]}});
    json["plans"].back().update(to_json(figures));
  }
  for (const auto& [key, traffic] : traffic_of(rank)) {
    json["groups"].push_back({{"group", key.first},
                              {"ranks", members_of(rank, key.first)},
                              {"op", key.second},
                              {"collectives", traffic.collectives},
                              {"payload_bytes", traffic.bytes}});
  }
  return json;
}

// "~" marks a prediction.
std::string time_text(const Figures& figures, double seconds) {
  return (figures.is_measured ? "" : "~") + seconds_text(seconds);
}

Row with_counts(Row row, const Figures& figures, int64_t peak_bytes) {
  for (const int64_t count :
       {figures.ops, figures.kernels, figures.collectives, figures.launches, figures.waits}) {
    row.push_back(number_text(count));
  }
  row.insert(row.end(),
             {bytes_text(static_cast<double>(peak_bytes)), time_text(figures, figures.seconds),
              time_text(figures, figures.exposed_seconds),
              figures.is_measured ? seconds_text(figures.idle_seconds()) : "?"});
  return row;
}

Row heading(Row row) {
  row.insert(row.end(), {"ops", "kernels", "collectives", "launches", "waits", "peak", "time",
                         "exposed", "idle"});
  return row;
}

void print_totals(const std::vector<RankStats>& all, Console& console) {
  const ir::dump::Header& header = all.front().rank.dump.header;
  console.line("{}", console.bold(fmt::format("{} on {}, in all", header.program,
                                              counted(header.world_size, "rank"))));
  std::vector<Row> rows{heading({"rank", "flushes", "compiled", "cache hits"})};
  for (const RankStats& each : all) {
    rows.push_back(
        with_counts({std::to_string(each.rank.number()), number_text(each.totals.flushes),
                     number_text(each.compilations), number_text(each.cache_hits)},
                    each.totals, each.peak_bytes));
  }
  console.table(rows);
}

void print_steps(const std::vector<RankStats>& all, Console& console) {
  std::vector<Row> rows{heading({"rank", "repeats", "plans"})};
  for (const RankStats& each : all) {
    if (each.step.repeats < 2) continue;
    std::vector<int> plans;
    plans.reserve(each.step.parts.size());
    for (const auto& part : each.step.parts)
      plans.push_back(each.rank.dump.flushes[part.flush].plan);
    const Figures figures = figures_of(each.rank, each.step);
    rows.push_back(with_counts(
        {std::to_string(each.rank.number()), number_text(each.step.repeats), list_text(plans)},
        figures, figures.peak_bytes));
  }
  if (rows.size() == 1) return;
  console.gap();
  console.line("{}", console.bold("One steady step"));
  console.table(rows);
}

void print_plans(const Rank& rank, const Plans& asked, Console& console) {
  Plans plans = plans_or_all(rank, asked);
  const bool is_cut = asked.empty() && plans.size() > kMostPlans;
  if (is_cut) {
    std::ranges::stable_sort(plans, std::greater(), [&](int plan) { return rank.plan_runs[plan]; });
    plans.resize(kMostPlans);
  }
  std::vector<Row> rows{heading({"plan", "runs"})};
  for (const int plan : plans) {
    const Figures figures = Flushed(rank, rank.usual_flush(plan)).figures();
    rows.push_back(with_counts({std::to_string(plan), number_text(rank.plan_runs[plan])}, figures,
                               figures.peak_bytes));
  }
  if (plans.empty()) return;
  console.gap();
  console.line(
      "{}{}", console.bold(fmt::format("One run of each plan of rank {}", rank.number())),
      is_cut ? fmt::format(" (the {} most used of {})", kMostPlans, rank.dump.plans.size()) : "");
  console.table(rows);
}

void print_traffic(const Rank& rank, Console& console) {
  std::vector<Row> rows{{"group", "ranks", "op", "collectives", "payload"}};
  for (const auto& [key, traffic] : traffic_of(rank)) {
    rows.push_back({std::to_string(key.first), list_text(members_of(rank, key.first)),
                    std::string(key.second), number_text(traffic.collectives),
                    bytes_text(traffic.bytes)});
  }
  if (rows.size() == 1) return;
  console.gap();
  console.line("{}",
               console.bold(fmt::format("The collectives of rank {}, in all", rank.number())));
  console.table(rows, 3);
}

}  // namespace

void stats(const Input& input, const Plans& plans, Console& console) {
  std::vector<RankStats> all;
  all.reserve(input.ranks.size());
  for (const Rank& rank : input.ranks) all.push_back({rank});
  if (console.wants_json) {
    const ir::dump::Header& header = input.ranks.front().dump.header;
    Json json{{"program", header.program}, {"world_size", header.world_size}};
    for (const RankStats& each : all) json["ranks"].push_back(json_of(each, plans));
    return console.json(json);
  }
  print_totals(all, console);
  print_steps(all, console);
  print_plans(input.ranks.front(), plans, console);
  print_traffic(input.ranks.front(), console);
  if (std::ranges::all_of(all, [](const RankStats& each) { return each.totals.is_measured; }))
    return;
  console.gap();
  console.line("~ marks a prediction. A dump made with --profile has measured times.");
}

}  // namespace tarry::inspect
