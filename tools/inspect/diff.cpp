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

struct Side {
  Side(const DiffSide& side, bool as_planned)
      : rank(side.rank), step(rank.step_of(side.plans)), figures(figures_of(rank, step)) {
    std::vector<int> plans;
    for (const auto& [number, count] : step.parts) {
      const Flushed flushed(rank, number);
      const ir::Graph& graph = as_planned ? flushed.plan.graph : flushed.compiled.recorded;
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

  void add(std::string text, Call call) {
    keys.push_back(ir::digest_of(text).low);
    lines.push_back({std::move(text), std::move(call)});
  }
  const ir::dump::Flush& flush(size_t part) const {
    return rank.dump.flushes[step.parts[part].flush];
  }
  const ir::Graph& recorded(size_t part) const {
    return rank.dump.plans[flush(part).plan].recorded;
  }

  const Rank& rank;
  SteadyStep step;
  Figures figures;
  std::string title;
  std::vector<Line> lines;
  std::vector<uint64_t> keys;
};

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
    const auto difference = first_difference(before.recorded(part), after.recorded(part));
    if (!difference) continue;
    if (difference->node == ir::kNone) return difference->text;
    const Call& call = after.rank.dump.calls[after.flush(part).calls[difference->node]];
    return fmt::format("{}: {}", difference->text, call_text(call));
  }
  return "";
}

Row column_of(std::string heading, const Side& side) {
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
          mark + seconds_text(figures.exposed_seconds),
          number_text(std::ssize(side.rank.dump.plans))};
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

}  // namespace

void diff(const DiffSide& before, const DiffSide& after, bool as_planned, Console& console) {
  const Side old(before, as_planned);
  const Side now(after, as_planned);
  const std::vector<Edit> edits = edits_between(old, now);
  const std::string change = first_change(old, now);
  const bool is_same = change.empty() && old.keys == now.keys;
  if (console.wants_json) {
    Json json{{"same", is_same},
              {"first_change", change},
              {"before", {{"title", old.title}, {"figures", to_json(old.figures)}}},
              {"after", {{"title", now.title}, {"figures", to_json(now.figures)}}},
              {"edits", Json::array()}};
    for (const auto& [sign, line] : edits) {
      if (sign == ' ') continue;
      json["edits"].push_back({{"change", sign == '+' ? "added" : "removed"},
                               {"text", line->text},
                               {"call", to_json(&line->call)}});
    }
    return console.json(json);
  }
  console.line("{}", console.red("- " + old.title));
  console.line("{}", console.green("+ " + now.title));
  console.gap();
  console.table({{"", "flushes", "ops", "kernels", "collectives", "launches", "waits", "payload",
                  "peak", "time", "exposed", "plans in dump"},
                 column_of("-", old),
                 column_of("+", now)});
  console.gap();
  if (is_same) return console.line("They are the same as {}.", as_planned ? "planned" : "recorded");
  if (!change.empty()) console.line("{} {}", console.bold("The first change:"), change);
  print_edits(edits, console);
}

}  // namespace tarry::inspect
