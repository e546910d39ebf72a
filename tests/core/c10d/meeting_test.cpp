#include <thread>

#include "tests/core/c10d/jobs.h"

namespace c10d {
namespace {

using namespace std::chrono_literals;
using namespace tarry;
using Gloo = ProcessGroupGloo;

// The members' ranks by the launcher's count, in the group's order.
Values members_of(Backend& group) {
  const Tensor all = empty({group.getSize()});
  group._allgather_base(all, full({1}, 1.0 * rank()))->wait();
  return values(all);
}

void make_several_groups() {
  Gloo world = whole_group();
  Gloo reversed(shared_store(), 3 - rank(), 4);
  Gloo half(std::make_shared<PrefixStore>(std::to_string(rank() % 2), shared_store()), rank() / 2,
            2);
  if (rank() > 0) {
    ProcessGroupNCCL rest(shared_store(), rank() - 1, 3);
    EXPECT_EQ(members_of(rest), (Values{1, 2, 3}));
  }
  const dist::ProcessGroup pair = dist::new_group({0, 3});
  if (pair.is_member()) {
    EXPECT_EQ(dist::all_reduce(ones({}), ReduceOp::SUM, pair).item<int>(), 2);
  }
  EXPECT_EQ(members_of(world), (Values{0, 1, 2, 3}));
  EXPECT_EQ(members_of(reversed), (Values{3, 2, 1, 0}));
  EXPECT_EQ(members_of(half), (Values{rank() % 2 + 0.0, rank() % 2 + 2.0}));
  EXPECT_EQ(dist::init_process_group().size(), 4);
}

TEST(Meeting, GroupsAreMadeByTheirMembersAlone) {
  SKIP_HUGE_TEST_ON_GPU();
  test::expect_ranks_pass({.ranks = 4}, make_several_groups);
  test::expect_ranks_pass({.ranks = 4, .hosts = 2}, make_several_groups);
}

TEST(Meeting, HostsFindRankZeroWhereItsTcpStoreIs) {
  test::expect_ranks_pass({.ranks = 2, .hosts = 2}, [] {
    const TCPStoreOptions options{.port = static_cast<uint16_t>(std::stoi(getenv("MASTER_PORT"))),
                                  .isServer = rank() == 1};
    forget_launcher();
    unsetenv("TARRY_INTERFACE");
    Gloo group(std::make_shared<TCPStore>("127.0.0.1", options), 1 - rank(), 2);
    EXPECT_EQ(members_of(group), (Values{1, 0}));
  });
}

RANKS_TEST(Meeting, MpiGroupsFollowTheLauncher, 3) {
  const auto world = ProcessGroupMPI::createProcessGroupMPI();
  const auto ends = ProcessGroupMPI::createProcessGroupMPI({2, 0});
  EXPECT_EQ(world->getRank(), rank());
  ASSERT_EQ(ends == nullptr, rank() == 1);
  if (ends) {
    EXPECT_EQ(members_of(*ends), (Values{2, 0}));
  }
  const auto backend = std::make_shared<Gloo>(shared_store(), rank(), 3);
  ProcessGroup front(shared_store(), rank(), 3);
  EXPECT_THAT([&] { front.barrier(); }, throws("call setBackend() first"));
  front.setBackend(kCPU, ProcessGroup::BackendType::GLOO, backend);
  EXPECT_EQ(members_of(front), (Values{0, 1, 2}));
}

RANKS_TEST_AFTER(if (test::on_gpu()) GTEST_SKIP() << "opening it reads the variables too early",
                 Meeting, AnAbsentRankIsNamed, 2) {
  forget_launcher();
  unsetenv("TARRY_TIMEOUT");
  if (rank() == 0) {
    EXPECT_THAT([] { Gloo(shared_store(), 0, 3, Gloo::Options::create(30ms)); },
                throws("rank 0 timed out after 30 ms waiting for ranks 1 and 2 of 3"));
    return test::send_signal("left");
  }
  test::await_signal("left");
  EXPECT_THAT([] { Gloo(shared_store(), 0, 3); }, throws("rank 0 is taken"));
  EXPECT_THAT([] { Gloo(shared_store(), 3, 3); }, throws("there is no rank 3 among 3"));
  EXPECT_THAT([] { Gloo(nullptr, 0, 1); }, throws("the store is null"));
  EXPECT_THAT([] { Gloo::createDeviceForInterface("none0"); }, throws("no interface \"none0\""));
  EXPECT_THAT([] { dist::init_process_group(); }, throws("RANK is 1, but WORLD_SIZE is not set"));
}

RANKS_TEST(Meeting, AGroupCannotSpanTwoJobs, 2) {
  forget_launcher();
  const Gloo alone(std::make_shared<HashStore>(), 0, 1);
  EXPECT_THAT([] { Gloo(shared_store(), rank(), 2); }, throws("make the group of all ranks first"));
}

RANKS_TEST(Meeting, ThreadsCannotBeRanks, 1) {
  const auto store = std::make_shared<HashStore>();
  const auto be = [&](int rank) {
    EXPECT_THAT([&] { Gloo(store, rank, 2); }, throws("two ranks are in one process"));
  };
  const std::jthread first(be, 0), second(be, 1);
}

// With Gloo's own blocking wait(), this program works.
RANKS_TEST(Meeting, AWaitInTheStoreHoldsBackNoCollective, 2) {
  Gloo group = whole_group();
  const Tensor x = ones({});
  group.allreduce({x})->wait();
  if (rank() == 1) group.getStore()->set("sum", std::to_string(x.item<int>()));
  EXPECT_EQ(group.getStore()->get_to_str("sum"), "2");
}

}  // namespace
}  // namespace c10d
