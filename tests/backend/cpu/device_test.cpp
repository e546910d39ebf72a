// Memory, streams and events.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <numeric>
#include <thread>

#include "backend/cpu/cpu_device.h"
#include "ir/text.h"

namespace tarry::backend::cpu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class CpuDevice : public testing::Test {
 protected:
  std::unique_ptr<Stream> stream(StreamRole role = StreamRole::kCompute) {
    return device_->create_stream(role);
  }

  std::unique_ptr<Device> device_ = make_device(1);
};

TEST_F(CpuDevice, AllocatesAlignedMemoryOfAnySize) {
  for (const size_t bytes : {0, 1, 100'000, 2 << 20, (5 << 20) + 1}) {
    std::byte* memory = device_->allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % 64, 0U);
    std::fill_n(memory, bytes, std::byte{1});
    device_->deallocate(memory, bytes);
  }
}

TEST_F(CpuDevice, SaysWhenMemoryRunsOut) {
  for (const size_t bytes : {size_t{1} << 60, SIZE_MAX}) {
    EXPECT_THAT([&] { device_->allocate(bytes); },
                ThrowsMessage<Error>(HasSubstr("out of memory")));
  }
}

TEST_F(CpuDevice, RefusesATemporaryThatIsTooLargeBeforeAnythingRuns) {
  const ir::Graph graph = ir::parse_graph(R"(
      input %0: f64[]
      %1 = softmax %0{[16777216, 16777216] [0, 0]}
      output %1)");
  EXPECT_THAT([&] { device_->compile(graph); }, ThrowsMessage<Error>(HasSubstr("out of memory")));
}

TEST_F(CpuDevice, RefusesWhatItCannotRun) {
  const ir::OpDef unknown{"unknown", ir::OpKind::kKernel, nullptr};
  ir::Graph graph;
  graph.nodes.push_back({.op = &unknown});
  EXPECT_THAT([&] { device_->compile(graph); },
              ThrowsMessage<Error>(HasSubstr("[unknown] the CPU has no kernel")));
  EXPECT_THROW(make_device(0), Error);
}

TEST_F(CpuDevice, BlasKeepsNoThreadsOfItsOwn) {
  namespace fs = std::filesystem;
  // Threads that Tarry starts take names of their own, and all others inherit the program's.
  const auto name_of = [](const fs::path& task) {
    std::string name;
    std::getline(std::ifstream(task / "comm"), name);
    return name;
  };
  int unnamed = 0;
  for (const auto& task : fs::directory_iterator("/proc/self/task")) {
    unnamed += name_of(task) == name_of("/proc/self") ? 1 : 0;
  }
  EXPECT_EQ(unnamed, 1);
}

TEST_F(CpuDevice, AStreamKeepsOrderAndFinishesWhenDestroyed) {
  std::vector<int> seen;
  auto queue = stream();
  for (int i = 0; i < 1000; ++i) {
    queue->then([&seen, i] { seen.push_back(i); });
    if (i % 7 == 0) queue->commit();
  }
  queue.reset();
  std::vector<int> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(seen, expected);
}

TEST_F(CpuDevice, KernelsRunBetweenTheCallbacksAroundThem) {
  const ir::Graph graph = ir::parse_graph("input %0: i64[]\n%1 = mul %0, $0\noutput %1");
  const auto kernel = std::move(device_->compile(graph)[0]);
  int64_t value = 0;
  auto* address = reinterpret_cast<std::byte*>(&value);
  const Frame frame = {{address, address}, {10}};
  auto queue = stream();
  for (const int digit : {1, 2, 3}) {
    queue->then([&value, digit] { value += digit; });
    queue->launch(*kernel, frame, nullptr);
  }
  queue.reset();
  EXPECT_EQ(value, 1230);
}

TEST_F(CpuDevice, AWaitHoldsBackOnlyTheWorkBehindIt) {
  std::vector<std::string> seen;
  std::promise<void> reached_wait;
  auto comm = stream(StreamRole::kComm);
  auto compute = stream();

  // The collective cannot end before compute has done the work ahead of its wait.
  comm->then([&] {
    reached_wait.get_future().wait();
    for (int i = 0; i < 100; ++i) std::this_thread::yield();
    seen.emplace_back("collective");
  });
  const EventPtr done = comm->record();
  comm->commit();
  compute->then([&] {
    seen.emplace_back("before");
    reached_wait.set_value();
  });
  compute->wait(done);
  compute->then([&] { seen.emplace_back("after"); });
  compute.reset();
  EXPECT_THAT(seen, ElementsAre("before", "collective", "after"));
}

TEST_F(CpuDevice, TwoStreamsTakeTurnsThroughEvents) {
  std::string seen;
  std::unique_ptr<Stream> streams[] = {stream(), stream(StreamRole::kComm)};
  std::string expected;
  EventPtr last = device_->caller_stream()->record();
  for (int turn = 0; turn < 400; ++turn) {
    Stream& next = *streams[turn % 2];
    const char letter = turn % 2 == 0 ? 'a' : 'b';
    next.wait(last);
    next.then([&seen, letter] { seen += letter; });
    last = next.record();
    expected += letter;
  }
  for (const auto& each : streams) each->commit();
  device_->caller_stream()->wait(last);
  EXPECT_EQ(seen, expected);
}

TEST_F(CpuDevice, ACallbackIsReleasedBeforeLaterWorkRuns) {
  auto held = std::make_shared<int>();
  const std::weak_ptr<int> watcher = held;
  bool released = false;
  auto queue = stream();
  queue->then([held = std::move(held)] {});
  queue->then([&] { released = watcher.expired(); });
  queue.reset();
  EXPECT_TRUE(released);
}

TEST_F(CpuDevice, TheCallerStreamWorksInsideEachCall) {
  std::thread::id runner;
  device_->caller_stream()->then([&] { runner = std::this_thread::get_id(); });
  EXPECT_EQ(runner, std::this_thread::get_id());
}

}  // namespace
}  // namespace tarry::backend::cpu
