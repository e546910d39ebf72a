#include <thread>

#include "backend/transport/connection.h"
#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using testing::HasSubstr;

constexpr Channel kOffers{0, Channel::Purpose::kAgreement};

RANKS_TEST(ControlPlane, KeepsOrderWithinAChannelAndChannelsApart, 3) {
  const World world;
  const std::vector<Channel> channels = {{0, Channel::Purpose::kSetup}, kOffers, {7}};
  const auto text = [](int from, size_t channel, int i) {
    return i == 0 ? "" : std::to_string(from * 10000 + channel * 1000 + i);
  };
  for (int peer = 0; peer < world.size; ++peer) {
    for (int i = 0; i < 500; ++i) {
      for (size_t c = 0; c < 3; ++c) world.control.post(peer, channels[c], text(world.rank, c, i));
    }
  }
  for (int peer = 0; peer < world.size; ++peer) {
    for (size_t c = 3; c-- > 0;) {
      for (int i = 0; i < 500; ++i) {
        ASSERT_EQ(world.control.receive(peer, channels[c], "text"), text(peer, c, i));
      }
    }
  }
  world.control.leave();
}

RANKS_TEST(ControlPlane, SeveralThreadsWaitForOnePeer, 2) {
  const World world;
  const auto play = [&](Channel channel) {
    for (int i = 0; i < 500; ++i) {
      const std::string ball = std::to_string(channel.group * 1000 + i);
      if (world.rank == 0) world.control.post(1, channel, ball);
      EXPECT_EQ(world.control.receive(1 - world.rank, channel, "the ball"), ball);
      if (world.rank == 1) world.control.post(0, channel, ball);
    }
  };
  std::thread first(play, Channel{1});
  std::thread second(play, Channel{2});
  play(Channel{3});
  first.join();
  second.join();
  world.control.leave();
}

RANKS_TEST(ControlPlane, CarriesMessagesUpToTheLimit, 2) {
  const World world;
  std::string largest(kMaxMessageBytes, 'x');
  for (size_t i = 0; i < largest.size(); i += 1001) largest[i] = static_cast<char>(i);
  EXPECT_THAT(error_of([&] { world.control.post(0, kOffers, largest + "!"); }),
              HasSubstr("67108865 bytes, but the limit is 67108864"));
  if (world.rank == 0) {
    world.control.post(1, kOffers, largest);
    test::send_signal("posted");
  } else {
    test::await_signal("posted");
    EXPECT_TRUE(world.control.receive(0, kOffers, "a large message") == largest);
  }
  world.control.leave();
}

RANKS_TEST(ControlPlane, DeliversWhatAPeerPostedBeforeItLeft, 2) {
  const World world;
  if (world.rank == 1) {
    world.control.post(0, kOffers, "last words");
    world.control.leave();
    EXPECT_TRUE(test::has_signal("0 is leaving"));
    return;
  }
  EXPECT_EQ(world.control.receive(1, {5}, "nothing"), std::nullopt);
  EXPECT_TRUE(world.control.has_left(1));
  EXPECT_EQ(world.control.receive(1, kOffers, "last words"), "last words");
  EXPECT_EQ(world.control.receive(1, kOffers, "nothing"), std::nullopt);
  test::send_signal("0 is leaving");
  world.control.leave();
  EXPECT_EQ(world.control.failure(), std::nullopt);
}

RANKS_TEST(ControlPlane, TheFirstFailureStandsOnEveryRank, 3) {
  const World world;
  world.barrier();
  if (world.rank == 1) {
    world.control.post(0, kOffers, "sent in time");
    world.control.fail("the first reason");
  } else {
    EXPECT_EQ(error_of([&] { world.control.receive(1, {5}, "nothing"); }), "the first reason");
  }
  world.control.fail("a later reason");
  if (world.rank == 0) {
    EXPECT_EQ(world.control.receive(1, kOffers, "text"), "sent in time");
  }
  EXPECT_EQ(world.control.failure(), "the first reason");
}

RANKS_TEST(ControlPlane, RefusesARankOutsideTheJob, 1) {
  const World world;
  EXPECT_EQ(error_of([&] { world.control.post(1, kOffers, ""); }),
            "[job] there is no rank 1 in a job of 1 ranks");
}

}  // namespace
}  // namespace tarry::backend
