#include "backend/transport/host_communicator.h"

#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using testing::ElementsAre;
using Log = std::vector<std::string>;

// Holds its callbacks back until commit().
class HeldStream final : public Stream {
 public:
  void launch(const Kernel&, const Frame&, BadIndex*) override { ADD_FAILURE(); }
  void then(std::function<void()> callback) override { callbacks_.push_back(std::move(callback)); }
  EventPtr record() override { return nullptr; }
  void wait(EventPtr) override {}
  void commit() override {
    for (const auto& callback : callbacks_) callback();
  }

 private:
  std::vector<std::function<void()>> callbacks_;
};

class LoggingTransport final : public Transport {
 public:
  LoggingTransport(Log& log, bool fails) : log_(log), fails_(fails) {}

  void run(const CollectiveCall& call) override {
    log_.emplace_back(call.op->name);
    if (fails_) throw Error("broken");
  }

 private:
  Log& log_;
  bool fails_;
};

Log launch_barrier(const std::optional<std::string>& veto, bool transport_fails) {
  Log log;
  HeldStream stream;
  const auto communicator =
      make_host_communicator(std::make_unique<LoggingTransport>(log, transport_fails));
  const auto ask = [&] {
    log.emplace_back("asked");
    return veto;
  };
  const auto done = [&](const std::optional<std::string>& error) {
    log.push_back(error.value_or("done"));
  };
  communicator->launch(stream, {.op = &ir::ops::barrier}, {ask, done});
  log.emplace_back("queued");
  stream.commit();
  return log;
}

TEST(HostCommunicator, AsksRunsAndReportsOnTheStream) {
  EXPECT_THAT(launch_barrier({}, false), ElementsAre("queued", "asked", "barrier", "done"));
}

TEST(HostCommunicator, AVetoCancelsTheCall) {
  EXPECT_THAT(launch_barrier("vetoed", false), ElementsAre("queued", "asked", "vetoed"));
}

TEST(HostCommunicator, AnErrorGoesToDone) {
  EXPECT_THAT(launch_barrier({}, true), ElementsAre("queued", "asked", "barrier", "broken"));
}

}  // namespace
}  // namespace tarry::backend
