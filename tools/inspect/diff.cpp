// tarry diff: what changed between two ranks, plans or runs.
#include <nlohmann/json.hpp>

#include <span>

#include "ir/hash.h"
#include "tools/inspect/commands.h"
#include "tools/inspect/difference.h"
#include "tools/inspect/flushed.h"

namespace tarry::inspect {
namespace {

constexpr size_t kContext = 2;
// An exact diff takes time that is quadratic in its length.
constexpr size_t kWindow = 2000;

// Source lines move between runs, so they are shown but not compared.
struct Line {
  std::string text;
  Call call;
};

// On a mesh, two ranks do the same things in different groups. This pairs them off in order.
using GroupNames = std::map<int64_t, int64_t>;

GroupNames groups_to_rename(const Rank& before, const Rank& after) {
  const auto& groups = before.dump.summary.groups;
  GroupNames names;
  if (groups.size() != after.dump.summary.groups.size()) return names;
  auto counterpart = groups.begin();
  for (const auto& [id, group] : after.dump.summary.groups) {
    if (const int other = (counterpart++)->first; other != id) names[id] = other;
  }
  return names;
}

class Side {
 public:
  Side(const DiffSide& side, bool as_planned, GroupNames group_names)
      : rank(side.rank),
        step(rank.step_of(side.plans)),
        figures(figures_of(rank, step)),
        as_planned_(as_planned),
        group_names_(std::move(group_names)) {
    std::vector<int> plans;
    for (const auto& [number, count] : step.parts) {
      const Flushed flushed(rank, number);
      const ir::Graph graph = graph_of(flushed.flush.plan);
      for (const ir::Node& node : graph.nodes)
        add(signature_of(graph, node), flushed.call_of(node));
      add(fmt::format("flush for {}{}", flushed.flush.cause,
                      count == 1 ? "" : fmt::format(", and all that {} times", count)),
          flushed.flusher());
      plans.push_back(flushed.flush.plan);
    }
    title = fmt::format("{}: {}plan{} {}", rank.file, side.plans.empty() ? "the steady step, " : "",
                        plans.size() == 1 ? "" : "s", plans.empty() ? "none" : list_text(plans));
  }

  const ir::dump::Flush& flush(size_t part) const {
    return rank.dump.flushes[step.parts[part].flush];
  }

  ir::Graph graph_of(int32_t plan) const {
    const ir::dump::Compiled& compiled = rank.dump.plans[plan];
    ir::Graph graph = as_planned_ ? compiled.plan->graph : compiled.recorded;
    for (ir::Node& node : graph.nodes) {
      if (!node.is_collective() || !group_names_.contains(node.attrs[0])) continue;
      node.attrs[0] = group_names_.at(node.attrs[0]);
    }
    return graph;
  }

  // For each plan of the dump.
  std::vector<ir::Digest> digests() const {
    std::vector<ir::Digest> all;
    for (int32_t plan = 0; plan < std::ssize(rank.dump.plans); ++plan) {
      const ir::Graph graph = graph_of(plan);
      std::string text;
      for (const ir::Node& node : graph.nodes) text += signature_of(graph, node);
      all.push_back(ir::digest_of(text));
    }
    return all;
  }

  const Rank& rank;
  const SteadyStep step;
  const Figures figures;
  std::string title;
  std::vector<Line> lines;
  std::vector<uint64_t> keys;

 private:
  void add(std::string text, Call call) {
    keys.push_back(ir::digest_of(text).low);
    lines.push_back({std::move(text), std::move(call)});
  }

