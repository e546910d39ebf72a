#include "tools/inspect/party.h"

#include <algorithm>

#include "ir/hash.h"

namespace tarry::inspect {
namespace {

using Item = Party::Item;

std::vector<Party::Items> items_by_plan(const Rank& rank,
                                        const std::function<Party::Items(const ir::Plan&)>& of) {
  std::vector<Party::Items> items;
  items.reserve(rank.dump.plans.size());
  for (const ir::dump::Compiled& compiled : rank.dump.plans) items.push_back(of(*compiled.plan));
  return items;
}

const Party& longest_of(const Parties& parties) {
  return *std::ranges::max_element(parties, {},
                                   [](const Party& each) { return each.sequence.end(); });
}

std::optional<int64_t> earlier_of(std::optional<int64_t> a, std::optional<int64_t> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

bool has_exited(const Party& party) {
  const ir::dump::Summary& summary = party.rank.dump.summary;
  return summary.ending == ir::dump::Ending::kExited;
}

std::set<std::string_view> lines_of_all(const Parties& parties) {
  std::map<std::string_view, std::set<const Party*>> users;
  for (const Party& party : parties) {
    for (int32_t flush = 0; flush < std::ssize(party.rank.dump.flushes); ++flush) {
      for (const Item& item : party.items[party.rank.dump.flushes[flush].plan]) {
        users[party.call_of(flush, item).line].insert(&party);
      }
    }
  }
  std::set<std::string_view> lines;
  for (const auto& [line, who] : users) {
    if (who.size() == parties.size()) lines.insert(line);
  }
  return lines;
}

// After a skip, collectives that look alike pair up wrongly, and only their lines give it away.
// Ranks may rightly call from the two arms of an `if`, so lines that not all have count as one.
std::optional<int64_t> first_unlike_lines(const Parties& parties) {
  const std::set<std::string_view> shared = lines_of_all(parties);
  const auto by_line = [&](const Party& party) {
    return party.sequence_by([&](int32_t flush, const Item& item) {
      const std::string& line = party.call_of(flush, item).line;
      return shared.contains(line) ? ir::digest_of(line).low : 0;
    });
  };
  const Sequence reference = by_line(longest_of(parties));
  std::optional<int64_t> first;
  for (const Party& party : parties) {
    first = earlier_of(first, first_difference(reference, by_line(party)));
  }
  return first;
}

std::string state_at(const Party& party, int64_t number) {
  if (number < party.sequence.end()) {
    const std::string call = party.describe(number);
    return call.empty() ? "not in the dump" : call;
  }
  const std::string last = party.describe(party.sequence.end() - 1);
  return fmt::format("{}{}", has_exited(party) ? "exited without it" : "has not flushed it",
                     last.empty() ? "" : "; the last was " + last);
}

void add_states(Finding& finding, const Parties& parties, int64_t number, std::string_view indent) {
  std::vector<std::pair<std::string, std::vector<int>>> alike;
  for (const Party& party : parties) {
    const std::string state = state_at(party, number);
    auto same = std::ranges::find(alike, state, [](const auto& each) { return each.first; });
    if (same == alike.end()) same = alike.insert(same, {state, {}});
    same->second.push_back(party.rank.number());
  }
  for (const auto& [state, ranks] : alike) {
    finding.details.push_back(fmt::format("{}rank{} {}: {}", indent, ranks.size() == 1 ? "" : "s",
                                          list_text(ranks), state));
  }
}

}  // namespace

Party::Party(const Rank& of, int64_t missed, const std::function<Items(const ir::Plan&)>& items_of)
    : rank(of),
      first(missed),
      items(items_by_plan(of, items_of)),
      sequence(
          sequence_by([](int32_t, const Item& item) { return ir::digest_of(item.what).low; })) {}

bool Party::has_stopped() const {
  const ir::dump::Summary& summary = rank.dump.summary;
  return summary.ending == ir::dump::Ending::kOpen ? !summary.whereabouts.empty()
                                                   : summary.ending != ir::dump::Ending::kStopped;
}

const Item& Party::item_at(const Sequence::Place& place) const {
  return items[rank.dump.flushes[place.flush].plan][place.item];
}

const Call& Party::call_of(int32_t flush, const Item& item) const {
  const ir::dump::Flush& flushed = rank.dump.flushes[flush];
  return rank.dump
      .calls[flushed.calls[rank.dump.plans[flushed.plan].plan->start_of(item.slot).origin]];
}

std::string Party::describe(int64_t number) const {
  const std::optional<Sequence::Place> place = sequence.locate(number);
  if (!place) return "";
  const Item& item = item_at(*place);
  const Call& call = call_of(place->flush, item);
  return call_text({label + item.what, call.line, call.module});
}

Sequence Party::sequence_by(const std::function<uint64_t(int32_t, const Item&)>& token) const {
  Sequence::Tokens tokens(rank.dump.flushes.size());
  for (int32_t flush = 0; flush < std::ssize(tokens); ++flush) {
    for (const Item& item : items[rank.dump.flushes[flush].plan]) {
      tokens[flush].push_back(token(flush, item));
    }
  }
  return {rank.dump.summary.history, std::move(tokens), first};
}

std::optional<Finding> find_divergence(const Parties& parties,
                                       const std::function<std::string(int64_t)>& subject) {
  if (parties.size() < 2) return std::nullopt;
  const Sequence& longest = longest_of(parties).sequence;
  std::optional<int64_t> diverged;
  std::optional<int64_t> awaited;
  for (const Party& party : parties) {
    diverged = earlier_of(diverged, first_difference(longest, party.sequence));
    if (!party.has_stopped() || party.sequence.end() == longest.end()) continue;
    std::optional<int64_t>& place = has_exited(party) ? diverged : awaited;
    place = earlier_of(place, party.sequence.end());
  }
  const std::optional<int64_t> first = diverged ? diverged : awaited;
  if (!first) return std::nullopt;

  Finding finding = diverged
                        ? Finding{"divergence", "The ranks diverge at " + subject(*first)}
                        : Finding{"waiting", "Some ranks wait for others at " + subject(*first)};
  add_states(finding, parties, *first, "");
  if (const auto sooner = first_unlike_lines(parties); sooner && *sooner < *first) {
    finding.details.push_back(fmt::format(
        "Their lines part sooner, at {}, where a call may have been skipped:", subject(*sooner)));
    add_states(finding, parties, *sooner, "  ");
  }
  return finding;
}

}  // namespace tarry::inspect
