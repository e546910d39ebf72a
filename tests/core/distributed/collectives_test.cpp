#include <cmath>
#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

// The most that one rounding changes a number, as a share of it.
double rounding_error(ScalarType dtype) {
  switch (dtype) {
    case kBFloat16: return 0x1p-8;
    case kFloat16: return 0x1p-11;
    case kFloat32: return 0x1p-24;
    case kFloat64: return 0x1p-53;
    default: return 0;
  }
}

RANKS_TEST(Collectives, ReduceInEveryWayAndDtype, 3) {
  const int rank = join();
  for (const ScalarType dtype : kAllScalarTypes) {
    if (dtype == kBool) continue;
    const Tensor x = of({rank + 1.0, 6.0 - 2 * rank}).to(dtype);
    const auto expect = [&](ReduceOp op, const Values& expected, double tolerance = 0) {
      const auto is = [&](const Values& list) {
        return testing::Pointwise(testing::DoubleNear(tolerance), list);
      };
      const Tensor result = dist::all_reduce(x, op);
      EXPECT_EQ(result.dtype(), dtype);
      EXPECT_THAT(values(result), is(expected));
      EXPECT_THAT(values(dist::reduce(x, 1, op)), is(rank == 1 ? expected : Values()));
      EXPECT_THAT(values(dist::reduce_scatter(x.repeat({3}), op)), is(expected));
    };
    expect(ReduceOp::SUM, {6, 12});
    // NCCL rounds four times: a third, the products with it, and two sums of at most 4.
    expect(ReduceOp::AVG, {2, 4}, test::on_gpu() ? 4 * 4 * rounding_error(dtype) : 0);
    expect(ReduceOp::PRODUCT, {6, 48});
    expect(ReduceOp::MIN, {1, 2});
    expect(ReduceOp::MAX, {3, 6});
    if (isFloatingType(dtype)) expect(ReduceOp::premul_sum(rank), {8, 8});
    EXPECT_EQ(values(x), Values({rank + 1.0, 6.0 - 2 * rank}));
  }
  const Tensor flags = of({1, 0, rank == 1 ? 1.0 : 0.0}).to(kBool);
  EXPECT_EQ(values(dist::all_reduce(flags)), Values({1, 0, 1}));
  EXPECT_EQ(values(dist::all_reduce(flags, ReduceOp::PRODUCT)), Values({1, 0, 0}));
}

RANKS_TEST(Collectives, MoveData, 3) {
  const int rank = join();
  const double base = 10.0 * rank;
  const Tensor x = of({base, base + 1, base + 2});
  const Values all = {0, 1, 2, 10, 11, 12, 20, 21, 22};
  EXPECT_EQ(values(dist::broadcast(x, 2)), Values({20, 21, 22}));
  EXPECT_EQ(values(dist::all_gather(x)), all);
  EXPECT_EQ(dist::all_gather(x.view({1, 3})).sizes(), IntArrayRef({3, 3}));
  EXPECT_EQ(values(dist::all_gather(x[1])), Values({1, 11, 21}));
  EXPECT_EQ(values(dist::gather(x, 1)), rank == 1 ? all : Values());
  EXPECT_EQ(values(dist::scatter(x, 1)), Values({10.0 + rank}));
  EXPECT_EQ(values(dist::all_to_all(x)), Values({0.0 + rank, 10.0 + rank, 20.0 + rank}));
  EXPECT_EQ(dist::all_reduce(zeros({0, 2})).sizes(), IntArrayRef({0, 2}));

  // Rank r sends j rows to rank j.
  const Tensor rows = x.unsqueeze(1).expand({3, 2});
  const std::vector<Values> received = {
      {}, {0, 0, 10, 10, 20, 20}, {1, 1, 2, 2, 11, 11, 12, 12, 21, 21, 22, 22}};
  EXPECT_EQ(values(dist::all_to_all(rows, {rank, rank, rank}, {0, 1, 2})), received[rank]);
}

class EachWorldSize : public testing::TestWithParam<int> {};

// f(0), f(1), ..., for each rank.
Values by_rank(const std::function<double(int)>& f) {
  Values list;
  for (int rank = 0; rank < test::world_size(); ++rank) list.push_back(f(rank));
  return list;
}

