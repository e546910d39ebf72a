// Two hosts as two network namespaces with a cable between them. Making them takes root.
#include <deque>
#include <regex>
#include <thread>

#include "tests/hosts/trainees.h"

namespace tarry::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// The namespaces have no names, and last as long as a process each, so none can be left behind.
class TwoHosts : public testing::Test {
 protected:
  void SetUp() override {
    const Command probe{"unshare", "--net", "--mount", "ip", "link", "add", "type", "veth"};
    if (!is_installed("unshare") || Program(probe).status() != 0) {
      GTEST_SKIP() << "cannot make network namespaces: that takes root, unshare and ip";
    }
    for (int host = 0; host < 2; ++host) {
      holders_.emplace_back(Command{"unshare", "--net", "sh", "-c", "echo made; exec sleep 600"})
          .await_output("made");
    }
    add_cable("cable", "10.77.0");
    for (const int host : {0, 1}) configure(host, "ip link set lo up");
  }

  Command on(int host) const {
    return {"nsenter", "--net", "--target", std::to_string(holders_[host].id())};
  }

  void configure(int host, const std::string& script) const {
    Program program(on(host) + Command{"sh", "-ec", script});
    ASSERT_EQ(program.status(), 0) << program.output();
  }

  // Host 0 is at .1 of the subnet, and host 1 at .2.
  void add_cable(const std::string& name, const std::string& subnet) const {
    configure(0, fmt::format("ip link add name {0} type veth peer name {0} netns {1}", name,
                             holders_[1].id()));
    for (const int host : {0, 1}) {
      configure(host, fmt::format("ip address add {1}.{2}/24 dev {0}; ip link set dev {0} up", name,
                                  subnet, host + 1));
    }
  }

  // One of four ranks, two to a host. Nothing but the namespaces tells the hosts apart.
  Program& start(int rank, const Environment& changes = {}, const Command& wrapper = {}) {
    const Environment environment{{"RANK", std::to_string(rank)}, {"WORLD_SIZE", "4"},
                                  {"LOCAL_WORLD_SIZE", "2"},      {"MASTER_ADDR", "10.77.0.1"},
                                  {"TARRY_THREADS", "1"},         {"TARRY_TIMEOUT", "60"},
                                  {"GLOO_SOCKET_IFNAME", ""}};
    return ranks_.emplace_back(
        on(rank / 2) + wrapper + Command{TRAINEE_PROGRAM, std::to_string(kForEver)},
        environment + changes);
  }

  void await_training() {
    for (int rank = 0; rank < 4; ++rank) ranks_[rank].await_output(is_training(rank, 4));
  }

  // The addresses that ranks 0 and 2 listen on while they wait for the last rank.
  std::vector<std::string> addresses_at_start_up(const Environment& changes) {
    for (const int rank : {0, 1, 2}) start(rank, changes);
    const Clock::time_point deadline = Clock::now() + 1min;
    while (ranks_[2].tcp_listeners().empty() && Clock::now() < deadline) {
      std::this_thread::sleep_for(2ms);
    }
    std::vector<std::string> addresses;
    for (const int rank : {0, 2}) {
      for (const auto& listener : ranks_[rank].tcp_listeners())
        addresses.push_back(listener.address);
    }
    start(3, changes);
    await_training();
    for (const Program& rank : ranks_) EXPECT_THAT(rank.tcp_listeners(), testing::IsEmpty());
    return addresses;
  }

  std::deque<Program> holders_;
  std::deque<Program> ranks_;
};

// Runs a program with an /etc/hosts of its own, in which "master" has this address.
Command with_master_at(const std::string& address) {
  return {
      "unshare",
      "--mount",
      "sh",
      "-ec",
      R"sh(f=$(mktemp); echo "$0 master" >"$f"; mount --bind "$f" /etc/hosts; rm "$f"; exec "$@")sh",
      address};
}

#ifdef TRAIN_GPT_PROGRAM
std::vector<double> losses_in(const std::string& output) {
  const std::regex loss("loss ([0-9.]+)");
  std::vector<double> losses;
  for (std::sregex_iterator match(output.begin(), output.end(), loss), end; match != end; ++match) {
    losses.push_back(std::stod(match->str(1)));
  }
  return losses;
}

