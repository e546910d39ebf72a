// The rows of docs/synchronization.md that every rank must reach. Rank 1 comes late, which shows
// whether rank 0 waits for it.
#include <thread>

#include "tests/support/placements.h"

namespace tarry::test {
namespace {

void expect_to_meet(const std::function<void()>& call) {
  static int meetings = 0;
  const std::string name = std::to_string(++meetings);
  if (rank() == 1) {
    await_signal("calling " + name);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_FALSE(has_signal("returned " + name));
    return call();
  }
  send_signal("calling " + name);
  const Stats before = stats();
  call();
  EXPECT_GT(stats().flushes, before.flushes);
  EXPECT_GT(stats().host_blocks, before.host_blocks);
  send_signal("returned " + name);
}

RANKS_TEST(Point, DeviceMesh, 2) {
  join();
  expect_to_meet([] { dist::DeviceMesh({2}); });
}

RANKS_TEST(Point, FullTensor, 2) {
  const Tensor x = S({1, 2});
  Tensor full;
  expect_to_meet([&] { full = dist::full_tensor(x); });
  const SyncGuard guard;
  EXPECT_EQ(values(full), Values({1, 2}));
}

RANKS_TEST(Point, ReadOfDistributedTensor, 2) {
  const Tensor x = S({1, 2});
  expect_to_meet([&] { EXPECT_EQ(values(x), Values({1, 2})); });
}

RANKS_TEST(Point, FromLocalWithoutSizes, 2) {
  const dist::DeviceMesh mesh = row();
  expect_to_meet([&] { dist::from_local(ones({1}), mesh, {dist::Shard(0)}); });
}

RANKS_TEST(Point, Objects, 2) {
  join();
  expect_to_meet([] { dist::all_gather_object("a"); });
  expect_to_meet([] { dist::gather_object("a", 0); });
  expect_to_meet([] { dist::broadcast_object("a", 1); });
}

RANKS_TEST(Point, ShardedTensor, 2) {
  join();
  std::optional<dist::ShardedTensor> sharded;
  expect_to_meet([&] { sharded = dist::ShardedTensor({{ones({1}), {rank()}}}, 2); });
  expect_to_meet([&] { sharded->gather(1, rank() == 1 ? zeros({2}) : Tensor()); });
  expect_to_meet([&] { sharded = sharded->reshard({{{0}, {2}, 1}}); });
}

RANKS_TEST(Point, Checkpoints, 2) {
  const serialize::StateDict state = {{"x", S({1, 2})}};
  expect_to_meet([&] { dist::save_checkpoint(shared_file("run"), state); });
  expect_to_meet([&] { dist::load_checkpoint(shared_file("run"), state); });
}

struct Lopsided : nn::Module {
  Tensor forward() { return used.sum(); }

  Tensor used = register_parameter("used", ones({2}));
  Tensor unused = register_parameter("unused", ones({2}));
};

RANKS_TEST(Point, FindUnusedParameters, 2) {
  const dist::DeviceMesh mesh = row();
  const dist::DistributedDataParallel ddp(std::make_shared<Lopsided>(), {},
                                          dist::DataParallelOptions().find_unused_parameters(true));
  expect_to_meet([&] { ddp().backward(); });
  const auto fsdp = dist::fully_shard(std::make_shared<Lopsided>(), mesh,
                                      dist::FullyShardOptions().find_unused_parameters(true));
  expect_to_meet([&] { fsdp().backward(); });
}

RANKS_TEST(Point, Join, 2) {
  join();
  const dist::DistributedDataParallel ddp(std::make_shared<Lopsided>());
  expect_to_meet([&] { ddp.join([] {}); });
}

}  // namespace
}  // namespace tarry::test
