#include <poll.h>
#include <sys/wait.h>
#include <tarry/c10d.h>

#include <fstream>
#include <future>

#include "backend/transport/connection.h"
#include "backend/transport/tcp_socket.h"
#include "core/c10d/store_server.h"
#include "tests/support/ports.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace c10d {
namespace {

using namespace std::chrono_literals;
using tarry::throws;
namespace backend = tarry::backend;
namespace test = tarry::test;

constexpr const char* kLoopback = "127.0.0.1";

// Two ends of one table.
class Stores : public testing::TestWithParam<std::string> {
 protected:
  Stores() {
    if (GetParam() == "File") {
      a_ = std::make_shared<FileStore>(folder_ / "store", 2);
      b_ = std::make_shared<FileStore>(folder_ / "store", 2);
    } else if (GetParam() == "Tcp") {
      const auto server = std::make_shared<TCPStore>(kLoopback, TCPStoreOptions{0, true});
      a_ = server;
      b_ = std::make_shared<TCPStore>(kLoopback, TCPStoreOptions{server->getPort()});
    } else {
      a_ = std::make_shared<HashStore>();
      if (GetParam() == "Prefix") a_ = std::make_shared<PrefixStore>("part", a_);
      b_ = a_->clone();
    }
  }

  test::Scratch folder_;
  std::shared_ptr<Store> a_, b_;
};

INSTANTIATE_TEST_SUITE_P(, Stores, testing::Values("Hash", "Prefix", "File", "Tcp"),
                         [](const auto& info) { return info.param; });

TEST_P(Stores, ShareWhatIsSet) {
  const int64_t own_keys = a_->getNumKeys();
  const Store::Bytes large(3 << 20, 0);
  a_->multiSet({"large", "empty"}, {large, {}});
  a_->set("word", "one");
  b_->append("word", {'!'});
  EXPECT_EQ(a_->get_to_str("word"), "one!");
  EXPECT_TRUE(b_->multiGet({"empty", "large"}) == (std::vector<Store::Bytes>{{}, large}));
  EXPECT_EQ(b_->getNumKeys(), own_keys + 3);
  EXPECT_TRUE(b_->check({"word", "empty"}));
  EXPECT_TRUE(b_->deleteKey("word"));
  EXPECT_FALSE(a_->deleteKey("word"));
  EXPECT_FALSE(a_->check({"word", "empty"}));
}

TEST_P(Stores, CompareBeforeTheySet) {
  EXPECT_EQ(a_->compareSet("key", "old", "new"), "old");
  EXPECT_FALSE(b_->check({"key"}));
  EXPECT_EQ(a_->compareSet("key", "", "first"), "first");
  EXPECT_EQ(b_->compareSet("key", "", "second"), "first");
  EXPECT_EQ(b_->compareSet("key", "first", "second"), "second");
}

TEST_P(Stores, LoseNoCount) {
  const auto count = [](Store* store) {
    for (int i = 0; i < 100; ++i) store->add("count", 2);
  };
  { const std::jthread first(count, a_.get()), second(count, a_.get()), third(count, b_.get()); }
  EXPECT_EQ(b_->add("count", -1), 599);
  EXPECT_THAT([&] { b_->add("count", INT64_MAX); }, throws("overflows"));
  EXPECT_EQ(a_->get_to_str("count"), "599");
  a_->set("count", "many");
  EXPECT_THAT([&] { b_->add("count", 1); }, throws("\"many\" is not a counter"));
}

TEST_P(Stores, WaitForAKeyWithoutHoldingUpOtherThreads) {
  b_->setTimeout(Store::kNoTimeout);
  auto value = std::async(std::launch::async, [&] { return b_->get_to_str("late"); });
  EXPECT_EQ(value.wait_for(20ms), std::future_status::timeout);
  b_->set("late", "at last");
  EXPECT_EQ(value.get(), "at last");
}

TEST_P(Stores, NameTheMissingKeysAtTheTimeout) {
  a_->set("here", "");
  EXPECT_THAT(
      [&] {
        b_->wait({"here", "gone"}, 10ms);
      },
      testing::ThrowsMessage<tarry::Error>(
          testing::ContainsRegex("timed out after 10 ms waiting for \"(part/)?gone\" in .*Store")));
  b_->setTimeout(20ms);
  EXPECT_THAT([&] { b_->get("gone"); }, throws("timed out after 20 ms"));
}

TEST(PrefixStore, KeepsItsKeysApart) {
  const auto whole = std::make_shared<HashStore>();
  PrefixStore("b", std::make_shared<PrefixStore>("a", whole)).set("key", "");
  EXPECT_EQ(whole->listKeys(), Store::Keys{"a/b/key"});
}

TEST(FileStore, GoesOnceAllWorkersHaveComeAndGone) {
  const test::Scratch folder;
  FileStore(folder / "store", 2).set("key", "kept");
  std::ofstream(folder / "store", std::ios::app) << "half of a request";
  EXPECT_EQ(FileStore(folder / "store", 2).get_to_str("key"), "kept");
  EXPECT_FALSE(std::filesystem::exists(folder / "store"));
}

TEST(FileStore, LosesNoChangeAcrossAFork) {
  constexpr int kTimes = 2000;
  const test::Scratch folder;
  {
    FileStore store(folder / "store", 1);
    const pid_t child = fork();
    for (int i = 0; i < kTimes; ++i) store.add("count", 1);
    if (child == 0) _exit(0);
    waitpid(child, nullptr, 0);
    EXPECT_EQ(store.add("count", 0), 2 * kTimes);
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "store"));
}

