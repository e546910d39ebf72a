// A small collective that is alone in its plan runs on the thread that waits for it.
#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

RANKS_TEST(LoneCollective, MeetsItsPeersHoweverEachWaits, 3) {
  const int rank = join();
  for (int round = 0; round < 250; ++round) {
    const Tensor x = full({2}, round + rank, kFloat32);
    dist::Work work = dist::all_reduce_(x);
    switch (round / (1 + 4 * rank) % 5) {
      case 0: synchronize(); break;
      case 1: work.synchronize(); break;
      case 2: flush(); break;
      case 3:
        dist::all_reduce_(x.clone(), ReduceOp::MAX);
        ASSERT_EQ(values(x), Values(2, 3 * round + 3));
        continue;
      default: break;
    }
    ASSERT_EQ(values(x), Values(2, 3 * round + 3));
    dist::all_reduce_(x.clone(), ReduceOp::MAX);
    if (round % 2 == 0) synchronize();
  }
}

RANKS_TEST(LoneCollective, DoesNotHoldUpAReadThatCanDoWithoutIt, 2) {
  const int rank = join();
  const Tensor own = of({1}) + rank;
  if (rank == 1) test::await_signal("has read");
  const Tensor sum = dist::all_reduce(own);
  EXPECT_EQ(values(own * 2), Values({2.0 + 2 * rank}));
  test::send_signal("has read");
  EXPECT_EQ(values(sum), Values({3}));
}

RANKS_TEST(LoneCollective, ThatWasRefusedDoesNotHoldUpTheNextRead, 2) {
  const int rank = join();
  for (int round = 0; round < 50; ++round) {
    const Tensor ready = of({5}) + round;
    synchronize();
    if (rank == 1) test::await_signal(std::to_string(round));
    const Tensor sum = dist::all_reduce(ready);
    {
      const SyncGuard guard(SyncGuard::kFlushes);
      EXPECT_THROW(values(sum), Error);
    }
    EXPECT_EQ(values(ready), Values({5.0 + round}));
    test::send_signal(std::to_string(round));
    EXPECT_EQ(values(sum), Values({10.0 + 2 * round}));
  }
}

RANKS_TEST(LoneCollective, LetsAnotherThreadReadWhileItWaits, 2) {
  const int rank = join();
  const Tensor ready = of({5}) + 1;
  synchronize();
  const std::jthread reader([&] {
    if (rank != 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    EXPECT_EQ(values(ready), Values({6}));
    test::send_signal("has read");
  });
  if (rank == 1) test::await_signal("has read");
  EXPECT_EQ(values(dist::all_reduce(ready)), Values({12}));
}

}  // namespace
}  // namespace tarry
