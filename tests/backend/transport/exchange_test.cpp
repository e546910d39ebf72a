#include <thread>

#include "backend/transport/shm/layout.h"
#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using Ints = std::vector<int32_t>;

constexpr int kRingInts = shm::kPipeBytes / 4;

Ints run_of(int count, int first) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

Transfer send(int peer, Ints& values) {
  return {true, peer, address(values), {kInt32, {std::ssize(values)}}};
}

Transfer receive(int peer, Ints& values) {
  return {false, peer, address(values), {kInt32, {std::ssize(values)}}};
}

void run(Transport& transport, std::vector<Transfer> transfers) {
  transport.run({.op = &ir::ops::exchange, .transfers = std::move(transfers)});
}

SHAPES_SUITE(Exchange);

// Every rank sends first, and more than a pipe holds: one transfer at a time would deadlock.
TEST_P(Exchange, TransfersOfOneCallProgressTogether) {
  for (const int ranks : {1, 2, 3, 8}) {
    test::expect_ranks_pass(job_of(GetParam(), ranks), [] {
      const World world;
      const int previous = (world.rank + world.size - 1) % world.size;
      for (const int count : {0, 1, kRingInts - 2, kRingInts, 2 * kRingInts + 5}) {
        Ints sent = run_of(count, world.rank);
        Ints received(count);
        run(*world.transport,
            {send((world.rank + 1) % world.size, sent), receive(previous, received)});
        EXPECT_TRUE(received == run_of(count, previous)) << count;
      }
      world.control.leave();
    });
  }
}

SHAPES_TEST(Exchange, MatchesInOrderHoweverTheCallsAreBatched, 2) {
  const World world;
  std::vector<Ints> tensors;
  std::vector<Transfer> batch;
  for (int i = 0; i < 50; ++i) {
    Ints& tensor = tensors.emplace_back(world.rank == 0 ? run_of(i % 4, i) : Ints(i % 4));
    if (world.rank == 0) {
      batch.push_back(send(1, tensor));
    } else {
      run(*world.transport, {receive(0, tensor)});
      EXPECT_EQ(tensor, run_of(i % 4, i));
    }
  }
  run(*world.transport, batch);
  world.control.leave();
}

// On mixed hosts, rank 0 has one transfer in a pipe and one on the network, and the one
// that it lists first can finish only after the other.
SHAPES_TEST(Exchange, TransfersToDifferentPeersDoNotHoldEachOtherUp, 3) {
  const World world;
  for (const int first : {1, 2}) {
    const int second = 3 - first;
    Ints values = world.rank == 0 ? run_of(3 * kRingInts, first) : Ints(3 * kRingInts);
    Ints echo(values.size());
    if (world.rank == 0) {
      run(*world.transport, {receive(second, echo), send(first, values)});
      EXPECT_TRUE(echo == values);
    } else {
      run(*world.transport, {receive(world.rank == first ? 0 : first, values)});
      run(*world.transport, {send(world.rank == first ? second : 0, values)});
    }
  }
  world.control.leave();
}

SHAPES_TEST(Exchange, RunsBesideACollective, 2) {
  const World world;
  std::thread exchanges([&] {
    for (int i = 0; i < 500; ++i) {
      Ints sent = run_of(100, i + world.rank);
      Ints received(100);
      run(*world.transport, {receive(1 - world.rank, received), send(1 - world.rank, sent)});
      EXPECT_EQ(received, run_of(100, i + 1 - world.rank));
    }
  });
  for (int i = 0; i < 500; ++i) {
    std::vector<float> values(100, static_cast<float>(i));
    world.transport->run(sum_of(values));
    EXPECT_EQ(values, std::vector<float>(100, static_cast<float>(2 * i)));
  }
  exchanges.join();
  world.control.leave();
}

SHAPES_TEST(Exchange, ASendNeedsItsReceive, 2) {
  const World world;
  if (world.rank == 1) return world.control.leave();
  Ints values(1);
  EXPECT_EQ(error_of([&] { run(*world.transport, {send(1, values)}); }),
            "[exchange] rank 1 left the job without making the call that rank 0 is in");
}

TEST_P(Exchange, DifferentTypesAreOneErrorOnBothSidesAndNothingMoves) {
  for (const ir::Type& wrong : {ir::Type{kInt32, {3, 2}}, ir::Type{kFloat32, {2, 3}}}) {
    test::expect_ranks_pass(job_of(GetParam(), 2), [&] {
      const World world;
      const auto reversed = world.job->connect(1, {1, 0});
      Ints values = run_of(6, world.rank);
      const Transfer transfer = world.rank == 0
                                    ? Transfer{true, 0, address(values), {kInt32, {2, 3}}}
                                    : Transfer{false, 1, address(values), wrong};
      EXPECT_EQ(error_of([&] { run(*reversed, {transfer}); }),
                "[exchange] rank 0 sends i32[2, 3] to rank 1, which expects " + to_string(wrong));
      EXPECT_EQ(values, run_of(6, world.rank));
    });
  }
}

RANKS_TEST(BadExchange, ALoneSendToOneselfIsAnErrorAtOnce, 1) {
  const World world;
  Ints values(1);
  EXPECT_THAT(error_of([&] { run(*world.transport, {send(0, values)}); }),
              testing::HasSubstr("must send to itself and receive from itself"));
}

RANKS_TEST(BadExchange, RefusesMoreDimensionsThanItCanCompare, 1) {
  const World world;
  Ints values(1);
  const Transfer transfer{true, 0, address(values), {kInt32, DimVector(65, 1)}};
  EXPECT_THAT(error_of([&] { run(*world.transport, {transfer}); }),
              testing::HasSubstr("65 dimensions, but the limit is 64"));
}

RANKS_TEST(Pipes, CostMemoryOnlyOnceTheyAreUsed, 8) {
  const World world;
  Ints sent(kRingInts);
  Ints received(kRingInts);
  run(*world.transport, {send(world.rank ^ 1, sent), receive(world.rank ^ 1, received)});
  EXPECT_GE(process_status("RssShmem:"), shm::kPipeBytes / 1024);
  EXPECT_LE(process_status("RssShmem:"), 4 * shm::kPipeBytes / 1024);
  world.control.leave();
}

}  // namespace
}  // namespace tarry::backend
