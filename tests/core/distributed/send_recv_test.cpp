#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

RANKS_TEST(SendAndRecv, EveryRankOfARingMaySendFirstAndReadBetween, 3) {
  const int rank = join();
  const Tensor x = of({1.0 * rank});
  const Since since;
  const dist::Work sent = dist::isend(x, (rank + 1) % 3);
  EXPECT_EQ(values(x.add_(10)), Values({rank + 10.0}));
  const Tensor received = dist::recv(x, (rank + 2) % 3);
  sent.wait();
  EXPECT_EQ(values(received), Values({1.0 * ((rank + 2) % 3)}));
  EXPECT_EQ(since(&Stats::launches), 1);
}

RANKS_TEST(SendAndRecv, OneRanksBatchMayMeetSeveralOfAnothers, 2) {
  if (join() == 0) {
    dist::send(of({2}), 1);
    EXPECT_EQ(values(dist::recv(of({0}), 1)), Values({6}));
  } else {
    dist::send(of({3 * values(dist::recv(of({0}), 0))[0]}), 0);  // It goes out at exit.
  }
}

// Rank 0's send and receive are one batch, whose receive depends on its send and on two reads.
RANKS_TEST(SendAndRecv, ATokenMayGoRoundARing, 3) {
  const int rank = join();
  for (int lap = 0; lap < 2; ++lap) {
    if (rank == 0) dist::send(of({1}), 1);
    const double token = values(dist::recv(of({0}), (rank + 2) % 3))[0];
    EXPECT_EQ(token, rank == 0 ? 3 : rank);
    if (rank != 0) dist::send(of({token + 1}), (rank + 1) % 3);
    flush();
  }
}

RANKS_TEST(SendAndRecv, AReplyMayDependOnTheLastOfSeveralSends, 2) {
  if (join() == 0) {
    dist::send(of({2}), 1);
    dist::send(of({3}), 1);
    EXPECT_EQ(values(dist::recv(of({0}), 1)), Values({6}));
  } else {
    const double first = values(dist::recv(of({0}), 0))[0];
    dist::send(dist::recv(of({0}), 0) * first, 0);
  }
}

RANKS_TEST(SendAndRecv, TheFunctionalFormsMakeARingToo, 3) {
  const int rank = join();
  dist::send(of({1.0 * rank}), (rank + 1) % 3);
  EXPECT_EQ(values(dist::recv(of({0}), (rank + 2) % 3)), Values({1.0 * ((rank + 2) % 3)}));
}

RANKS_TEST(SendAndRecv, AReadSendsWhatNobodyCanWaitFor, 2) {
  const Tensor x = of({5});
  if (join() == 1) {
    EXPECT_EQ(values(dist::recv(x, 0)), Values({5}));
    return test::send_signal("received");
  }
  values(x);
  dist::send(x, 1);
  values(x);
  test::await_signal("received");
}

HUGE_RANKS_TEST(SendAndRecv, AProducerThatNeverReadsRunsInBoundedMemory, 2) {
  const int rank = join();
  const Tensor total = zeros({});
  for (int i = 0; i < 1000; ++i) {
    const Tensor x = full({1 << 18}, 1.0);
    if (rank == 0) dist::send(x, 1);
    if (rank == 1) values(total.add_(dist::recv(x, 0).max()));
  }
  synchronize();
  EXPECT_EQ(values(total), Values({1000.0 * rank}));
  EXPECT_LT(stats().peak_bytes, 300 << 20);
}

RANKS_TEST(SendAndRecv, PartsOfOneTensorMayTravelBothWays, 2) {
  const int rank = join();
  const Tensor grid = arange(6, kFloat32).view({2, 3}) + 10 * rank;
  const dist::Work received = dist::irecv(grid.select(1, 0), 1 - rank);
  grid.select(1, 1).neg_();
  const dist::Work sent = dist::isend(grid.select(1, 2) * 2, 1 - rank);
  received.wait();
  sent.wait();
  EXPECT_EQ(values(grid),
            rank == 0 ? Values({24, -1, 2, 30, -4, 5}) : Values({4, -11, 12, 10, -14, 15}));
}

RANKS_TEST(SendAndRecv, SendingWhatIsBeingReceivedSendsTheNewValue, 2) {
  const Tensor x = of({1, 2, 3, 4}) * join();
  if (test::rank() == 0) {
    const dist::Work received = dist::irecv(x.slice(0, 0, 4, 2), 1);
    dist::send(x.narrow(0, 1, 2), 1);
  } else {
    dist::send(of({7, 8}), 0);
    EXPECT_EQ(values(dist::recv(of({0, 0}), 0)), Values({0, 8}));
  }
}

RANKS_TEST(SendAndRecv, AReceiveIntoTheUsersMemoryBlocksOnlyAtItsWait, 2) {
  if (join() == 1) {
    dist::barrier();
    dist::send(of({5}).cpu(), 0);
    return;
  }
  float memory = 0;
  const dist::Work work = dist::irecv(from_blob(&memory, {1}), 1);
  dist::barrier();
  work.wait();
  EXPECT_EQ(memory, 5);
}

RANKS_TEST(SendAndRecv, CrossThreads, 2) {
  const int rank = join();
  const Tensor sum = dist::all_reduce(of({1}));
  if (rank == 0) {
    std::thread([] { dist::send(of({5}), 1); }).join();
  } else {
    const Tensor received = dist::recv(of({0}), 0);
    std::thread([&] { EXPECT_EQ(values(received), Values({5})); }).join();
  }
  EXPECT_EQ(values(sum), Values({2}));
}

}  // namespace
}  // namespace tarry