TEST_P(EachWorldSize, HasEveryCollective) {
  test::expect_ranks_pass({.ranks = GetParam()}, [] {
    const int rank = join();
    const int size = test::world_size();
    const int last = size - 1;
    const Tensor x = of(by_rank([&](int i) { return 10 * rank + i; }));
    const Values sum = by_rank([&](int i) { return 5 * size * last + size * i; });
    const Values firsts = by_rank([](int r) { return 10 * r; });
    const auto expect = [&](const Tensor& result, const Values& expected) {
      EXPECT_EQ(result.device(), x.device());
      EXPECT_EQ(values(result), expected);
    };
    expect(dist::all_reduce(x), sum);
    for (const ScalarType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
      expect(dist::all_reduce(x.to(dtype), ReduceOp::AVG),
             by_rank([&](int i) { return 5 * last + i; }));
    }
    expect(dist::reduce(x, last), rank == last ? sum : Values());
    expect(dist::reduce_scatter(x), {sum[rank]});
    expect(dist::broadcast(x, last), by_rank([&](int i) { return 10 * last + i; }));
    expect(dist::all_gather(x[0]), firsts);
    expect(dist::gather(x[0], last), rank == last ? firsts : Values());
    expect(dist::scatter(x, last), {10.0 * last + rank});
    expect(dist::all_to_all(x), by_rank([&](int r) { return 10 * r + rank; }));
    if (size > 1) {
      dist::send(x[0], (rank + 1) % size);
      expect(dist::recv(x[0], (rank + last) % size), {firsts[(rank + last) % size]});
    }
    dist::barrier();
  });
}

INSTANTIATE_TEST_SUITE_P(Ranks, EachWorldSize, testing::Values(1, 2, 4));

RANKS_TEST(Collectives, WriteInPlaceThroughViews, 2) {
  const int rank = join();
  const auto fresh = [&] { return arange(6, kFloat32).view({3, 2}) + 10 * rank; };
  Tensor t = fresh();
  dist::all_reduce_(t.select(1, 0)).wait();
  EXPECT_EQ(values(t.select(1, 0)), Values({10, 14, 18}));
  EXPECT_EQ(values(t.select(1, 1)), values(fresh().select(1, 1)));

  t = fresh();
  dist::broadcast_(t[0], 1);
  dist::reduce_(t[1], 0, ReduceOp::MAX);
  EXPECT_EQ(values(t.narrow(0, 0, 2)), Values({10, 11, 12, 13}));

  t = fresh();
  const Tensor out = zeros({2, 2});
  dist::all_gather_(out.t(), t[0]);
  EXPECT_EQ(values(out), Values({0, 10, 1, 11}));
  dist::gather_(rank == 0 ? out.view({4}) : Tensor(), t[1], 0);
  EXPECT_EQ(values(out), rank == 0 ? Values({2, 3, 12, 13}) : Values({0, 10, 1, 11}));
  dist::reduce_scatter_(out[0], t.narrow(0, 0, 2));
  dist::scatter_(out[1], rank == 1 ? t.narrow(0, 1, 2) : Tensor(), 1);
  EXPECT_EQ(values(out), rank == 0 ? Values({10, 12, 12, 13}) : Values({14, 16, 14, 15}));

  const Tensor mine = zeros({rank == 0 ? 2 : 4, 2});
  dist::all_to_all_(mine, t, {rank + 1, rank + 1}, {1, 2});
  EXPECT_EQ(values(mine),
            rank == 0 ? Values({0, 1, 10, 11}) : Values({2, 3, 4, 5, 12, 13, 14, 15}));
}

RANKS_TEST(Collectives, WriteToTheUsersMemoryByTheTimeOfTheWait, 2) {
  const int rank = join();
  float memory[2] = {1.0F + rank, 5.0F * rank};
  const Tensor wrapped = from_blob(memory, {2});
  dist::all_reduce_(wrapped[0]).wait();
  EXPECT_EQ(memory[0], 3);
  (rank == 0 ? dist::irecv(wrapped[1], 1) : dist::isend(wrapped[1], 0)).wait();
  EXPECT_EQ(memory[1], 5);
}

RANKS_TEST(Collectives, RunOnOverlappingSubgroups, 3) {
  const int rank = join();
  const dist::ProcessGroup left = dist::new_group({0, 1});
  const dist::ProcessGroup right = dist::new_group({2, 1});
  EXPECT_EQ(right.rank(), rank - 1);
  Tensor x = of({std::pow(10.0, rank)});
  if (left.is_member()) x = dist::all_reduce(x, ReduceOp::SUM, left);
  if (right.is_member()) {
    x = dist::all_reduce(x, ReduceOp::SUM, right);
    EXPECT_EQ(values(dist::broadcast(of({1.0 * rank}), 1, right)), Values({2}));
    dist::barrier(right);
  }
  EXPECT_EQ(values(x), Values({rank == 0 ? 11.0 : 111.0}));
}

