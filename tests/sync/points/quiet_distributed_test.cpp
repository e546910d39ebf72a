#include "tests/sync/points/quiet.h"

namespace tarry {
namespace {

void expect_quiet_on_mesh(const std::function<void(const dist::DeviceMesh&)>& calls) {
  std::optional<dist::DeviceMesh> mesh;
  expect_quiet([&] { calls(*mesh); }, [&] { mesh = dist::DeviceMesh({1, 2}, {"dp", "tp"}); });
}

TEST(Quiet, DistributedTensors) {
  expect_quiet_on_mesh([](const dist::DeviceMesh& mesh) {
    EXPECT_TRUE(mesh.is_member() && mesh != mesh["tp"] && mesh.size() == mesh.size(1));
    EXPECT_EQ(mesh.group().ranks(), mesh.ranks());
    EXPECT_EQ(mesh.names().size() + mesh.shape().size(), 2 * mesh.coordinate().size());

    const Tensor leaf = ones({3, 2}, requires_grad());
    const Tensor x = dist::distribute_tensor(leaf, mesh["tp"], {dist::Shard(0)});
    const Tensor moved = dist::redistribute(x.t().mm(x), {dist::Shard(1)});
    const Tensor again = dist::from_local(dist::to_local(moved), dist::device_mesh(moved),
                                          dist::placements(moved), moved.sizes());
    dist::full_tensor(dropout(again, 0.5, true), {}, /*async=*/true).sum().backward();
    dist::gather_full(x.grad());
    EXPECT_TRUE(dist::is_distributed(x.grad()));
    EXPECT_EQ(testing::PrintToString(dist::placements(x)[0]), "Shard(0)");
    EXPECT_FALSE(dist::has_checkpoint(test::shared_file("none")));
  });
}

TEST(Quiet, ShardedTraining) {
  expect_quiet_on_mesh([](const dist::DeviceMesh& mesh) {
    const nn::Sequential model(nn::Linear(2, 4), nn::Linear(4, 2));
    dist::parallelize_module(model, mesh["dp"], {{"0", dist::ColwiseParallel()}});
    const auto options = dist::FullyShardOptions().param_dtype(kBFloat16).unit_bytes(1);
    dist::fully_shard(model, mesh["tp"], options)(ones({1, 2})).sum().backward();
  });
}

TEST(Quiet, HooksAndNoSync) {
  expect_quiet([] {
    const dist::DistributedDataParallel ddp(nn::Linear(2, 2));
    ddp.register_comm_hook(dist::bf16_compress_hook);
    ddp.register_comm_hook(dist::fp16_compress_hook);
    const Tensor synced = ddp(ones({1, 2}));
    const auto guard = ddp.no_sync();
    (synced + ddp(ones({1, 2}))).sum().backward();
  });
}

}  // namespace
}  // namespace tarry
