// Real streams and kernels, under a communicator that the test holds back.
#include <gtest/gtest.h>

#include <latch>

#include "backend/cpu/cpu_device.h"
#include "backend/runtime/runtime.h"
#include "backend/transport/job.h"
#include "ir/text.h"

namespace tarry::backend {
namespace {

using namespace std::chrono_literals;

struct Gate {
  std::latch entered{1};
  std::latch released{1};
};

// Its collective negates the payload, once the gate lets it.
class HeldCommunicator : public Communicator {
 public:
  explicit HeldCommunicator(Gate& gate) : gate_(gate) {}

  void launch(Stream& stream, CollectiveCall call, Callbacks callbacks) override {
    stream.then([&gate = gate_, segment = call.segments[0], callbacks] {
      gate.entered.count_down();
      gate.released.wait();
      for (int64_t i = 0; i < segment.count; ++i) {
        reinterpret_cast<float*>(segment.output)[i] =
            -reinterpret_cast<const float*>(segment.input)[i];
      }
      callbacks.done(std::nullopt);
    });
  }

 private:
  Gate& gate_;
};

class Overlap : public testing::Test {
 protected:
  void start(const ir::CompileOptions& options) {
    lane_ = &runtime_.add_lane(cpu::make_device(1), options);
    runtime_.add_group(job_->control(), 0, {0});
    runtime_.connect(0, *lane_, std::make_unique<HeldCommunicator>(gate_));
  }

  BufferPtr number(float value) {
    return runtime_.upload(*lane_, reinterpret_cast<const std::byte*>(&value), sizeof value);
  }

  std::vector<BufferPtr> submit(const std::string& text, const BufferPtr& input) {
    const ir::Graph graph = ir::parse_graph(text);
    return runtime_.submit(*lane_, graph,
                           {.inputs = {input},
                            .calls = std::vector<Call>(graph.nodes.size()),
                            .collectives = {std::make_shared<Outcome>()}});
  }

  // Nothing if the value is not ready in time.
  std::optional<float> read(const BufferPtr& buffer, std::chrono::milliseconds patience = 60s) {
    if (!runtime_.progress().await(*buffer->outcome, patience)) return std::nullopt;
    return *reinterpret_cast<const float*>(buffer->memory.get());
  }

  Gate gate_;
  std::unique_ptr<Job> job_ = join_job({});
  Runtime runtime_;
  Lane* lane_ = nullptr;
};

// As recorded, the product comes after the wait and its consumer.
constexpr const char* kProductAfterWait = R"(
    input %0: f32[1, 1]
    %1 = all_reduce %0 size=1 op=sum
    %2 = wait %1
    %3 = add %2, %2
    %4 = matmul %0, %0
    output %3, %4)";

TEST_F(Overlap, ComputeRunsWhileACollectiveIsInFlight) {
  start({});
  const std::vector<BufferPtr> outputs = submit(kProductAfterWait, number(3));
  gate_.entered.wait();
  EXPECT_EQ(read(outputs[1]), 9);
  EXPECT_EQ(read(outputs[0], 100ms), std::nullopt);
  gate_.released.count_down();
  EXPECT_EQ(read(outputs[0]), -6);
}

TEST_F(Overlap, ItIsTheSchedulerThatMakesItSo) {
  start({.optimize = false});
  const std::vector<BufferPtr> outputs = submit(kProductAfterWait, number(3));
  gate_.entered.wait();
  EXPECT_EQ(read(outputs[1], 100ms), std::nullopt);
  gate_.released.count_down();
  EXPECT_EQ(read(outputs[1]), 9);
}

constexpr const char* kGather = R"(
    input %0: f32[]
    %1 = all_gather %0 size=1
    %2 = wait %1
    output %2)";

TEST_F(Overlap, APendingWaitHoldsBackOnlyWhatNeedsItsResult) {
  start({});
  const BufferPtr input = number(3);
  const BufferPtr gathered = submit(kGather, input)[0];
  const BufferPtr unrelated = submit("input %0: f32[]\n%1 = add %0, %0\noutput %1", input)[0];
  const BufferPtr dependent = submit("input %0: f32[1]\n%1 = add %0, %0\noutput %1", gathered)[0];
  EXPECT_EQ(read(unrelated), 6);
  EXPECT_EQ(read(dependent, 100ms), std::nullopt);
  gate_.released.count_down();
  EXPECT_EQ(read(dependent), -6);
}

TEST_F(Overlap, AnInputIsNotOverwrittenWhileInFlight) {
  start({});
  const BufferPtr input = number(3);
  const BufferPtr gathered = submit(kGather, input)[0];
  const BufferPtr doubled = submit("input %0: f32[] donated\n%1 = mul %0, %0\noutput %1", input)[0];
  EXPECT_EQ(read(doubled, 100ms), std::nullopt);
  gate_.released.count_down();
  EXPECT_EQ(read(gathered), -3);
  EXPECT_EQ(read(doubled), 9);
}

}  // namespace
}  // namespace tarry::backend
