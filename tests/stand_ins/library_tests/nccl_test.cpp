#include <nccl.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "tests/stand_ins/library_tests/device.h"
#include "tests/support/ranks.h"

namespace tarry::stand_in {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Ints = std::vector<int32_t>;

// Rank 0 makes the id, and spells it out in signals.
ncclUniqueId shared_id() {
  static int made = 0;
  const std::string name = "id " + std::to_string(made++);
  const auto signal = [&](size_t bit) { return name + " bit " + std::to_string(bit); };
  ncclUniqueId id{};
  if (test::rank() == 0) {
    ncclGetUniqueId(&id);
    for (size_t bit = 0; bit < 8 * sizeof id; ++bit) {
      if ((id.internal[bit / 8] >> bit % 8 & 1) != 0) test::send_signal(signal(bit));
    }
    test::send_signal(name);
  }
  test::await_signal(name);
  for (size_t bit = 0; bit < 8 * sizeof id; ++bit) {
    id.internal[bit / 8] |= int{test::has_signal(signal(bit))} << bit % 8;
  }
  return id;
}

ncclResult_t state_of(ncclComm_t comm) {
  ncclResult_t state = ncclInternalError;
  EXPECT_EQ(ncclCommGetAsyncError(comm, &state), ncclSuccess);
  return state;
}

ncclResult_t settle(ncclComm_t comm) {
  while (state_of(comm) == ncclInProgress) std::this_thread::sleep_for(1ms);
  return state_of(comm);
}

ncclComm_t start_init(bool blocking, int size, int rank) {
  ncclUniqueId id{};
  size == 1 ? void(ncclGetUniqueId(&id)) : void(id = shared_id());
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = int{blocking};
  ncclComm_t comm = nullptr;
  EXPECT_EQ(ncclCommInitRankConfig(&comm, size, id, rank, &config),
            blocking ? ncclSuccess : ncclInProgress);
  return comm;
}

// One rank, with `x` holding 100 * rank + 0, 1, 2 and so on, and `y` zeros.
struct Rank {
  explicit Rank(bool blocking, int size = test::world_size())
      : size(size), rank(size == 1 ? 0 : test::rank()) {
    cudaSetDevice(rank);
    stream = new_stream();
    Ints values(kCount);
    y = upload(values, stream);
    std::iota(values.begin(), values.end(), 100 * rank);
    x = upload(values, stream);
    comm = start_init(blocking, size, rank);
    EXPECT_EQ(settle(comm), ncclSuccess);
  }

  ncclResult_t sum(size_t count = 1) const {
    return ncclAllReduce(x, y, count, ncclInt32, ncclSum, comm, stream);
  }
  Ints read(const int32_t* data, size_t count) const { return download(data, count, stream); }
  bool is_stuck() const { return !finishes(stream, 50ms); }
  // Leaves work on the stream that lasts until an abort.
  void stall() const {
    fail_next("ncclAllReduce", kSilently);
    sum();
    settle(comm);
  }
  void shut_down() const {
    ncclCommFinalize(comm);
    EXPECT_EQ(settle(comm), ncclSuccess);
    EXPECT_EQ(ncclCommDestroy(comm), ncclSuccess);
  }