  const bool as_planned_;
  const GroupNames group_names_;
};

std::vector<int> plans_only_in(const std::vector<ir::Digest>& own,
                               const std::vector<ir::Digest>& other) {
  const std::set<ir::Digest> known(other.begin(), other.end());
  std::vector<int> plans;
  for (int plan = 0; plan < std::ssize(own); ++plan) {
    if (!known.contains(own[plan])) plans.push_back(plan);
  }
  return plans;
}

struct Edit {
  char sign;  // '-', '+' or ' '
  const Line* line;
};

// By their longest common subsequence.
std::string signs_of(std::span<const uint64_t> before, std::span<const uint64_t> after) {
  if (std::ranges::equal(before, after)) return {std::string(before.size(), ' ')};
  std::vector longest(before.size() + 1,
                      std::vector<uint16_t>(after.size() + 1));  // From there on.
  for (size_t i = before.size(); i-- > 0;) {
    for (size_t j = after.size(); j-- > 0;) {
      longest[i][j] = before[i] == after[j] ? longest[i + 1][j + 1] + 1
                                            : std::max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  std::string signs;
  size_t i = 0;
  size_t j = 0;
  while (i < before.size() && j < after.size()) {
    signs += before[i] == after[j] ? ' ' : longest[i + 1][j] >= longest[i][j + 1] ? '-' : '+';
    if (signs.back() != '+') ++i;
    if (signs.back() != '-') ++j;
  }
  return signs.append(before.size() - i, '-').append(after.size() - j, '+');
}

// What follows a window's last match may yet match something in the next.
std::vector<Edit> edits_between(const Side& before, const Side& after) {
  std::vector<Edit> edits;
  for (size_t i = 0, j = 0; i < before.keys.size() || j < after.keys.size();) {
    const auto window = [](std::span<const uint64_t> keys, size_t from) {
      return keys.subspan(from, std::min(kWindow, keys.size() - from));
    };
    std::string signs = signs_of(window(before.keys, i), window(after.keys, j));
    const size_t last_match = signs.rfind(' ');
    if (last_match != std::string::npos && last_match >= kWindow / 4) signs.resize(last_match + 1);
    for (const char sign : signs) {
      edits.push_back({sign, sign == '-' ? &before.lines[i] : &after.lines[j]});
      if (sign != '+') ++i;
      if (sign != '-') ++j;
    }
  }
  return edits;
}

// It sees what signatures leave out: strides, which tensor is which, and what is still held.
std::string first_change(const Side& before, const Side& after) {
  if (before.step.parts.size() != after.step.parts.size()) {
    return fmt::format("it has {}, not {}", counted(std::ssize(after.step.parts), "plan"),
                       before.step.parts.size());
  }
  for (size_t part = 0; part < after.step.parts.size(); ++part) {
    const ir::Graph graph = after.graph_of(after.flush(part).plan);
    const auto difference = first_difference(before.graph_of(before.flush(part).plan), graph);
    if (!difference) continue;
    if (difference->node == ir::kNone) return difference->text;
    const Call& call =
        after.rank.dump.calls[after.flush(part).calls[graph.nodes[difference->node].origin]];
    return fmt::format("{}: {}", difference->text, call_text(call));
  }
  return "";
}

Row row_of(std::string heading, const Side& side) {
  const Figures& figures = side.figures;
  const std::string mark = figures.is_measured ? "" : "~";
  return {std::move(heading),
          number_text(figures.flushes),
          number_text(figures.ops),
          number_text(figures.kernels),
          number_text(figures.collectives),
          number_text(figures.launches),
          number_text(figures.waits),
          bytes_text(figures.payload_bytes),
          bytes_text(static_cast<double>(figures.peak_bytes)),
          mark + seconds_text(figures.seconds),
          mark + seconds_text(figures.exposed_seconds)};
}

void print_edits(const std::vector<Edit>& edits, Console& console) {
  const auto is_near_change = [&](size_t at) {
    const size_t end = std::min(at + kContext + 1, edits.size());
    return std::any_of(&edits[at - std::min(at, kContext)], edits.data() + end,
                       [](const Edit& edit) { return edit.sign != ' '; });
  };
  size_t next = SIZE_MAX;
  for (size_t at = 0; at < edits.size(); ++at) {
    if (!is_near_change(at)) continue;
    if (std::exchange(next, at + 1) != at) console.gap();
    const auto& [sign, line] = edits[at];
    const std::string text = fmt::format("{} {}", sign, line->text);
    console.line("{}  {}",
                 sign == ' '   ? text
                 : sign == '+' ? console.green(text)
                               : console.red(text),
                 console.dim("// " + call_text(line->call)));
  }
}

class Comparison {
 public:
  Comparison(const DiffSide& before, const DiffSide& after, bool as_planned)
      : renamed_(groups_to_rename(before.rank, after.rank)),
        before_(before, as_planned, {}),
        after_(after, as_planned, renamed_),
        edits_(edits_between(before_, after_)),
        change_(first_change(before_, after_)) {
    if (!before.plans.empty()) return;
    const std::vector<ir::Digest> old = before_.digests();
    const std::vector<ir::Digest> now = after_.digests();
    only_before_ = plans_only_in(old, now);
    only_after_ = plans_only_in(now, old);
  }

  Json json() const {
    const auto of_side = [](const Side& side, const std::vector<int>& own_plans) {
      return Json{
          {"title", side.title}, {"figures", to_json(side.figures)}, {"own_plans", own_plans}};
    };
    Json json{{"same", is_same()},
              {"first_change", change_},
              {"before", of_side(before_, only_before_)},
              {"after", of_side(after_, only_after_)},
              {"edits", Json::array()}};
    for (const auto& [sign, line] : edits_) {
      if (sign == ' ') continue;
      json["edits"].push_back({{"change", sign == '+' ? "added" : "removed"},
                               {"text", line->text},
                               {"call", to_json(&line->call)}});
    }
    return json;
  }

  void print(Console& console) const {
    console.line("{}", console.red("- " + before_.title));
    console.line("{}", console.green("+ " + after_.title));
    for (const auto& [id, name] : renamed_)
      console.line("  Group {} of + is taken for group {} of -.", id, name);
    console.gap();
    console.table({{"", "flushes", "ops", "kernels", "collectives", "launches", "waits", "payload",
                    "peak", "time", "exposed"},
                   row_of("-", before_),
                   row_of("+", after_)});
    console.gap();
    if (is_same()) console.line("These are the same.");
    if (!change_.empty()) console.line("{} {}", console.bold("The first change:"), change_);
    for (const auto& [sign, plans] :
         {std::pair('-', &only_before_), std::pair('+', &only_after_)}) {
      if (plans->empty()) continue;
      console.line("In the whole dump, only {} has plan{} {}.", sign, plans->size() == 1 ? "" : "s",
                   list_text(*plans));
    }
    print_edits(edits_, console);
  }

 private:
  bool is_same() const { return change_.empty() && before_.keys == after_.keys; }

  const GroupNames renamed_;
  const Side before_;
  const Side after_;
  const std::vector<Edit> edits_;
  const std::string change_;
  std::vector<int> only_before_, only_after_;
};

}  // namespace

void diff(const DiffSide& before, const DiffSide& after, bool as_planned, Console& console) {
  const Comparison comparison(before, after, as_planned);
  console.wants_json ? console.json(comparison.json()) : comparison.print(console);
}

}  // namespace tarry::inspect