TEST_F(TwoHosts, TheGptExampleHasTheLossesOfOneHost) {
  const Command launch{TARRY_PROGRAM, "launch"};
  const Command train{"--", TRAIN_GPT_PROGRAM, TEXT_FILE, "8"};
  Program alone(launch + Command{"-n", "4"} + train);
  ASSERT_EQ(alone.status(), 0) << alone.output();
  const std::vector<double> expected = losses_in(alone.output());
  ASSERT_EQ(expected.size(), 8);
  ASSERT_LT(expected.back(), expected.front() - 1);

  for (const int host : {0, 1}) {
    const Command place{"--nnodes=2", "--nproc-per-node=2", "--master-addr=10.77.0.1",
                        fmt::format("--node-rank={}", host)};
    ranks_.emplace_back(on(host) + launch + place + train, Environment{{"GLOO_SOCKET_IFNAME", ""}});
  }
  for (Program& node : ranks_) EXPECT_EQ(node.status(), 0) << node.output();
  // Two hosts add in another order, which can turn the last of the four decimals.
  EXPECT_THAT(losses_in(ranks_[0].output()),
              testing::Pointwise(testing::DoubleNear(1.5e-4), expected));
}
#endif

TEST_F(TwoHosts, ACutLinkFailsEveryRankSoonAfterTheTimeout) {
  for (int rank = 0; rank < 4; ++rank) start(rank, {{"TARRY_TIMEOUT", "4"}});
  await_training();
  configure(1, "ip link set dev cable down");
  const Clock::time_point cut = Clock::now();
  for (int rank = 0; rank < 4; ++rank) {
    Program& program = ranks_[rank];
    EXPECT_EQ(program.status(), 1);
    EXPECT_THAT(program.output(), HasSubstr("timed out after 4 s (TARRY_TIMEOUT)"));
    EXPECT_THAT(program.output(),
                HasSubstr(fmt::format("ranks {}: no answer, so stopped or cut off",
                                      rank < 2 ? "2 and 3" : "0 and 1")));
  }
  EXPECT_LT(Clock::now() - cut, 4s + 6s);
}

TEST_F(TwoHosts, RanksListenOnlyOnTheRouteToTheMaster) {
  add_cable("spare", "10.77.1");
  EXPECT_THAT(addresses_at_start_up({}),
              testing::ElementsAre("10.77.0.1", "10.77.0.1", "10.77.0.2"));
}

TEST_F(TwoHosts, AnInterfaceTakesAllButTheCallsToTheMaster) {
  add_cable("fast", "10.77.1");
  EXPECT_THAT(addresses_at_start_up({{"TARRY_INTERFACE", "fast"}}),
              testing::UnorderedElementsAre("10.77.0.1", "10.77.1.1", "10.77.1.2"));
}

TEST_F(TwoHosts, LoopbackAsOneHostsInterfaceIsAnError) {
  for (int rank = 0; rank < 4; ++rank) start(rank, {{"GLOO_SOCKET_IFNAME", rank < 2 ? "" : "lo"}});
  for (Program& rank : ranks_) {
    EXPECT_THAT(rank.output(), HasSubstr("rank 2 listens on 127.0.0.1, which rank 0 cannot reach"));
  }
}

TEST_F(TwoHosts, AMasterThatIsElsewhereOrNowhereIsAnError) {
  EXPECT_THAT(start(0, {{"MASTER_ADDR", "10.77.0.2"}}).output(),
              HasSubstr("10.77.0.2 is not an address of the host of rank 0"));
  EXPECT_THAT(start(2, {{"MASTER_ADDR", "nowhere.invalid"}}).output(),
              HasSubstr("cannot resolve the address \"nowhere.invalid\""));
}

TEST_F(TwoHosts, AMasterThatResolvesItselfToLoopbackNeedsAnInterface) {
  const Environment by_name{{"MASTER_ADDR", "master"}};
  EXPECT_THAT(start(0, by_name, with_master_at("127.0.1.1")).output(),
              HasSubstr("\"master\", which this host resolves to 127.0.1.1, its loopback"));
  ranks_.clear();
  for (int rank = 0; rank < 4; ++rank) {
    start(rank, by_name + Environment{{"TARRY_INTERFACE", "cable"}},
          with_master_at(rank < 2 ? "127.0.1.1" : "10.77.0.1"));
  }
  await_training();
}

}  // namespace
}  // namespace tarry::test
