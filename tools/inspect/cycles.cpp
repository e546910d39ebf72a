// The half of party.h that looks across groups.
//
// Each rank puts the collectives that it takes part in into an order. If those orders have a cycle
// between them, no collective on it can go first.
#include <algorithm>

#include "tools/inspect/party.h"

namespace tarry::inspect {
namespace {

constexpr size_t kMostPerGroup = 1 << 16;

using Collective = std::pair<int, int64_t>;  // A group, and a number in it.

// A cycle that comes with every turn of a loop comes with its first or its last. Where there are
// too many even so, the latest matter most, since a job ends at the cycle that stops it.
std::set<int64_t> numbers_worth_a_look(const Parties& parties) {
  std::vector<Sequence::Range> ranges;
  for (const Party& party : parties) {
    std::ranges::copy(party.sequence.novelties(), std::back_inserter(ranges));
  }
  std::ranges::sort(ranges, std::greater(), &Sequence::Range::end);
  std::set<int64_t> numbers;
  for (const auto& [begin, end] : ranges) {
    int64_t number = numbers.empty() ? end : std::min(end, *numbers.begin());
    while (number > begin && numbers.size() < kMostPerGroup) numbers.insert(--number);
  }
  return numbers;
}

class OrderGraph {
 public:
  explicit OrderGraph(const std::map<int, Parties>& groups) : groups_(groups) {
    std::map<int, Order> orders;
    for (const auto& [group, parties] : groups) {
      const std::set<int64_t> numbers = numbers_worth_a_look(parties);
      for (const Party& party : parties) add(orders[party.rank.number()], group, party, numbers);
    }
    for (auto& [rank, order] : orders) link(rank, order);
  }

  std::optional<Finding> find_cycle() {
    remove_all_that_can_go();
    if (nodes_.empty()) return std::nullopt;
    // All that is left waits for something that is left, so going back must come round.
    std::vector<Edge> path;
    std::map<Collective, size_t> seen;
    Collective at = nodes_.begin()->first;
    while (seen.try_emplace(at, path.size()).second) {
      path.push_back(*std::ranges::find_if(
          nodes_[at].before, [&](const Edge& edge) { return nodes_.contains(edge.from); }));
      at = path.back().from;
    }
    return describe({path.rbegin(), path.rend() - static_cast<int64_t>(seen[at])});
  }

 private:
  struct Edge {
    Collective from;
    Collective to;
    int rank;
  };
  struct Node {
    std::vector<Edge> before;
    std::vector<Collective> after;
    size_t blockers = 0;
  };
  struct Order {
    std::vector<std::pair<std::pair<int64_t, int32_t>, Collective>> issued;  // By turn and slot.
    std::vector<Collective> awaited;  // Others have issued these, and this rank has stopped short.
  };

  static void add(Order& order, int group, const Party& party, const std::set<int64_t>& numbers) {
    for (const int64_t number : numbers) {
      if (const auto place = party.sequence.locate(number)) {
        order.issued.push_back({{place->turn, party.item_at(*place).slot}, {group, number}});
      }
    }
    const auto next = numbers.lower_bound(party.sequence.end());
    if (party.has_stopped() && next != numbers.end()) order.awaited.emplace_back(group, *next);
  }

  void link(int rank, Order& order) {
    if (order.issued.empty()) return;
    std::ranges::sort(order.issued);
    const auto add_edge = [&](Collective from, Collective to) {
      nodes_[from].after.push_back(to);
      nodes_[to].before.push_back({from, to, rank});
      ++nodes_[to].blockers;
    };
    for (size_t i = 1; i < order.issued.size(); ++i) {
      add_edge(order.issued[i - 1].second, order.issued[i].second);
    }
    for (const Collective& awaited : order.awaited) add_edge(order.issued.back().second, awaited);
  }

  void remove_all_that_can_go() {
    std::vector<Collective> ready;
    for (const auto& [collective, node] : nodes_) {
      if (node.blockers == 0) ready.push_back(collective);
    }
    while (!ready.empty()) {
      const auto gone = nodes_.extract(ready.back());
      ready.pop_back();
      for (const Collective& next : gone.mapped().after) {
        if (--nodes_[next].blockers == 0) ready.push_back(next);
      }
    }
  }

  Finding describe(std::vector<Edge> cycle) const {
    const auto is_handover = [](const Edge& a, const Edge& b) { return a.rank != b.rank; };
    const auto handover = std::ranges::adjacent_find(cycle, is_handover);
    if (handover != cycle.end()) std::ranges::rotate(cycle, handover + 1);
    Finding finding{"cycle", "The ranks call their groups in orders that form a cycle"};
    for (size_t first = 0, last = 0; first < cycle.size(); first = ++last) {
      const int rank = cycle[first].rank;
      while (last + 1 < cycle.size() && cycle[last + 1].rank == rank) ++last;
      finding.details.push_back(
          fmt::format("rank {} calls {}", rank, text_of(cycle[first].from, rank)));
      finding.details.push_back("  before " + text_of(cycle[last].to, rank));
    }
    return finding;
  }

  std::string text_of(Collective collective, int rank) const {
    const auto& [group, number] = collective;
    const Parties& parties = groups_.at(group);
    const auto party =
        std::ranges::find(parties, rank, [](const Party& p) { return p.rank.number(); });
    const std::string call = party->describe(number);
    return fmt::format("collective {} of group {}, {}", number, group,
                       call.empty() ? "which it never reached" : call);
  }

  const std::map<int, Parties>& groups_;
  std::map<Collective, Node> nodes_;
};

}  // namespace

std::optional<Finding> find_cycle(const std::map<int, Parties>& groups) {
  return groups.size() < 2 ? std::nullopt : OrderGraph(groups).find_cycle();
}

}  // namespace tarry::inspect