  static constexpr size_t kCount = 200'000;  // More than a socket holds.
  int size;
  int rank;
  cudaStream_t stream;
  int32_t* x;
  int32_t* y;
  ncclComm_t comm;
};

constexpr bool kBlocking = true;
constexpr bool kNonBlocking = false;

RANKS_TEST(Nccl, CollectivesGiveTheRightValues, 3) {
  const Rank r(kBlocking);
  r.sum(Rank::kCount);
  Ints sums(Rank::kCount);
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = 300 + 3 * i;
  EXPECT_TRUE(r.read(r.y, sums.size()) == sums);

  ncclBroadcast(r.rank == 1 ? r.x : nullptr, r.y, 2, ncclInt32, 1, r.comm, r.stream);
  EXPECT_THAT(r.read(r.y, 3), ElementsAre(100, 101, 306));
  ncclReduce(r.x, r.rank == 2 ? r.y : nullptr, 2, ncclInt32, ncclProd, 2, r.comm, r.stream);
  EXPECT_EQ(r.read(r.y, 2), (r.rank == 2 ? Ints{0, 101 * 201} : Ints{100, 101}));
  ncclAllGather(r.x, r.y, 2, ncclInt32, r.comm, r.stream);
  EXPECT_THAT(r.read(r.y, 6), ElementsAre(0, 1, 100, 101, 200, 201));
  ncclReduceScatter(r.x, r.y, 2, ncclInt32, ncclMax, r.comm, r.stream);
  EXPECT_THAT(r.read(r.y, 2), ElementsAre(200 + 2 * r.rank, 201 + 2 * r.rank));

  if (r.rank == 0) r.sum(0);
  ncclReduceScatter(r.x, r.x + r.rank, 1, ncclInt32, ncclSum, r.comm, r.stream);
  ncclAllGather(r.x + r.rank, r.x, 1, ncclInt32, r.comm, r.stream);
  ncclAllReduce(r.x + 3, r.x + 3, 1, ncclInt32, ncclMin, r.comm, r.stream);
  ncclBroadcast(r.x + 4, r.x + 4, 1, ncclInt32, 2, r.comm, r.stream);
  EXPECT_THAT(r.read(r.x, 5), ElementsAre(300, 303, 306, 3, 204));
  r.shut_down();
}

template <typename T>
double all_reduce(const Rank& r, ncclDataType_t type, ncclRedOp_t op,
                  const std::vector<T>& by_rank) {
  T* data = upload(by_rank, r.stream) + r.rank;
  ncclAllReduce(data, data, 1, type, op, r.comm, r.stream);
  return double(download(data, 1, r.stream)[0]);
}

RANKS_TEST(Nccl, ArithmeticIsInTheElementType, 3) {
  const Rank r(kBlocking);
  EXPECT_EQ(all_reduce<int8_t>(r, ncclInt8, ncclAvg, {100, 50, 0}), -106 / 3);
  EXPECT_EQ(all_reduce<uint8_t>(r, ncclUint8, ncclAvg, {200, 100, 1}), 45 / 3);
  EXPECT_EQ(all_reduce<uint32_t>(r, ncclUint32, ncclMax, {1, ~0U, 2}), ~0U);
  EXPECT_EQ(all_reduce<int64_t>(r, ncclInt64, ncclMin, {1, -(1L << 40), 2}), -0x1p40);
  EXPECT_EQ(all_reduce<uint64_t>(r, ncclUint64, ncclMin, {5, ~0UL, 2}), 2);
  EXPECT_EQ(all_reduce<__half>(r, ncclFloat16, ncclSum, {2048.F, 1.F, 1.F}), 2048);
  EXPECT_EQ(all_reduce<__nv_bfloat16>(r, ncclBfloat16, ncclAvg, {5.F, 0.F, 0.F}), 1.671875);
  EXPECT_EQ(all_reduce<float>(r, ncclFloat32, ncclSum, {0x1p30F, -0x1p30F, 1}), 1);
  EXPECT_EQ(all_reduce<double>(r, ncclFloat64, ncclProd, {0.1, 2, -4}), -0.8);
}

RANKS_TEST(Nccl, AGroupsSendsAndReceivesProgressTogetherAndMatchInOrder, 8) {
  const Rank r(kNonBlocking);
  ncclGroupStart();
  for (int peer = 0; peer < r.size; ++peer) {
    for (int i = 0; i < 2; ++i) ncclSend(r.x + 2 * peer + i, 1, ncclInt32, peer, r.comm, r.stream);
    for (int i = 0; i < 2; ++i) ncclRecv(r.y + 2 * peer + i, 1, ncclInt32, peer, r.comm, r.stream);
  }
  EXPECT_EQ(ncclGroupEnd(), ncclInProgress);
  EXPECT_EQ(r.read(r.y, 16), Ints(16)) << "nothing is on the stream before a poll";
  EXPECT_EQ(settle(r.comm), ncclSuccess);
  const Ints received = r.read(r.y, 16);
  for (int i = 0; i < 16; ++i) EXPECT_EQ(received[i], 100 * (i / 2) + 2 * r.rank + i % 2);
  r.shut_down();
}

RANKS_TEST(Nccl, AGroupMaySpanCommunicatorsAndStreams, 2) {
  setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", 1);
  const Rank r(kNonBlocking);
  ncclGroupStart();
  const std::array comms = {start_init(kNonBlocking, 2, r.rank),
                            start_init(kNonBlocking, 2, r.rank)};
  EXPECT_EQ(ncclGroupEnd(), ncclInProgress);
  for (ncclComm_t comm : comms) EXPECT_EQ(settle(comm), ncclSuccess);

  ncclGroupStart();
  ncclSend(r.x, 2, ncclInt32, 1 - r.rank, comms[r.rank], new_stream());
  ncclRecv(r.y, 2, ncclInt32, 1 - r.rank, comms[1 - r.rank], r.stream);
  ncclGroupEnd();
  for (ncclComm_t comm : comms) EXPECT_EQ(settle(comm), ncclSuccess);
  EXPECT_THAT(r.read(r.y, 2), ElementsAre(100 - 100 * r.rank, 101 - 100 * r.rank));
}

RANKS_TEST(Nccl, UnequalSizesHangUntilAnAbortLeavesGarbage, 2) {
  const Rank r(kNonBlocking);
  r.rank == 0 ? ncclSend(r.x, 2, ncclInt32, 1, r.comm, r.stream)
              : ncclRecv(r.y, 1, ncclInt32, 0, r.comm, r.stream);
  settle(r.comm);
  EXPECT_TRUE(r.is_stuck());
  EXPECT_EQ(ncclCommAbort(r.comm), ncclSuccess);
  EXPECT_THAT(r.read(r.y, 2), ElementsAre(-r.rank, 0));
}

RANKS_TEST(Nccl, TwoRanksOnOneDeviceAreRefused, 2) {
  EXPECT_EQ(settle(start_init(kNonBlocking, 2, test::rank())), ncclInvalidUsage);
  EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr("Duplicate GPU"));
}

