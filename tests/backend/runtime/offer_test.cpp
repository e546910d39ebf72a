#include "backend/runtime/offer.h"

#include <gtest/gtest.h>

namespace tarry::backend {
namespace {

using ir::kNone;
using Launches = std::vector<AgreedLaunch>;

Offer bucket_of_three() { return {{1, 2, kNone}, {2, 2, 0}, {3, 2, 1}}; }

TEST(Settle, EqualOffersStand) {
  const Settlement settlement = settle({bucket_of_three(), bucket_of_three()});
  EXPECT_EQ(settlement.count, 3);
  EXPECT_EQ(settlement.launches, Launches({{2, {0, 1, 2}}}));
}

TEST(Settle, TheShortestOfferEndsTheRound) {
  const Settlement settlement = settle({bucket_of_three(), {{1, 1, kNone}, {2, 1, 0}}});
  EXPECT_EQ(settlement.count, 2);
  EXPECT_EQ(settlement.launches, Launches({{1, {0, 1}}}));
  EXPECT_EQ(remainder(bucket_of_three(), 2), Offer({{3, 0, kNone}}));
}

TEST(Settle, ACollectiveMovesOnlyAsFarAsAllWouldHaveIt) {
  const Offer sinks = {{1, 1, kNone}, {2, 2, kNone}, {3, 2, kNone}};
  const Offer rises = {{1, 2, kNone}, {2, 0, kNone}, {3, 0, kNone}};
  EXPECT_EQ(settle({sinks, rises}).launches, Launches({{1, {0}}, {1, {1}}, {2, {2}}}));
}

TEST(Settle, FusingNeedsEveryMemberAndOneSlot) {
  Offer apart = bucket_of_three();
  apart[2].joins = kNone;
  EXPECT_EQ(settle({bucket_of_three(), apart}).launches, Launches({{2, {0, 1}}, {2, {2}}}));
  const Offer early = {{1, 0, kNone}, {2, 0, 0}, {3, 0, 1}};
  EXPECT_EQ(settle({bucket_of_three(), early}).launches, Launches({{0, {0}}, {1, {1}}, {2, {2}}}));
}

TEST(Settle, APrefetchCannotReachIntoAnEarlierRound) {
  const Offer offer = {{1, 0, kNone}, {2, 0, kNone}, {3, 1, kNone}};
  EXPECT_EQ(remainder(offer, 1), Offer({{2, 0, kNone}, {3, 0, kNone}}));
}

// One collective, and then a run of two whose second is ready first.
Offer with_a_list() { return {{1, 0, kNone}, {2, 1, kNone, 1, 1}, {3, 2, kNone, 1, 0}}; }

TEST(Settle, ARunLaunchesEarlyIfAllOfferItAlikeWhateverFollowsIt) {
  Offer longer = with_a_list();
  longer.push_back({4, 3, kNone});
  const Settlement settlement = settle({longer, with_a_list()});
  EXPECT_EQ(settlement.is_early, std::vector({false, true, true}));
  EXPECT_EQ(settlement.launches, Launches({{0, {0}}}));
}

TEST(Settle, AnyOtherListOrNoneLeavesTheOrdinarySlots) {
  Offer longer_run = with_a_list();
  longer_run.push_back({4, 3, kNone, 1, 2});
  const Offer no_list = {{1, 0, kNone}, {2, 1, kNone}, {3, 2, kNone}};
  const Offer other_order = {{1, 0, kNone}, {2, 1, kNone, 1, 0}, {3, 2, kNone, 1, 1}};
  for (const Offer& other : {no_list, other_order, longer_run}) {
    for (const auto& offers : {std::vector{other, with_a_list()}, {with_a_list(), other}}) {
      EXPECT_EQ(settle(offers).is_early, std::vector(3, false));
      EXPECT_EQ(settle(offers).launches, Launches({{0, {0}}, {1, {1}}, {2, {2}}}));
    }
  }
}

TEST(Settle, AListOutlivesARoundOnlyWhole) {
  EXPECT_EQ(remainder(with_a_list(), 1), Offer({{2, 0, kNone, 0, 1}, {3, 1, kNone, 0, 0}}));
  EXPECT_EQ(remainder(with_a_list(), 2), Offer({{3, 0, kNone}}));
}

TEST(FirstMismatch, LooksOnlyAtWhatAllHaveOffered) {
  EXPECT_EQ(first_mismatch({bucket_of_three(), {{1, 0, kNone}}}), std::nullopt);
  EXPECT_EQ(first_mismatch({bucket_of_three(), {{1, 0, kNone}, {9, 1, kNone}}}), 1);
  EXPECT_EQ(first_mismatch({bucket_of_three(), {}}), 0);
}

}  // namespace
}  // namespace tarry::backend
