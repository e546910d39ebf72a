// tarry check: whether each plan is legal, and the ranks match.
#include <nlohmann/json.hpp>

#include <sstream>
#include <tuple>

#include "ir/ops/ops.h"
#include "ir/payload.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/party.h"

namespace tarry::inspect {
namespace {

using ir::dump::Ending;

Party party_in(int group, int64_t missed, const Rank& rank) {
  return {rank, missed, [&](const ir::Plan& plan) {
            Party::Items items;
            for (int32_t slot = 0; slot < std::ssize(plan.slots.slots); ++slot) {
              const ir::Node& start = plan.start_of(slot);
              if (start.is(ir::ops::exchange) || ir::class_of(plan.graph, start).group != group)
                continue;
              items.push_back({slot, ir::descriptor_of(plan.graph, start)});
            }
            return items;
          }};
}

// The sends from one rank of the world to another, within a group.
using Route = std::tuple<int, int, int>;

// Calls visit(route, is_send, slot, type) for each send and receive.
template <typename Visit>
void for_each_transfer(const Rank& rank, const ir::Plan& plan, Visit visit) {
  for (int32_t slot = 0; slot < std::ssize(plan.slots.slots); ++slot) {
    const ir::Node& start = plan.start_of(slot);
    const auto attrs = ir::CollectiveAttrs::unpack(start.attrs);
    const auto group = rank.dump.summary.groups.find(attrs.group);
    if (!start.is(ir::ops::exchange) || group == rank.dump.summary.groups.end() ||
        attrs.size != std::ssize(group->second.ranks)) {
      continue;
    }
    const size_t sends = start.operands.size();
    for (size_t i = 0; i < attrs.list.size(); ++i) {
      const int peer = group->second.ranks[attrs.list[i]];
      if (i < sends) {
        visit(Route{attrs.group, rank.number(), peer}, true, slot,
              ir::operand_type(plan.graph, start.operands[i]));
      } else {
        visit(Route{attrs.group, peer, rank.number()}, false, slot,
              plan.graph.values[start.results[i - sends]]);
      }
    }
  }
}

Party party_on(const Route& route, bool sends, const Rank& rank) {
  return {rank, 0, [&](const ir::Plan& plan) {
            Party::Items items;
            for_each_transfer(rank, plan,
                              [&](Route on, bool is_send, int32_t slot, const ir::Type& type) {
                                if (on == route && is_send == sends)
                                  items.push_back({slot, ir::to_string(type)});
                              });
            return items;
          }};
}

class Checker {
 public:
  explicit Checker(const Input& input) {
    for (const std::string& cause : input.unreadable) findings.push_back({"incomplete", cause});
    for (const Rank& rank : input.ranks) check_alone(rank);
    check_groups();
    check_transfers();
    report_failures(input);
    note_missing(input);
    // Ranks wait for one that has failed, or for each other in a cycle, but that is an effect.
    std::ranges::stable_sort(findings, {},
                             [](const Finding& each) { return each.kind == "waiting"; });
  }

  std::vector<Finding> findings;
  std::vector<std::string> notes;  // What could not be checked.
  int64_t plans = 0;
  int64_t collectives = 0;  // That two ranks or more were compared on.

 private:
  void check_alone(const Rank& rank) {
    const size_t earlier = findings.size();
    plans += std::ssize(rank.dump.plans);
    for (size_t plan = 0; plan < rank.dump.plans.size(); ++plan) {
      if (rank.dump.plans[plan].plan) continue;
      findings.push_back({"illegal_plan", fmt::format("{}: plan {} {}", rank.file, plan,
                                                      rank.dump.plans[plan].problem)});
    }
    if (!rank.dump.has_summary) {
      findings.push_back(
          {"incomplete", fmt::format("{}: {}, so the order of its collectives is lost", rank.file,
                                     rank.dump.damage)});
    }
    if (findings.size() == earlier) comparable_[rank.number()] = &rank;
    const ir::dump::Summary& summary = rank.dump.summary;
    if (summary.ending != Ending::kOpen || !rank.dump.has_summary) return;
    notes.push_back(fmt::format(
        "Rank {} has not ended its dump: it crashed, was killed, or is still running.{}",
        rank.number(),
        summary.whereabouts.empty() ? "" : " Its state: " + summary.whereabouts + "."));
  }