TEST(Collectives, NeedNoLauncherOnOneRank) {
  EXPECT_THAT([] { dist::all_reduce(ones({})); }, throws("[all_reduce] call init_process_group()"));
  EXPECT_EQ(dist::init_process_group().size(), 1);
  EXPECT_EQ(values(dist::all_gather(dist::all_reduce(of({1, 2}), ReduceOp::AVG))), Values({1, 2}));
  dist::barrier();
}

RANKS_TEST(Work, OnlyOrdersUnlessAskedToBlock, 2) {
  const int rank = join();
  if (rank == 1) test::await_signal("checked");
  const Tensor x = of({1.0 + rank});
  const dist::Work work = dist::all_reduce_(x);
  if (rank == 0) {
    const int64_t flushes = stats().flushes;
    work.wait();
    work.wait(std::chrono::milliseconds(0));
    EXPECT_EQ(stats().flushes, flushes);
    EXPECT_FALSE(work.isCompleted());
    EXPECT_EQ(stats().flushes, flushes + 1);
    EXPECT_THAT([&] { work.wait(std::chrono::milliseconds(20)); }, throws("within 20 ms"));
    test::send_signal("checked");
  }
  work.synchronize();
  EXPECT_TRUE(work.isCompleted());
  EXPECT_EQ(values(x), Values({3}));
}

RANKS_TEST(Barrier, HoldsUntilAllHaveArrived, 3) {
  if (join() == 2) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    test::send_signal("late");
  }
  dist::barrier();
  EXPECT_TRUE(test::has_signal("late"));
}

RANKS_TEST(Collectives, RefuseBadArgumentsAndLeaveTheTapeUsable, 2) {
  const int rank = join();
  const dist::ProcessGroup first = dist::new_group({0});
  const Tensor x = of({1, 2, 3});
  const Tensor before = dist::all_reduce(x);
  EXPECT_THAT([&] { dist::broadcast(x, 2); }, throws("[broadcast] root 2 is out of range"));
  EXPECT_THAT([&] { dist::reduce_(x, -1); }, throws("[reduce_] root -1 is out of range"));
  EXPECT_THAT([&] { dist::send(x, 7); }, throws("[send] peer 7 is out of range"));
  EXPECT_THAT([&] { dist::irecv(x, rank); }, throws("is this rank itself"));
  EXPECT_THAT([&] { dist::reduce_scatter(x); }, throws("[3] does not split evenly among 2 ranks"));
  EXPECT_THAT(
      [&] {
        dist::all_to_all(x, {1, 1}, {1, 1});
      },
      throws("split sizes [1, 1] must share"));
  EXPECT_THAT([&] { dist::all_to_all(x, {1}, {1, 2}); }, throws("output split sizes [1]"));
  EXPECT_THAT([&] { dist::all_to_all(x, {-1, 1}, {1, 2}); }, throws("[-1, 1] are out of range"));
  EXPECT_THAT([&] { dist::all_gather_(zeros({5}), x); },
              throws("f32[6] or f32[2, 3], but got f32[5]"));
  EXPECT_THAT([&] { dist::all_gather_(zeros({6}, kInt64), x); }, throws("but got i64[6]"));
  EXPECT_THAT([&] { dist::all_reduce_(x.expand({2, 3})); }, throws("[all_reduce_] cannot write"));
  EXPECT_THAT([&] { dist::all_reduce(x > 1, ReduceOp::AVG); }, throws("cannot average bool"));
  EXPECT_THAT([&] { dist::all_reduce(x.to(kInt32), ReduceOp::premul_sum(2)); }, throws("i32[3]"));
  EXPECT_THAT([&] { dist::all_reduce(Tensor()); }, throws("[all_reduce]"));
  EXPECT_THAT([&] { dist::new_group({0, 2}); }, throws("[new_group] got ranks [0, 2]"));
  EXPECT_THAT([&] { dist::new_group({rank}); }, throws("asked for ranks [0], but rank 1 for [1]"));
  if (rank == 1) {
    EXPECT_THAT([&] { dist::all_gather(x, first); }, throws("rank 1 is not in group 1"));
  }
  EXPECT_EQ(values(dist::all_reduce(before)), Values({4, 8, 12}));
}

}  // namespace
}  // namespace tarry
