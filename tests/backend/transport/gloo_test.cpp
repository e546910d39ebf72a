// What only jobs that use the network can show.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>

#include <thread>

#include "backend/transport/gloo/network.h"
#include "backend/transport/switchboard.h"
#include "backend/transport/tcp_socket.h"
#include "tests/backend/transport/fixtures.h"
#include "tests/support/sanitizers.h"

namespace tarry::backend {
namespace {

namespace ops = ir::ops;
using testing::HasSubstr;

constexpr int64_t kMiB = 1 << 20;

// The kernel's account of each TCP socket of this process.
std::map<int, tcp_info> tcp_sockets() {
  std::map<int, tcp_info> sockets;
  for (const int socket : open_files("socket:")) {
    tcp_info info{};
    socklen_t size = sizeof(info);
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0) sockets[socket] = info;
  }
  return sockets;
}

std::vector<Endpoint> open_ports() {
  std::vector<Endpoint> ports;
  for (const auto& [socket, info] : tcp_sockets()) {
    int listens = 0;
    socklen_t size = sizeof(listens);
    getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
    // The socket is another thread's, so this only asks about it.
    sockaddr_in address{};
    size = sizeof(address);
    if (listens == 0 || getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
      continue;
    }
    ports.push_back({inet_ntoa(address.sin_addr), ntohs(address.sin_port)});
  }
  return ports;
}

// What all ranks together receive over TCP during the call.
double mib_on_the_network(const World& world, const CollectiveCall& call) {
  const auto received = [] {
    uint64_t bytes = 0;
    for (const auto& [socket, info] : tcp_sockets()) bytes += info.tcpi_bytes_received;
    return bytes;
  };
  const uint64_t before = received();
  world.barrier();
  world.transport->run(call);
  std::vector<float> total{static_cast<float>(received() - before) / kMiB};
  world.transport->run(sum_of(total));
  return total[0];
}

TEST(Gloo, APayloadCrossesToAHostOnceHoweverManyRanksItHas) {
  for (const int hosts : {2, 3}) {
    test::expect_ranks_pass({.ranks = 6, .hosts = hosts}, [&] {
      const World world;
      std::vector<float> part(kMiB / 4);
      std::vector<float> whole(6 * kMiB / 4);
      CollectiveCall call = sum_of(part);
      const int others = hosts - 1;
      EXPECT_NEAR(mib_on_the_network(world, call), 2 * others, 0.1);
      call.op = &ops::broadcast;
      call.root = 1;
      EXPECT_NEAR(mib_on_the_network(world, call), others, 0.1);
      call.op = &ops::reduce;
      EXPECT_NEAR(mib_on_the_network(world, call), others, 0.1);
      call.root = -1;
      call.op = &ops::all_gather;
      call.segments = {{address(part), address(whole), std::ssize(part)}};
      EXPECT_NEAR(mib_on_the_network(world, call), 6 * others, 0.1);
      call.op = &ops::reduce_scatter;
      call.segments = {{address(whole), address(part), std::ssize(part)}};
      EXPECT_NEAR(mib_on_the_network(world, call), 6 * others, 0.1);
      world.control.leave();
    });
  }
}

TEST(Gloo, ScratchMemoryDoesNotGrowWithThePayload) {
  SKIP_UNDER_SANITIZER("shadow memory grows with the payload");
  test::expect_ranks_pass(job_of(Shape::kMixed, 3), [] {
    const World world;
    std::vector<float> values(64 * kMiB / 4);
    CollectiveCall call = sum_of(values);
    call.segments[0].count /= 16;
    world.transport->run(call);
    const int64_t peak_kib = process_status("VmHWM:");
    world.transport->run(sum_of(values));
    EXPECT_LT(process_status("VmHWM:") - peak_kib, 16 * 1024);
    world.control.leave();
  });
}

RANKS_TEST(Gloo, IsNotStartedOnOneHost, 2) {
  const World world;
  world.barrier();
  EXPECT_THAT(tcp_sockets(), testing::IsEmpty());
  EXPECT_EQ(open_files("anon_inode:[eventpoll]").size(), 1);  // The mesh's. Gloo's thread has one.
  world.control.leave();
}

TEST(Gloo, AsksForBucketsOfAboutOneMiBOnEveryRank) {
  test::expect_ranks_pass(job_of(Shape::kMixed, 3), [] {
    const World world;
    EXPECT_NEAR(world.job->link().bucket_bytes(), kMiB, kMiB / 10.0);
    world.control.leave();
  });
}

TEST(Gloo, RanksThatDisagreeAboutUsingItFailTheJob) {
  for (const int odd_one : {0, 1}) {
    test::expect_ranks_pass({.ranks = 2}, [&] {
      Settings settings = Settings::from_environment();
      settings.force_gloo = settings.rank == odd_one;
      EXPECT_THAT(error_of([&] { join_job(settings)->control().receive(1, {}, "nothing"); }),
                  HasSubstr(fmt::format("rank 1 {} TARRY_TRANSPORT=gloo, unlike rank 0",
                                        odd_one == 1 ? "has" : "does not have")));
    });
  }
}

// Rank 0's port stays open until rank 1, which waits for the strangers, has connected.
RANKS_TEST(Gloo, StrangersAreDroppedAndThePortIsThenClosed, 2) {
  Mesh mesh(Settings::from_environment());
  std::vector<FileDescriptor> strangers;
  std::jthread intruder([&] {
    if (mesh.rank() != 0) return;
    std::vector<Endpoint> ports;
    while ((ports = open_ports()).empty())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_EQ(ports.size(), 1);
    EXPECT_EQ(ports[0].address, "127.0.0.1");
    for (int i = 0; i < 3; ++i) {
      pollfd connected{strangers.emplace_back(connect_tcp(ports[0])).get(), POLLOUT, 0};
      EXPECT_EQ(poll(&connected, 1, 60000), 1);
    }
    const std::string junk(1000, '\xff');
    EXPECT_GT(write(strangers[0].get(), junk.data(), junk.size()), 0);
    EXPECT_TRUE(send_greeting(strangers[1], "another job"));
    test::send_signal("the strangers have called");
  });
  if (mesh.rank() == 1) test::await_signal("the strangers have called");
  const gloo::Network network(mesh, {0, 1});
  intruder.join();

  EXPECT_THAT(open_ports(), testing::IsEmpty());
  for (const FileDescriptor& stranger : strangers) {
    pollfd closed{stranger.get(), POLLIN, 0};
    char byte = 0;
    EXPECT_EQ(poll(&closed, 1, 60000), 1);
    EXPECT_LE(read(stranger.get(), &byte, 1), 0);
  }
  mesh.leave();
}

// Two ranks with a bare wire between them.
struct Wired {
  void await_closing() const {
    while (!wire.is_closed()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  Mesh mesh{Settings::from_environment()};
  gloo::Network network{mesh, {0, 1}};
  gloo::Wire& wire = network.wire(1 - mesh.rank());
  Doorbell bell{};
};

// Gloo itself would abort.
RANKS_TEST(Wire, ClosesWhenMoreIsSentThanIsExpected, 2) {
  Wired rank;
  std::vector<std::byte> bytes(rank.mesh.rank() == 0 ? 8 : 4);
  const auto parcel = rank.mesh.rank() == 0 ? rank.wire.send(0, bytes, rank.bell)
                                            : rank.wire.receive(0, bytes, rank.bell);
  rank.await_closing();
  EXPECT_EQ(parcel->has_finished(), rank.mesh.rank() == 0);
  rank.mesh.leave();
}

RANKS_TEST(Wire, LeavesTheBytesOfAnAbandonedReceiveAlone, 2) {
  Wired rank;
  std::vector<std::byte> bytes(kMiB, std::byte(rank.mesh.rank()));
  if (rank.mesh.rank() == 0) {
    rank.wire.receive(0, bytes, rank.bell);
    test::send_signal("abandoned");
  } else {
    test::await_signal("abandoned");
    const auto parcel = rank.wire.send(0, bytes, rank.bell);
    rank.await_closing();
  }
  rank.mesh.leave();
  EXPECT_EQ(std::ranges::count(bytes, std::byte(rank.mesh.rank())), kMiB);
}

RANKS_TEST(Wire, ThatCannotBeWrittenToRaisesNoSigpipe, 2) {
  Wired rank;
  if (rank.mesh.rank() == 0) {
    for (const auto& [socket, info] : tcp_sockets()) shutdown(socket, SHUT_WR);
    const std::byte byte{};
    const auto parcel = rank.wire.send(0, {&byte, 1}, rank.bell);
    rank.await_closing();
    EXPECT_FALSE(parcel->has_finished());
  }
  rank.mesh.leave();
}

// Gloo's thread takes its events in batches, so one may be for a wire that has just been retired.
// It takes ThreadSanitizer to see that wire freed too soon.
TEST(Wire, MayBeDestroyedWhileBytesArrive) {
  constexpr int kRanks = 33;
  for (int attempt = 0; attempt < 50; ++attempt) {
    std::vector<FileDescriptor> sockets(kRanks);
    std::vector<FileDescriptor> peers;
    for (int peer = 1; peer < kRanks; ++peer) {
      std::array<int, 2> ends{};
      ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
      sockets[peer] = FileDescriptor(ends[0]);
      peers.emplace_back(ends[1]);
    }
    auto wires = std::make_unique<gloo::Wires>("127.0.0.1", 0, sockets);
    std::atomic<int> rounds = 0;
    const std::jthread trickle([&] {
      for (; rounds < 32; ++rounds) {  // Less than one of Gloo's headers.
        for (const FileDescriptor& peer : peers) EXPECT_EQ(write(peer.get(), "", 1), 1);
      }
    });
    while (rounds < 2) std::this_thread::yield();
    wires.reset();
  }
  EXPECT_THAT(open_files("anon_inode:[eventpoll]"), testing::IsEmpty());
}

TEST(Gloo, AConnectionThatBreaksAloneIsNamed) {
  test::expect_ranks_pass(job_of(Shape::kGloo, 2), [] {
    const World world;
    if (world.rank == 0) {
      for (const auto& [socket, info] : tcp_sockets()) shutdown(socket, SHUT_RDWR);
    }
    EXPECT_THAT(error_of([&] { world.barrier(); }),
                testing::MatchesRegex(".barrier. rank . lost its connection to rank ."));
  });
}

// Rank 0 leads the host of rank 2, so rank 1 waits for rank 0, though that has come.
TEST(Gloo, ATimeoutNamesTheAbsentRankRatherThanItsLeader) {
  test::expect_ranks_pass(job_of(Shape::kMixed, 3), [] {
    const auto job = join_with_short_timeout_on({0, 1});
    const auto transport = job->connect(0, {0, 1, 2});
    await_all("is ready");
    EXPECT_THAT(error_of([&] {
                  if (test::rank() != 2) transport->run({.op = &ops::barrier});
                  job->control().receive(0, {}, "nothing");
                }),
                HasSubstr("(TARRY_TIMEOUT) waiting for rank 2"));
  });
}

}  // namespace
}  // namespace tarry::backend