  void check_groups() {
    std::map<int, Parties> groups;
    for (const auto& [number, rank] : comparable_) {
      for (const auto& [id, group] : rank->dump.summary.groups) {
        groups[id].push_back(party_in(id, group.missed, *rank));
      }
    }
    std::erase_if(groups, [](const auto& group) { return group.second.size() < 2; });
    add(find_cycle(groups));
    for (const auto& [id, parties] : groups) {
      add(find_divergence(parties, [group = id](int64_t number) {
        return fmt::format("collective {} of group {}", number, group);
      }));
      count_compared(parties);
    }
  }

  // They have no numbers of their own, so only dumps that have them all can be compared.
  void check_transfers() {
    std::set<Route> routes;
    for (const auto& [number, rank] : comparable_) {
      for (const ir::dump::Compiled& compiled : rank->dump.plans) {
        for_each_transfer(*rank, *compiled.plan,
                          [&](Route route, auto&&...) { routes.insert(route); });
      }
    }
    const auto has_all = [&](int rank) {
      return comparable_.contains(rank) && comparable_[rank]->dump.header.is_from_start;
    };
    for (const Route& route : routes) {
      const int from = std::get<1>(route);
      const int to = std::get<2>(route);
      if (!has_all(from) || !has_all(to)) continue;
      Parties parties{party_on(route, true, *comparable_[from]),
                      party_on(route, false, *comparable_[to])};
      parties[0].label = "a send of ";
      parties[1].label = "a receive of ";
      count_compared(parties);
      add(find_divergence(parties, [&](int64_t number) {
        return fmt::format("send {} from rank {} to rank {} in group {}", number, from, to,
                           std::get<0>(route));
      }));
    }
  }

  // Ranks are told the same first cause, and may add lines of their own.
  void report_failures(const Input& input) {
    std::map<std::string, std::vector<const Rank*>> by_cause;
    for (const Rank& rank : input.ranks) {
      const std::string& failure = rank.dump.summary.failure;
      if (!failure.empty()) by_cause[failure.substr(0, failure.find('\n'))].push_back(&rank);
    }
    for (const auto& [cause, ranks] : by_cause) {
      std::vector<int> numbers;
      numbers.reserve(ranks.size());
      for (const Rank* rank : ranks) numbers.push_back(rank->number());
      Finding finding{"failure", fmt::format("The job failed on rank{} {}",
                                             ranks.size() == 1 ? "" : "s", list_text(numbers))};
      std::istringstream lines(ranks[0]->dump.summary.failure);
      for (std::string line; std::getline(lines, line);) finding.details.push_back(line);
      findings.push_back(std::move(finding));
    }
  }

  void note_missing(const Input& input) {
    std::vector<int> missing;
    auto next = input.ranks.begin();
    for (int rank = 0; rank < input.ranks[0].dump.header.world_size; ++rank) {
      if (next != input.ranks.end() && next->number() == rank) {
        ++next;
      } else {
        missing.push_back(rank);
      }
    }
    if (missing.empty()) return;
    notes.push_back(fmt::format("No dump was read for rank{} {}.", missing.size() == 1 ? "" : "s",
                                list_text(missing)));
  }

  void count_compared(const Parties& parties) {
    int64_t begin = 0;
    int64_t end = INT64_MAX;
    for (const Party& party : parties) {
      begin = std::max(begin, party.first);
      end = std::min(end, party.sequence.end());
    }
    collectives += std::max<int64_t>(end - begin, 0);
  }

  void add(std::optional<Finding> finding) {
    if (finding) findings.push_back(std::move(*finding));
  }

  std::map<int, const Rank*> comparable_;
};

}  // namespace

bool check(const Input& input, Console& console) {
  const Checker checker(input);
  if (console.wants_json) {
    Json json{{"ranks", input.ranks.size()},
              {"plans", checker.plans},
              {"collectives", checker.collectives},
              {"findings", Json::array()},
              {"notes", checker.notes}};
    for (const auto& [kind, headline, details] : checker.findings) {
      json["findings"].push_back({{"kind", kind}, {"headline", headline}, {"details", details}});
    }
    console.json(json);
    return checker.findings.empty();
  }
  for (const Finding& finding : checker.findings) {
    console.gap();
    console.line("{}", console.red(finding.headline));
    for (const std::string& detail : finding.details) console.line("  {}", detail);
  }
  if (checker.findings.empty()) {
    console.line("{} in {} of {}, with {} compared.", console.green("Nothing is wrong"),
                 counted(checker.plans, "plan"), counted(std::ssize(input.ranks), "rank"),
                 counted(checker.collectives, "collective"));
  }
  if (!checker.notes.empty()) console.gap();
  for (const std::string& note : checker.notes) console.line("{}", note);
  return checker.findings.empty();
}

}  // namespace tarry::inspect
