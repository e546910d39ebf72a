#include <thread>

#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

RANKS_TEST(Noticeboard, TellsALatecomerWhoHasStoppedLooking, 2) {
  const World world;
  Noticeboard& board = *world.transport->noticeboard();
  if (world.rank == 0) {
    EXPECT_THAT(board.pin("early"), IsEmpty());
    EXPECT_THAT(board.collect(), ElementsAre("early", std::nullopt));
    test::send_signal("gave up");
  } else {
    test::await_signal("gave up");
    EXPECT_THAT(board.pin("late"), ElementsAre(0));
    EXPECT_THAT(board.collect(), ElementsAre("early", "late"));
  }
  EXPECT_THAT(error_of([&] { board.pin(std::string(49, 'x')); }), HasSubstr("the limit is 48"));
  world.barrier();
}

RANKS_TEST(Noticeboard, AndTheControlPlaneDeliverEachNoteOnceBetweenThem, 3) {
  const World world;
  Noticeboard& board = *world.transport->noticeboard();
  const Channel channel{0, Channel::Purpose::kAgreement};
  const auto note = [](int rank, int round) { return std::to_string(1000 * round + rank); };
  for (int round = 0; round < 2000; ++round) {
    if (round % 50 == world.rank) std::this_thread::sleep_for(std::chrono::microseconds(round));
    const std::string own = note(world.rank, round);
    for (const int member : board.pin(own)) world.control.post(member, channel, own);
    auto notes = board.collect();
    for (int member = 0; member < world.size; ++member) {
      if (!notes[member]) {
        notes[member] = world.control.receive_from_each({member}, channel, "a note", {})[0];
      }
      ASSERT_EQ(notes[member], note(member, round));
    }
  }
  world.barrier();
}

TEST(Noticeboard, NeedsTheWholeGroupOnOneHost) {
  test::expect_ranks_pass(job_of(Shape::kMixed, 3), [] {
    const World world;
    EXPECT_EQ(world.transport->noticeboard(), nullptr);
    world.barrier();
  });
}

}  // namespace
}  // namespace tarry::backend
