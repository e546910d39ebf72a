// Each rule of the runtime is kept once, which must pass, and broken once, which must not.
#include <sys/mman.h>

#include <algorithm>
#include <set>

#include "tests/stand_ins/tests/fixture.h"

namespace tarry::stand_in {
namespace {

using testing::Each;
using testing::ElementsAre;

class EmulatedRuntime : public StandInTest {
 protected:
  void clear(cudaStream_t stream) { ok(cudaMemsetAsync(device, 0, kBytes, stream)); }
  void upload(cudaStream_t stream) {
    ok(cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice, stream));
  }
  std::vector<int> downloaded() const { return {pinned, pinned + kCount}; }
};

TEST_F(EmulatedRuntime, DefersWorkOverPoisonedMemory) {
  hold_device(true);
  std::fill_n(pinned, kCount, 7);
  download(first);
  EXPECT_EQ(cudaEventQuery(record(first)), cudaErrorNotReady);
  EXPECT_THAT(downloaded(), Each(7));
  finish();
  EXPECT_THAT(downloaded(), Each(-1));
  EXPECT_THAT(stream_priorities(), ElementsAre(0, -1));
}

TEST_F(EmulatedRuntime, RunsStreamsInRandomOrderAndPastStalledWork) {
  std::set<std::string> orders;
  for (int round = 0; round < 40; ++round) {
    std::string order;
    hold_device(true);
    enqueue(first, {"a", {}, [&] { return order += 'a', true; }});
    enqueue(second, {"b", {}, [&] { return order += 'b', true; }});
    finish();
    orders.insert(order);
  }
  EXPECT_THAT(orders, ElementsAre("ab", "ba"));

  start_collective();
  clear(first);
  wait(first);
  EXPECT_EQ(cudaEventQuery(record(second)), cudaErrorNotReady);
  arrived = true;
  finish();
}

TEST_F(EmulatedRuntime, FindsRacesByEdgesAndNotByTiming) {
  EXPECT_BREACH("race: cudaMemcpyAsync on stream .* reads 4096 bytes .* cudaMemsetAsync .* writes",
                clear(first), wait_for_device("the test"), download(second));
  EXPECT_BREACH("race: cudaMemsetAsync .* cudaMemcpyAsync .* reads", download(first),
                wait_for_device("the test"), clear(second));
  EXPECT_BREACH("race: .* writes 4 bytes at offset 8 ", ok(cudaMemsetAsync(device, 0, 12, first)),
                ok(cudaMemsetAsync(device + 2, 0, 12, second)));
  // A wait is for the record before it, and not for a later one.
  EXPECT_BREACH("race", cudaEvent_t event = record(first);
                ok(cudaStreamWaitEvent(second, event)), clear(first),
                ok(cudaEventRecord(event, first)), download(second));
  EXPECT_BREACH("race", clear(first), fail_next("cudaStreamWaitEvent", kSilently),
                ok(cudaStreamWaitEvent(second, record(first))), download(second));
  void* other = nullptr;
  EXPECT_BREACH("race", clear(first), ok(cudaMalloc(&other, 1)), download(second));

  clear(first);
  ok(cudaStreamWaitEvent(second, record(first)));
  download(second);
  wait(second);
  EXPECT_THAT(downloaded(), Each(0));
  clear(first);
  ok(cudaMalloc(&other, 1));
  ok(cudaFree(other));
  clear(second);
  finish();
  ok(cudaMemsetAsync(device, 0, 8, first));
  ok(cudaMemsetAsync(device + 2, 0, 8, second));
}

TEST_F(EmulatedRuntime, RefusesBadStreamsAndEvents) {
  cudaStream_t stream = nullptr;
  EXPECT_BREACH("default stream", clear(nullptr));
  EXPECT_BREACH("blocking stream", ok(cudaStreamCreateWithFlags(&stream, 0)), clear(stream));
  EXPECT_BREACH("stream that is destroyed", ok(cudaStreamDestroy(first)), clear(first));
  EXPECT_BREACH("never recorded", ok(cudaStreamWaitEvent(first, new_event())));
  cudaEvent_t event = record(first);
  EXPECT_BREACH("event that is destroyed", ok(cudaEventDestroy(event)), cudaEventQuery(event));
  ok(cudaEventDestroy(event));
}

TEST_F(EmulatedRuntime, KeepsACurrentDeviceForEachThread) {
  void* far = nullptr;
  std::thread([&] {
    ok(cudaSetDevice(1));
    ok(cudaMalloc(&far, 1));
  }).join();
  clear(first);
  EXPECT_BREACH("current device is 1", ok(cudaSetDevice(1)), clear(first));
  EXPECT_BREACH("memory of device 1", ok(cudaMemsetAsync(far, 0, 1, first)));
  EXPECT_BREACH("event of device 1", ok(cudaSetDevice(1)); cudaEvent_t event = new_event();
                ok(cudaSetDevice(0)), ok(cudaEventRecord(event, first)));
  EXPECT_EQ(cudaSetDevice(8), cudaErrorInvalidDevice);
  ok(cudaFree(far));
}

TEST_F(EmulatedRuntime, RefusesBadMemory) {
  int pageable = 0;
  EXPECT_BREACH("outside live memory", ok(cudaMemsetAsync(device + 1, 0, kBytes, first)));
  EXPECT_BREACH("outside live memory", ok(cudaFree(device)), clear(first));
  EXPECT_BREACH("not its to free", ok(cudaFree(pinned)));
  EXPECT_BREACH("pageable", cudaMemcpyAsync(device, &pageable, 4, cudaMemcpyDefault, first));
  EXPECT_BREACH("direction", cudaMemcpyAsync(device, pinned, 4, cudaMemcpyDeviceToHost, first));
  EXPECT_BREACH("overlap", cudaMemcpyAsync(device, device + 1, 8, cudaMemcpyDefault, first));
  ok(cudaMemcpyAsync(device, device + 2, 8, cudaMemcpyDefault, first));
}

TEST_F(EmulatedRuntime, HidesDeviceMemoryFromTheHost) {
  if (pkey_alloc(0, PKEY_DISABLE_ACCESS) < 0) GTEST_SKIP() << "this CPU has no protection keys";
  EXPECT_BREACH("host code touches device memory", *pinned = *device);
}

TEST_F(EmulatedRuntime, LendsPinnedMemoryUntilTheHostSeesTheCopyEnd) {
  EXPECT_BREACH("changed pinned memory", hold_device(true), upload(first), pinned[9] = 0);
  EXPECT_BREACH("changed pinned memory", upload(first), wait_for_device("the test"), pinned[9] = 0);
  upload(first);
  wait(first);
  pinned[9] = 0;
  // The device may change it, in order.
  hold_device(true);
  clear(first);
  download(first);
  upload(first);
  finish();
}

TEST_F(EmulatedRuntime, RefusesToWaitWhileWorkWaitsForPeers) {
  void* data = nullptr;
  EXPECT_BREACH("cudaMalloc may wait .* a collective", start_collective(), cudaMalloc(&data, 1));
  EXPECT_BREACH("cudaHostAlloc may wait", start_collective(), cudaHostAlloc(&data, 1, 0));
  EXPECT_BREACH("cudaFree may wait", start_collective(), cudaFree(device));
  EXPECT_BREACH("cudaFreeHost may wait", start_collective(), cudaFreeHost(pinned));
  start_collective();
  arrived = true;
  finish();
  ok(cudaMalloc(&data, 1));
  ok(cudaFree(data));
}

TEST_F(EmulatedRuntime, RunsOutOfMemory) {
  size_t free = 0;
  size_t total = 0;
  ok(cudaMemGetInfo(&free, &total));
  EXPECT_EQ(total - free, kBytes);
  void* data = nullptr;
  EXPECT_EQ(cudaMalloc(&data, free + 1), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  ok(cudaGetLastError());
  // Enough to go round the address space, past the live allocations.
  for (int i = 0; i < 70; ++i) {
    ok(cudaMalloc(&data, free));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % 256, 0);
    ok(cudaFree(data));
  }
  download(first);
}

TEST_F(EmulatedRuntime, FailsWhenTold) {
  const int64_t before = calls("cudaSetDevice");
  fail_next("cudaSetDevice", cudaErrorUnknown, 1);
  ok(cudaSetDevice(0));
  EXPECT_EQ(cudaSetDevice(0), cudaErrorUnknown);
  ok(cudaSetDevice(0));
  EXPECT_EQ(calls("cudaSetDevice") - before, 3);
  EXPECT_EXIT((crash_device(cudaErrorIllegalAddress), _exit(cudaFree(device) - 600)),
              testing::ExitedWithCode(cudaErrorIllegalAddress - 600), "");
}

// Each of these needs a process in which the runtime has not been used.
TEST(EmulatedMachine, MayLackADriverOrAGpuAndGoesAwayAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static const auto count_and_exit = [] {
    int count = -7;
    const cudaError_t status = cudaGetDeviceCount(&count);
    _exit(count == -7 ? status : 0);
  };
  EXPECT_EXIT((setenv("TARRY_STAND_IN_GPUS", "-1", 1), count_and_exit()),
              testing::ExitedWithCode(cudaErrorInsufficientDriver), "");
  EXPECT_EXIT((setenv("TARRY_STAND_IN_GPUS", "0", 1), count_and_exit()),
              testing::ExitedWithCode(cudaErrorNoDevice), "");
  EXPECT_EXIT((std::atexit(count_and_exit), cudaSetDevice(0), std::exit(0)),
              testing::ExitedWithCode(cudaErrorCudartUnloading), "");
}

}  // namespace
}  // namespace tarry::stand_in