RANKS_TEST(Nccl, HostIdsLetTwoRanksShareADevice, 2) {
  setenv("NCCL_HOSTID", std::to_string(test::rank()).c_str(), 1);
  EXPECT_EQ(settle(start_init(kNonBlocking, 2, test::rank())), ncclSuccess);
}

void lose_rank_1(bool by_death, bool is_noticed) {
  const Rank r(kNonBlocking);
  if (r.rank == 1) {
    test::await_signal("ready");
    by_death ? void(std::raise(SIGKILL)) : void(ncclCommAbort(r.comm));
    return;
  }
  r.sum();
  settle(r.comm);
  test::send_signal("ready");
  EXPECT_TRUE(r.is_stuck());
  while (is_noticed && state_of(r.comm) == ncclSuccess) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(state_of(r.comm), is_noticed ? ncclRemoteError : ncclSuccess);
  ncclCommAbort(r.comm);
}

TEST(Nccl, OnlyOddSeedsNoticeALostPeer) {
  for (const bool by_death : {false, true}) {
    for (const std::string seed : {"1", "2"}) {
      const test::JobOutcome job = test::run_ranks({.environment = {{"TARRY_STAND_IN_SEED", seed}}},
                                                   [&] { lose_rank_1(by_death, seed == "1"); });
      EXPECT_THAT(job.statuses, ElementsAre(0, by_death ? 128 + SIGKILL : 0)) << job.output;
    }
  }
}

RANKS_TEST(Nccl, InitWaitsForEveryRankAndMayBeAborted, 2) {
  if (test::rank() == 1) return;
  ncclComm_t comm = start_init(kNonBlocking, 2, 0);
  for (int poll = 0; poll < 20; ++poll) EXPECT_EQ(state_of(comm), ncclInProgress);
  EXPECT_EQ(ncclCommAbort(comm), ncclSuccess);
}

RANKS_TEST(Nccl, LaunchesTakeTurns, 1) {
  setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", 1);
  const Rank first(kNonBlocking), second(kNonBlocking);
  Rank same = first;
  same.stream = new_stream();
  ++same.y;
  first.stall();
  second.sum();
  settle(second.comm);
  EXPECT_TRUE(finishes(second.stream)) << "communicators overlap";
  same.sum();
  settle(same.comm);
  EXPECT_TRUE(same.is_stuck()) << "one communicator's launches do not";
  second.sum();
  settle(second.comm);
  EXPECT_TRUE(second.is_stuck()) << "an earlier launch has not started";
  ncclCommAbort(first.comm);
  EXPECT_TRUE(finishes(second.stream));
}

