// ShardedTensor, gather_full and objects.
#include "tests/support/placements.h"

namespace tarry::test {
namespace {

using dist::LocalShard, dist::ShardedTensor, dist::ShardMetadata;
using testing::ElementsAre;

Tensor table() { return arange(24, kFloat32).view({4, 6}); }

// Rank 0 has two corners, rank 1 the other two, and any others nothing.
ShardedTensor corners(dist::ProcessGroup group = {}) {
  const std::vector<ShardMetadata> boxes = {
      {{0, 0}, {1, 2}, 0}, {{1, 2}, {3, 4}, 0}, {{0, 2}, {1, 4}, 1}, {{1, 0}, {3, 2}, 1}};
  std::vector<LocalShard> own;
  for (const auto& [at, sizes, owner] : boxes) {
    if (owner == group.rank())
      own.push_back({table().narrow(0, at[0], sizes[0]).narrow(1, at[1], sizes[1]), at});
  }
  return {own, {4, 6}, group};
}

RANKS_TEST(Gather, SendsWhatTheDestinationLacksToItAlone, 3) {
  join();
  const ShardedTensor sharded = corners();
  const int64_t held = std::array{14, 10, 0}[rank()] * 4;
  for (int dst = 0; dst < 3; ++dst) {
    const Tensor out = rank() == dst ? zeros({6, 4}).t() : Tensor();
    const Since since;
    sharded.gather(dst, out);
    EXPECT_EQ(since(&Stats::bytes_received), rank() == dst ? 24 * 4 - held : 0);
    EXPECT_EQ(since(&Stats::bytes_sent), rank() == dst ? 0 : held);
    if (rank() == dst) {
      EXPECT_EQ(values(out), values(table()));
    }
  }
}

RANKS_TEST(Gather, OfADistributedTensorDoesTheSame, 4) {
  const dist::DeviceMesh mesh({2, 2});
  const Tensor x =
      dist::distribute_tensor(table().slice(0, 0, 3), mesh, {dist::Shard(0), dist::Replicate()});
  const Since since;
  const Tensor whole = dist::gather_full(x, 3);
  EXPECT_EQ(since(&Stats::bytes_received), rank() == 3 ? 12 * 4 : 0);
  EXPECT_EQ(since(&Stats::bytes_sent), rank() == 1 ? 12 * 4 : 0);
  ASSERT_EQ(whole.defined(), rank() == 3);
  if (rank() == 3) {
    EXPECT_EQ(values(whole), values(table().slice(0, 0, 3)));
  }
}

RANKS_TEST(Gather, OfAViewBringsNothingToTheOthers, 2) {
  const Tensor columns = spread(table(), dist::Shard(1));
  for (const Tensor& view : {columns.flatten(), columns.select(1, 5), columns[0].expand({3, 6})}) {
    const Since since;
    dist::gather_full(view, 0);
    EXPECT_EQ(since(&Stats::bytes_received) > 0, rank() == 0);
  }
}

RANKS_TEST_AFTER(if (on_gpu()) GTEST_SKIP() << "a receive holds back the gather: see docs/gpu.md",
                 Gather, DoesNotPairWithTheUsersSends, 2) {
  const Tensor x = S({1, 2}), letter = full({1}, 9.0 * rank());
  std::optional<dist::Work> receive;
  if (rank() == 0) receive = dist::irecv(letter, 1);
  const Tensor whole = dist::gather_full(x, 0);
  if (rank() == 1) dist::send(letter, 0);
  if (receive) {
    receive->wait();
    EXPECT_EQ(values(whole), Values({1, 2}));
    EXPECT_EQ(letter.item<int>(), 9);
  }
}

Values gathered(const Tensor& own, int64_t offset, int64_t size) {
  const Tensor out = rank() == 0 ? own.new_empty({size}) : Tensor();
  ShardedTensor({{own, {offset}}}, size).gather(0, out);
  return rank() == 0 ? values(out) : Values();
}

RANKS_TEST(Gather, KeepsEveryDtypeExactAndTakesEmptyShards, 2) {
  const bool is_first = join() == 0;
  const auto on_first = [&](const Values& all) { return is_first ? all : Values(); };
  EXPECT_EQ(gathered(is_first ? tensor({3, 4}) : tensor({16777217}), is_first ? 1 : 0, 3),
            on_first({16777217, 3, 4}));
  EXPECT_EQ(gathered(full({1}, 0.1, kFloat64), rank(), 2), on_first({0.1, 0.1}));
  EXPECT_EQ(gathered(is_first ? of({1, 2}) : of({}), 2 * rank(), 2), on_first({1, 2}));
  EXPECT_EQ(gathered(is_first ? of({}) : of({1, 2}), 0, 2), on_first({1, 2}));
}

RANKS_TEST(Gather, WorksInASubgroupAndIntoTheUsersMemory, 3) {
  join();
  const dist::ProcessGroup pair = dist::new_group({1, 2});
  if (!pair.is_member()) return;
  std::vector<float> memory(24);
  corners(pair).gather(1, rank() == 2 ? from_blob(memory.data(), {4, 6}, kCPU) : Tensor());
  if (rank() == 2) {
    EXPECT_EQ(memory, table().to_vector<float>());
  }
}

RANKS_TEST(Gather, ABadOutFailsEveryRankAndNotTheJob, 2) {
  const bool is_first = join() == 0;
  const ShardedTensor sharded = corners();
  const auto gathering = [&](const Tensor& first, const Tensor& second = {}) {
    return [=] { sharded.gather(0, is_first ? first : second); };
  };
  const Since since;
  EXPECT_THAT(gathering({}), throws("on rank 0: `out` must be f32[4, 6], but is undefined"));
  EXPECT_THAT(gathering(zeros({6, 4})), throws("but is f32[6, 4]"));
  EXPECT_THAT(gathering(zeros({4, 6}, kFloat64)), throws("but is f64[4, 6]"));
  EXPECT_THAT(gathering(zeros({6}).expand({4, 6})), throws("cannot write"));
  EXPECT_THAT(gathering(table(), table()), throws("on rank 1: `out` is given"));
  EXPECT_THAT([&] { sharded.gather(rank(), table()); }, throws("but rank 1 for the destination 1"));
  EXPECT_THAT([&] { sharded.gather(2); }, throws("root 2 is out of range"));
  EXPECT_EQ(since(&Stats::bytes_sent), 0);
  gathering(zeros({4, 6}))();
}

RANKS_TEST(ShardedTensor, RefusesOverlapsAndGapsOnEveryRank, 2) {
  join();
  const auto making = [](const Tensor& second, int64_t offset) {
    return [=] {
      ShardedTensor({rank() == 0 ? LocalShard{ones({2}), {0}} : LocalShard{second, {offset}}}, 4);
    };
  };
  EXPECT_THAT(making(ones({2}), 1),
              throws("a shard of rank 0, of sizes [2] at [0], overlaps a shard of rank 1"));
  EXPECT_THAT(making(ones({1}), 3), throws("they hold 3 of the 4 elements"));
  EXPECT_THAT(making(ones({3}), 2), throws("does not lie within [4]"));
  EXPECT_THAT(making(ones({2}), -2), throws("does not lie within [4]"));
  EXPECT_THAT(making(ones({2}, kInt64), 2), throws("rank 1 one of i64"));
  EXPECT_THAT(making(ones({2, 1}), 2), throws("on rank 1: the shard f32[2, 1]"));
  EXPECT_THAT(making({}, 2), throws("on rank 1"));
  making(ones({2}), 2)();
}

RANKS_TEST(ShardedTensor, HasTheRightMetadataAfterAReshard, 3) {
  join();
  const std::vector<ShardMetadata> rows = {
      {{3, 0}, {1, 6}, 2}, {{1, 0}, {2, 6}, 1}, {{0, 0}, {1, 6}, 2}};
  const ShardedTensor moved = corners().reshard(rows);
  EXPECT_EQ(moved.metadata(), rows);
  ASSERT_EQ(moved.local_shards().size(), rank());
  for (const auto& [shard, offsets] : moved.local_shards()) {
    EXPECT_EQ(values(shard), values(table().narrow(0, offsets[0], shard.size(0))));
  }
  const Tensor out = rank() == 0 ? zeros({4, 6}) : Tensor();
  moved.gather(0, out);
  if (rank() == 0) {
    EXPECT_EQ(values(out), values(table()));
  }
  EXPECT_THAT(([&] { (void)moved.reshard({{{0, 0}, {4, 6}, 3}}); }), throws("the group has 3"));
}

RANKS_TEST(Objects, CarryAnyBytes, 3) {
  join();
  const std::vector<std::string> all = {std::string("a\0\xff", 3), "", std::string(100'000, 'x')};
  EXPECT_EQ(dist::all_gather_object(all[rank()]), all);
  EXPECT_EQ(dist::gather_object(all[rank()], 1), rank() == 1 ? all : std::vector<std::string>());
  for (int root = 0; root < 3; ++root)
    EXPECT_EQ(dist::broadcast_object(all[rank()], root), all[root]);
  EXPECT_THAT(dist::all_gather_object(""), ElementsAre("", "", ""));
  EXPECT_THAT([] { dist::gather_object("", 3); }, throws("root 3 is out of range"));
}

}  // namespace
}  // namespace tarry::test
