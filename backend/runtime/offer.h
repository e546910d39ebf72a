// What a rank proposes for its next collectives in one group, and how the proposals combine.
// Numbers count the group's collectives from the first one in the offer.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/graph.h"

namespace tarry::backend {

struct OfferEntry {
  uint64_t descriptor = 0;    // A digest of the kind, dtype, shape, reduce op and root.
  int32_t want = 0;           // The slot at which this rank would launch it.
  int32_t joins = ir::kNone;  // The collective that it directly follows in a bucket.
  // If its bucket is listed to launch early: the first slot of the run, and its turn in the list.
  int32_t run = ir::kNone;
  int32_t turn = 0;

  bool operator==(const OfferEntry&) const = default;
};

// A rank that has exited offers nothing.
using Offer = std::vector<OfferEntry>;

// What is left of an offer once its first `settled` entries are. A list that they cut is dropped.
Offer remainder(const Offer& offer, size_t settled);

// The first collective about which the members disagree.
std::optional<size_t> first_mismatch(const std::vector<Offer>& offers);

struct AgreedLaunch {
  int32_t slot = 0;
  std::vector<int32_t> members;

  bool operator==(const AgreedLaunch&) const = default;
};

struct Settlement {
  size_t count = 0;                    // The length of the shortest offer.
  std::vector<AgreedLaunch> launches;  // By slot, then by first member.
  std::vector<bool> is_early = {};  // By entry: it launches at its marker, and is not among those.
};

// Each collective moves as far as every member would have it move, and fuses if all would. A run
// launches early if every member has offered all of it alike.
Settlement settle(const std::vector<Offer>& offers);

}  // namespace tarry::backend
