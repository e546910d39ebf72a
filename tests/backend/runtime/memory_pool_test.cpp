#include "backend/runtime/memory_pool.h"

#include <gtest/gtest.h>

#include "backend/cpu/cpu_device.h"

namespace tarry::backend {
namespace {

using User = MemoryPool::User;

TEST(MemoryPool, TheHostGetsABlockOnlyOnceItsPlanHasFinished) {
  const auto pool = std::make_shared<MemoryPool>(cpu::make_device(1));
  pool->plan_started(1);
  const std::byte* block = pool->allocate(1000, User::kStream).get();
  EXPECT_EQ(pool->allocate(1010, User::kStream).get(), block);
  const Memory fresh = pool->allocate(1000, User::kHost);
  EXPECT_NE(fresh.get(), block);
  pool->plan_finished(1);
  EXPECT_EQ(pool->allocate(1000, User::kHost).get(), block);
  EXPECT_EQ(pool->peak_bytes(), 2048);
}

// Counts bytes and hands out none.
class CountingDevice : public Device {
 public:
  std::byte* allocate(size_t bytes) override {
    held += bytes;
    ++allocations;
    return &byte_;
  }
  void deallocate(std::byte* /*memory*/, size_t bytes) noexcept override { held -= bytes; }
  std::string_view name() const override { return "counter"; }
  EventPtr upload(Memory, const std::byte*, size_t) override { return nullptr; }
  void download(std::byte*, const std::byte*, size_t) override {}
  std::vector<std::unique_ptr<Kernel>> compile(const ir::Graph&) override { return {}; }
  std::unique_ptr<Stream> create_stream(StreamRole /*role*/) override { return nullptr; }
  Stream* caller_stream() override { return nullptr; }

  size_t held = 0;
  int allocations = 0;

 private:
  std::byte byte_{};
};

TEST(MemoryPool, EverNewSizesDoNotPileUp) {
  const auto device = std::make_shared<CountingDevice>();
  auto pool = std::make_shared<MemoryPool>(device);
  for (int64_t mib = 1; mib <= 200; ++mib) pool->allocate(mib << 20, User::kStream);
  EXPECT_LE(device->held, 2 * pool->peak_bytes());
  pool.reset();
  EXPECT_EQ(device->held, 0);
}

void use_at_once(MemoryPool& pool, int count, int64_t mib) {
  std::vector<Memory> blocks(count);
  for (Memory& block : blocks) block = pool.allocate(mib << 20, User::kStream);
}

TEST(MemoryPool, BlocksThatWereNeededOnceDoNotAddToThePeak) {
  const auto device = std::make_shared<CountingDevice>();
  const auto pool = std::make_shared<MemoryPool>(device);
  use_at_once(*pool, 16, 16);
  use_at_once(*pool, 100, 4);
  EXPECT_LE(device->held, (400 + 32) << 20);
}

TEST(MemoryPool, LearnsToKeepSizesThatTakeTurns) {
  const auto device = std::make_shared<CountingDevice>();
  const auto pool = std::make_shared<MemoryPool>(device);
  for (int step = 0; step < 4; ++step) {
    if (step == 2) device->allocations = 0;
    use_at_once(*pool, 16, 16);
    use_at_once(*pool, 64, 4);
  }
  EXPECT_EQ(device->allocations, 0);
}

}  // namespace
}  // namespace tarry::backend
