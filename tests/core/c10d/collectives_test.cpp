#include "tests/core/c10d/jobs.h"

namespace c10d {
namespace {

using namespace std::chrono_literals;
using namespace tarry;
using Tensors = std::vector<Tensor>;

// {1, 2} on rank 0, and {11, 12} on rank 1.
Tensor own(double offset = 0) { return of({1, 2}) + 10 * rank() + offset; }
Tensors room(size_t count = 2) { return zeros({static_cast<int64_t>(count), 2}).unbind(); }
Values result(const std::shared_ptr<Work>& work) {
  EXPECT_TRUE(work->wait());
  return work->result().empty() ? Values() : values(cat(work->result()));
}
Values by_rank(const Values& first, const Values& second) { return rank() == 0 ? first : second; }

RANKS_TEST(C10d, ReducesAndBroadcasts, 2) {
  ProcessGroupGloo group = whole_group();
  EXPECT_EQ(result(group.allreduce({own().requires_grad_()})), (Values{12, 14}));
  EXPECT_EQ(result(group.allreduce({own(), own(1)})), (Values{26, 30, 26, 30}));
  EXPECT_EQ(result(group.allreduce({own(), own(2)}, {ReduceOp::AVG})), (Values{7, 8, 7, 8}));
  EXPECT_EQ(result(group.allreduce({own(), own(2)}, {ReduceOp::MAX})), (Values{13, 14, 13, 14}));
  EXPECT_EQ(result(group.allreduce({own()}, {makePreMulSum(0.5)})), (Values{6, 7}));
  EXPECT_EQ(result(group.allreduce_coalesced({own(), ones({1})})), (Values{12, 14, 2}));
  EXPECT_EQ(result(group.reduce({own()}, {ReduceOp::PRODUCT, 1})), by_rank({1, 2}, {11, 24}));
  EXPECT_EQ(result(group.broadcast({own(), own(2)}, {1, 1})), (Values{13, 14, 13, 14}));
}

RANKS_TEST(C10d, Gathers, 2) {
  ProcessGroupGloo group = whole_group();
  const Values all = {1, 2, 11, 12};
  EXPECT_EQ(result(group.allgather({room()}, {own().requires_grad_()})), all);
  EXPECT_EQ(result(group._allgather_base(empty({4}), own().view({2, 1}))), all);
  EXPECT_EQ(result(group.allgather_coalesced({room(), room()}, {own(), own(2)})),
            (Values{1, 2, 3, 4, 11, 12, 13, 14}));
  const std::vector<Tensors> lists = {room(4), room(4)};
  group.allgather(lists, {own(), own(2)});
  EXPECT_EQ(values(cat(lists[1])), (Values{1, 2, 3, 4, 11, 12, 13, 14}));
  EXPECT_EQ(result(group.allgather({{empty({1}), empty({2})}}, {own().slice(0, 1 - rank())})),
            (Values{2, 11, 12}));
  EXPECT_EQ(result(group.gather(std::vector(rank(), room()), {own()}, {1})), by_rank({}, all));
}

RANKS_TEST(C10d, Scatters, 2) {
  ProcessGroupGloo group = whole_group();
  const Tensors pieces = {own(), own(2)};
  EXPECT_EQ(result(group.scatter(room(1), std::vector(rank(), pieces), {1})),
            by_rank({11, 12}, {13, 14}));
  EXPECT_EQ(result(group.reduce_scatter(room(1), {pieces})), by_rank({12, 14}, {16, 18}));
  EXPECT_EQ(result(group._reduce_scatter_base(empty({1}), own(), {ReduceOp::MIN})),
            by_rank({1}, {2}));
  EXPECT_EQ(result(group.alltoall(room(), pieces)), by_rank({1, 2, 11, 12}, {3, 4, 13, 14}));
  EXPECT_EQ(result(group.alltoall_base(empty({2}), own(), {}, {})), by_rank({1, 11}, {2, 12}));
  const int64_t rows = rank() == 0 ? 0 : 2;
  EXPECT_EQ(result(group.alltoall_base(empty({2 * rows}), own(), {rows, rows}, {0, 2})),
            by_rank({}, {1, 2, 11, 12}));
}

RANKS_TEST(C10d, SendsAndReceivesInARing, 2) {
  ProcessGroupGloo group = whole_group();
  for (const int tag : {0, 1337}) {
    const auto sent = group.send({own()}, 1 - rank(), tag);
    EXPECT_EQ(result(group.recv(room(1), 1 - rank(), tag)), by_rank({11, 12}, {1, 2}));
    EXPECT_TRUE(sent->isSuccess());
    EXPECT_TRUE(sent->isCompleted());
  }
}

TEST(C10d, TagsOutOfOrderFailTheJob) {
  const test::JobOutcome job = test::run_ranks({}, [] {
    ProcessGroupGloo group = whole_group();
    const Tensors tensors = room();
    for (const int i : {0, 1}) {
      rank() == 0 ? group.send({tensors[i]}, 1, 5 + i) : group.recv({tensors[i]}, 0, 6 - i);
    }
    synchronize();
  });
  EXPECT_EQ(job.statuses, std::vector({1, 1}));
  EXPECT_THAT(job.output, testing::HasSubstr("sends u8[0, 5] to rank 1, which expects u8[0, 6]"));
}

RANKS_TEST(C10d, KeepsTheTimeoutOfOneCall, 2) {
  ProcessGroupGloo group = whole_group();
  if (rank() == 1) test::await_signal("timed out");
  const auto work = group.allreduce({own()}, {.timeout = rank() == 0 ? 20ms : kUnsetTimeout});
  if (rank() == 0) {
    EXPECT_THAT([&] { work->wait(); }, throws("did not finish within 20 ms"));
    test::send_signal("timed out");
  }
  work->synchronize();
}

RANKS_TEST(C10d, RefusesBadListsBeforeItIssuesAnything, 2) {
  ProcessGroupGloo group = whole_group();
  const Since since;
  EXPECT_THAT([&] { group.allreduce({}); }, throws("[allreduce] needs at least one tensor"));
  EXPECT_THAT([&] { group.allreduce({own(), ones({3})}); }, throws("must have one shape"));
  EXPECT_THAT([&] { group.allgather({room(3)}, {own()}); }, throws("got 3 outputs, but needs 2"));
  EXPECT_THAT([&] { group.allgather({room()}, {own().to(kInt32)}); }, throws("i32"));
  EXPECT_THAT([&] { group.broadcast({own()}, {int64_t{1} << 32}); }, throws("is out of range"));
  EXPECT_THAT([&] { group.broadcast({own()}, {0, 1}); }, throws("rootTensor is 1"));
  EXPECT_THAT([&] { group.gather({room()}, {own()}, {1 - rank()}); }, throws("off the root"));
  EXPECT_THAT([&] { group._allgather_base(empty({3}), own()); }, throws("2 pieces of f32[2]"));
  EXPECT_THAT(
      [&] {
        group.allreduce_coalesced({own(), ones({1}).expand({2})});
      },
      throws("cannot write"));
  EXPECT_THAT([&] { group.send({own()}, 1 - rank(), -1); }, throws("the tag is -1"));
  EXPECT_EQ(since(&Stats::collectives), 0);
}

RANKS_TEST(C10d, AHandWrittenAveragingLoopIsOneLaunch, 2) {
  ProcessGroupGloo group = whole_group();
  nn::Sequential model;
  for (int layer = 0; layer < 6; ++layer) model->push_back(nn::Linear(4, 4));
  optim::SGD optimizer(model->parameters(), 0.1);
  const Since since;
  for (int step = 0; step < 3; ++step) {
    const SyncGuard guard(SyncGuard::kFlushes);
    optimizer.zero_grad();
    model->forward(full({2, 4}, 1.0 + rank())).sum().backward();
    for (const Tensor& parameter : model->parameters()) {
      group.allreduce({parameter.grad()})->wait();
      parameter.grad().data() = parameter.grad().data() / group.getSize();
    }
    optimizer.step();
  }
  EXPECT_EQ(since(&Stats::collectives), 3 * 12);
  EXPECT_EQ(since(&Stats::launches), 3);
  const Tensor gradient = model->parameters()[0].grad();
  EXPECT_TRUE(equal(gradient, dist::all_reduce(gradient, ReduceOp::MAX, group.native())));
}

RANKS_TEST(C10d, AStoresCallDoesNotPartAReceiveFromItsSend, 2) {
  ProcessGroupGloo group = whole_group();
  Tensors in = {zeros({2})};
  Tensors out = {own()};
  const auto receiving = group.recv(in, 1 - rank(), 0);
  EXPECT_FALSE(shared_store()->check({"stop"}));
  group.send(out, 1 - rank(), 0)->wait();
  receiving->wait();
  EXPECT_EQ(values(in[0]), by_rank({11, 12}, {1, 2}));
}

RANKS_TEST(C10d, AStoresCallDoesNotWaitForEarlierPlans, 2) {
  ProcessGroupGloo group = whole_group();
  const auto store = shared_store();
  if (rank() == 1) store->wait({"4"});
  const Tensor x = ones({1});
  for (int step = 1; step <= 4; ++step) {
    group.allreduce({x});
    store->set(std::to_string(step), "issued");
  }
  EXPECT_EQ(values(x), Values{16});
}

RANKS_TEST(C10d, ATcpStoreThatAwaitsAPeerSubmitsWhatThatPeerReads, 2) {
  ProcessGroupGloo group = whole_group();
  const auto ports = shared_store();
  std::optional<TCPStore> server;
  if (rank() == 0) {
    server.emplace("127.0.0.1", TCPStoreOptions{0, true, 2, /*waitWorkers=*/false});
    ports->set("port", std::to_string(server->getPort()));
  }
  const auto port = static_cast<uint16_t>(std::stoi(ports->get_to_str("port")));
  const Tensor x = own();
  group.allreduce({x})->wait();
  if (rank() == 0) server->waitForWorkers();
  EXPECT_EQ(values(x), (Values{12, 14}));
  if (rank() == 1) TCPStore("127.0.0.1", port);
  group.barrier()->wait();
}

}  // namespace
}  // namespace c10d
