#include "backend/runtime/offer.h"

#include <algorithm>
#include <set>

namespace tarry::backend {
namespace {

size_t shortest(const std::vector<Offer>& offers) {
  size_t length = offers[0].size();
  for (const Offer& offer : offers) length = std::min(length, offer.size());
  return length;
}

std::vector<bool> find_early(const std::vector<Offer>& offers, size_t count) {
  std::set<int32_t> refused = {ir::kNone};
  for (const Offer& offer : offers) {
    for (size_t y = 0; y < offer.size(); ++y) {
      if (y < count && offer[y] == offers[0][y]) continue;
      refused.insert(offer[y].run);
      if (y < count) refused.insert(offers[0][y].run);
    }
  }
  std::vector<bool> is_early(count);
  for (size_t y = 0; y < count; ++y) is_early[y] = !refused.contains(offers[0][y].run);
  return is_early;
}

}  // namespace

Offer remainder(const Offer& offer, size_t settled) {
  const auto shift = static_cast<int32_t>(settled);
  Offer rest(offer.begin() + shift, offer.end());
  for (OfferEntry& entry : rest) {
    entry.want = std::max(entry.want - shift, 0);
    entry.joins = std::max(entry.joins - shift, ir::kNone);
    entry.run = std::max(entry.run - shift, ir::kNone);
    if (entry.run == ir::kNone) entry.turn = 0;
  }
  return rest;
}

std::optional<size_t> first_mismatch(const std::vector<Offer>& offers) {
  const size_t count = shortest(offers);
  if (count == 0) return 0;
  for (size_t i = 0; i < count; ++i) {
    for (const Offer& offer : offers) {
      if (offer[i].descriptor != offers[0][i].descriptor) return i;
    }
  }
  return std::nullopt;
}

Settlement settle(const std::vector<Offer>& offers) {
  Settlement settlement{shortest(offers), {}};
  settlement.is_early = find_early(offers, settlement.count);
  std::vector<AgreedLaunch>& launches = settlement.launches;
  std::vector<size_t> launch_of(settlement.count);
  for (int32_t y = 0; static_cast<size_t>(y) < settlement.count; ++y) {
    if (settlement.is_early[y]) continue;
    int32_t lowest = offers[0][y].want;
    int32_t highest = lowest;
    int32_t joins = offers[0][y].joins;
    for (const Offer& offer : offers) {
      lowest = std::min(lowest, offer[y].want);
      highest = std::max(highest, offer[y].want);
      if (offer[y].joins != joins) joins = ir::kNone;
    }
    const int32_t slot = std::clamp(y, lowest, highest);
    const bool fuses = joins != ir::kNone && !settlement.is_early[joins] &&
                       launches[launch_of[joins]].slot == slot;
    launch_of[y] = fuses ? launch_of[joins] : launches.size();
    if (!fuses) launches.push_back({slot, {}});
    launches[launch_of[y]].members.push_back(y);
  }
  std::stable_sort(launches.begin(), launches.end(),
                   [](const AgreedLaunch& a, const AgreedLaunch& b) { return a.slot < b.slot; });
  return settlement;
}

}  // namespace tarry::backend