TEST(FileStore, LeavesAnotherFileAlone) {
  const test::Scratch folder;
  std::ofstream(folder / "notes") << "precious";
  EXPECT_THAT([&] { FileStore(folder / "notes", 1); }, throws("holds something else"));
  EXPECT_EQ(std::filesystem::file_size(folder / "notes"), 8);
  EXPECT_THAT([&] { FileStore(folder / "no/store", 1); }, throws("No such file or directory"));
}

TEST(TCPStore, ClientAndServerWaitForEachOther) {
  const test::ReservedPort reserved;
  const auto port = static_cast<uint16_t>(reserved.number());
  EXPECT_THAT([&] { TCPStore(kLoopback, {.port = port, .timeout = 20ms}); }, throws("timed out"));
  EXPECT_THAT([&] { TCPStore(kLoopback, port, 2, true, 50ms); }, throws("waiting for 2 workers"));

  auto client = std::async(std::launch::async, [&] { return TCPStore(kLoopback, port, 2); });
  std::this_thread::sleep_for(20ms);
  std::optional<TCPStore> server(std::in_place, kLoopback, port, 2, true);
  TCPStore orphan = client.get();
  EXPECT_THAT([&] { TCPStore(kLoopback, port, 2, true); }, throws("Address already in use"));
  server.reset();
  EXPECT_THAT([&] { orphan.get("key"); }, throws("has gone"));
}

TEST(TCPStore, DropsACallerThatMakesNoSense) {
  TCPStore server(kLoopback, {.port = 0, .isServer = true});
  const std::string greeting(detail::kGreeting);
  for (const auto& messages :
       {std::vector<std::string>{"hello"}, {greeting, ""}, {greeting, "abc"}}) {
    backend::Connection line(backend::connect_tcp({kLoopback, server.getPort()}));
    for (const std::string& bytes : messages) line.send({0, bytes});
    while (line.is_open()) {
      pollfd watched{line.socket(), POLLIN, 0};
      poll(&watched, 1, 10);
      line.flush();
      line.receive();
    }
  }
  EXPECT_EQ(server.add("count", 1), 1);
  EXPECT_THAT([&] { server.set("key", std::string(64 << 20, ' ')); }, throws("limit is 64 MiB"));
}

TEST(TCPStore, TellsAnotherServerFromItsOwn) {
  const backend::FileDescriptor listener = backend::listen_tcp({kLoopback, 0});
  const std::jthread hang_up([&] {
    pollfd watched{listener.get(), POLLIN, 0};
    poll(&watched, 1, 60'000);
    backend::accept_tcp(listener);
  });
  const auto port = static_cast<uint16_t>(backend::local_endpoint(listener).port);
  EXPECT_THAT([&] { TCPStore(kLoopback, port); }, throws("is not a TCPStore of Tarry's"));
}

}  // namespace
}  // namespace c10d
