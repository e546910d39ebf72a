#include "backend/transport/roll_call.h"

#include <algorithm>

#include "backend/transport/wording.h"

namespace tarry::backend {
namespace {

std::string describe_silence(int rank, Witness* witness) {
  const std::string met = witness != nullptr ? witness->last_met(rank) : "";
  return "no answer, so stopped or cut off" + (met.empty() ? "" : "; last seen in " + met);
}

}  // namespace

std::string describe(const RollCall& answers, Witness* witness) {
  struct Line {
    std::string text;
    std::vector<int> ranks = {};
  };
  std::vector<Line> lines;
  for (const auto& [rank, answer] : answers) {
    const std::string text = answer ? *answer : describe_silence(rank, witness);
    if (text.empty()) continue;
    auto line = std::ranges::find(lines, text, &Line::text);
    if (line == lines.end()) line = lines.insert(line, {text});
    line->ranks.push_back(rank);
  }
  std::string report;
  for (const Line& line : lines)
    report += fmt::format("\n  {}: {}", name_ranks(line.ranks), line.text);
  return report;
}

}  // namespace tarry::backend