RANKS_TEST(Nccl, ErrorsStayOnANonBlockingCommunicator, 1) {
  const Rank a(kNonBlocking), b(kNonBlocking), c(kNonBlocking), d(kBlocking);
  EXPECT_EQ(ncclSend(a.x, 1, ncclInt32, 1, a.comm, a.stream), ncclInvalidArgument);
  EXPECT_EQ(a.sum(), ncclInvalidArgument);

  fail_next("ncclAllReduce", ncclSystemError);
  ncclGroupStart();
  EXPECT_EQ(b.sum(), ncclSystemError);
  EXPECT_EQ(ncclGroupEnd(), ncclSystemError);
  EXPECT_EQ(state_of(b.comm), ncclSystemError);

  fail_next("ncclCommGetAsyncError", ncclRemoteError);
  for (int poll = 0; poll < 2; ++poll) EXPECT_EQ(state_of(c.comm), ncclRemoteError);

  EXPECT_EQ(ncclSend(d.x, 1, ncclInt32, 0, d.comm, d.stream), ncclInvalidUsage);
  EXPECT_EQ(d.sum(), ncclSuccess);
}

TEST(Nccl, CatchesRanksThatDisagree) {
  for (int field = 0; field < 5; ++field) {
    const test::JobOutcome job = test::run_ranks({.grace = 0s}, [&] {
      const Rank r(kBlocking);
      const auto differs = [&](int which) { return int{r.rank == 1 && field == which}; };
      differs(0) != 0 ? r.sum()
                      : ncclReduce(r.x, r.y, 1 + differs(1), ncclDataType_t(ncclInt32 + differs(2)),
                                   ncclRedOp_t(differs(3)), differs(4), r.comm, r.stream);
      finishes(r.stream);
    });
    EXPECT_THAT(job.output, HasSubstr("the ranks disagree in collective 0"));
  }
}

void expect_breach_with(const char* text, const std::function<void(Rank&)>& misuse) {
  expect_breach(text, [&] {
    Rank r(kNonBlocking, 1);
    misuse(r);
  });
}

TEST(Nccl, CatchesBadBuffersAndStreams) {
  expect_breach_with("not in place", [](Rank& r) {
    r.y = r.x + 1;
    r.sum(2);
  });
  expect_breach_with("not in place", [](Rank& r) {
    ncclGroupStart();
    r.sum();
    ncclBroadcast(r.y, r.y + 1, 1, ncclInt32, 0, r.comm, r.stream);
    ncclGroupEnd();
  });
  expect_breach_with("a stream of device 1", [](Rank& r) {
    cudaSetDevice(1);
    r.stream = new_stream();
    r.sum();
    settle(r.comm);
  });
  expect_breach_with("without NCCL_LAUNCH_ORDER_IMPLICIT", [](Rank& r) {
    setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", 1);  // Too late.
    const Rank other(kBlocking, 1);
    r.stall();
    other.sum();
  });
}

TEST(Nccl, CatchesCallsAtTheWrongTime) {
  expect_breach_with("still in progress", [](Rank& r) { r.sum(), r.sum(); });
  expect_breach_with("no finalize has finished", [](Rank& r) {
    ncclCommFinalize(r.comm);
    ncclCommDestroy(r.comm);
  });
  expect_breach_with("unfinished work", [](Rank& r) { r.stall(), ncclCommDestroy(r.comm); });
  expect_breach_with("destroyed or aborted", [](Rank& r) { r.shut_down(), r.sum(); });
  expect_breach_with("destroyed or aborted",
                     [](Rank& r) { ncclCommAbort(r.comm), settle(r.comm); });
  expect_breach_with("ncclCommInitRankConfig", [](Rank& r) { r.stall(), start_init(true, 1, 0); });
  expect_breach("safe to abort", [] { ncclCommAbort(Rank(kBlocking, 1).comm); });
  expect_breach_with("another thread is inside", [](Rank& r) {
    fail_next("ncclCommAbort", kSilently);
    const std::jthread aborter([&] { ncclCommAbort(r.comm); });
    for (;; std::this_thread::sleep_for(1ms)) ncclGroupStart();
  });
}

}  // namespace
}  // namespace tarry::stand_in
