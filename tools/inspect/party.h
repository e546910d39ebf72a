// One rank's side of something on which ranks must match: a group's collectives, or the sends from
// one rank to another.
#pragma once

#include <functional>

#include "tools/inspect/rank.h"
#include "tools/inspect/sequence.h"

namespace tarry::inspect {

struct Finding {
  std::string kind;
  std::string headline;
  std::vector<std::string> details = {};
};

struct Party {
  struct Item {
    int32_t slot;
    std::string what;  // Equal on all parties, if they match.
  };
  using Items = std::vector<Item>;

  // `missed` items came before the dump began.
  Party(const Rank& of, int64_t missed, const std::function<Items(const ir::Plan&)>& items_of);

  // Whether more items could not be on their way: it has ended, or has been at rest for a while.
  bool has_stopped() const;
  const Item& item_at(const Sequence::Place& place) const;
  const Call& call_of(int32_t flush, const Item& item) const;
  // "all_reduce(f32[2], sum) at train.cpp:7". Empty if it cannot be located.
  std::string describe(int64_t number) const;
  // The same items, told apart by other tokens.
  Sequence sequence_by(const std::function<uint64_t(int32_t flush, const Item&)>& token) const;

  const Rank& rank;
  const int64_t first;
  const std::vector<Items> items;  // By plan.
  const Sequence sequence;
  std::string label = {};  // Goes before what an item is.
};

using Parties = std::vector<Party>;

// `subject` words a number: "collective 7 of group 0".
std::optional<Finding> find_divergence(const Parties& parties,
                                       const std::function<std::string(int64_t)>& subject);

// Collectives that would each have to wait for the next. The parties are by group.
std::optional<Finding> find_cycle(const std::map<int, Parties>& groups);

}  // namespace tarry::inspect
