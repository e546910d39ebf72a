// Jobs that are started wrongly, and strangers that call on a job.
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "backend/transport/switchboard.h"
#include "tests/hosts/trainees.h"

namespace tarry::test {
namespace {

using namespace std::chrono_literals;
using backend::Endpoint;
using backend::FileDescriptor;
using testing::HasSubstr;
using testing::IsEmpty;

void expect_error(Program& program, const std::string& text) {
  EXPECT_EQ(program.status(), 1);
  EXPECT_THAT(program.output(), HasSubstr(text));
}

// Across hosts, a rank opens its own listener once rank 0 has welcomed it.
std::vector<Endpoint> await_listeners(const Program& program, size_t count) {
  const Clock::time_point deadline = Clock::now() + 1min;
  while (program.tcp_listeners().size() < count && Clock::now() < deadline) {
    std::this_thread::sleep_for(2ms);
  }
  return program.tcp_listeners();
}

FileDescriptor call(const Endpoint& endpoint) {
  FileDescriptor socket = backend::connect_tcp(endpoint);
  pollfd connected{socket.get(), POLLOUT, 0};
  if (socket) poll(&connected, 1, 60'000);
  return socket;
}

using StartUp = OnHosts;

TEST_P(StartUp, EveryRankNamesThoseThatNeverStart) {
  Trainees job(6, GetParam());
  job.start(0, 1);
  job.start(4, 1);
  job.start(5, 1, {{"TARRY_TIMEOUT", "2"}});  // The first to run out ends the wait for all.
  job.start(1, 1);
  job.release();
  for (const int rank : {0, 1, 4, 5}) {
    expect_error(job[rank],
                 "rank 5 timed out after 2 s (TARRY_TIMEOUT) waiting for ranks 2 and 3 "
                 "to join job \"" +
                     job.name());
  }
}

TEST_P(StartUp, TheOthersNameRank0IfItNeverStarts) {
  Trainees job(4, GetParam(), 2);
  for (const int rank : {1, 2, 3}) job.start(rank, 1);
  job.release();
  for (const int rank : {1, 2, 3}) expect_error(job[rank], "waiting for rank 0 to join");
}

TEST_P(StartUp, MisfitsFailAloneAndOtherJobsAreIgnored) {
  Trainees job(4, GetParam());
  job.start(0, 1);
  job.release();
  const auto start = [&](int rank, const Environment& changes) {
    return std::make_unique<Program>(Command{TRAINEE_PROGRAM}, job.environment_of(rank) + changes);
  };
  expect_error(*start(1, {{"WORLD_SIZE", "3"}, {"LOCAL_WORLD_SIZE", GetParam() > 1 ? "1" : "3"}}),
               "WORLD_SIZE is 3 on rank 1, but 4 on rank 0");
  expect_error(
      *start(1, {{"TARRY_JOB", "other-" + std::to_string(getpid())}, {"TARRY_TIMEOUT", "0.2"}}),
      "to join job \"other-");

  // Whichever of two twins comes second is refused, even from another host.
  const Environment two_hosts[] = {{{"TARRY_HOST", "a"}}, {{"TARRY_HOST", "b"}}};
  const std::unique_ptr<Program> twins[] = {start(1, two_hosts[0]), start(1, two_hosts[1])};
  const size_t loser = Program::first_to_exit(*twins[0], *twins[1]);
  expect_error(*twins[loser], "another process is already rank 1 of job");

  job.start(2, 1);
  job.start(3, 1);
  job.release();
  EXPECT_EQ(twins[1 - loser]->status(), 0) << twins[1 - loser]->output();
  for (const int rank : {0, 2, 3}) EXPECT_THAT(job[rank].output(), HasSubstr(is_training(rank, 4)));
}

INSTANTIATE_ON_HOSTS(StartUp);

TEST(AcrossHosts, ADeathWhileOthersAreAwaitedFailsAllAtOnce) {
  for (const int victim : {0, 2}) {
    Trainees job(4, 2);
    for (const int rank : {0, 1, 2}) job.start(rank, 1);
    job.release();
    for (const int rank : {1, 2}) await_listeners(job[rank], 1);
    job[victim].signal(SIGKILL);
    const Clock::time_point killed = Clock::now();
    for (const int rank : {1, 2 - victim}) {
      expect_error(job[rank], fmt::format("rank {} died while joining job", victim));
      EXPECT_LT(job[rank].failed_at() - killed, 2s);
    }
    job[victim].status();
  }
}

TEST(AcrossHosts, ARankThatStopsAfterCallingIsTheOneNamed) {
  Trainees job(4, 2);
  for (const int rank : {0, 1, 2}) job.start(rank, 1);
  job.release();
  await_listeners(job[1], 1);
  job[1].signal(SIGSTOP);
  job.start(3, 1, {{"TARRY_TIMEOUT", "2"}});
  job.release();
  for (const int rank : {0, 2, 3}) expect_error(job[rank], "waiting for rank 1 to join");
  job[1].signal(SIGCONT);
  EXPECT_EQ(job[1].status(), 1);
}

TEST(AcrossHosts, APortInUseIsAnError) {
  Trainees job(2, 2);
  const FileDescriptor squatter = backend::listen_tcp(job.master());
  job.start(0, 1);
  job.start(1, 1, {{"TARRY_TIMEOUT", "0.2"}});
  job.release();
  expect_error(job[0], fmt::format("cannot listen on {}: Address already in use (MASTER_ADDR and "
                                   "MASTER_PORT)",
                                   to_string(job.master())));
  expect_error(job[1], "waiting for rank 0 to join");
}

TEST(AcrossHosts, ABadInterfaceOnOneRankIsTheErrorOfAll) {
  for (const char* variable : {"TARRY_INTERFACE", "GLOO_SOCKET_IFNAME"}) {
    Trainees job(2, 2);
    job.start(0, 1);
    job.start(1, 1, Environment{{"TARRY_INTERFACE", ""}} + Environment{{variable, "absent0"}});
    job.release();
    for (const int rank : {0, 1}) {
      expect_error(job[rank], "is \"absent0\", but the host of rank 1 has no such interface");
    }
  }
}

TEST(AcrossHosts, AMasterThatWillNotDoIsAnError) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "on several nodes, but MASTER_ADDR is not set"},
      {"0.0.0.0", "stands for every interface"}};
  for (const auto& [address, error] : cases) {
    Trainees job(2, 2);
    job.start(0, 1, {{"MASTER_ADDR", address}});
    job.release();
    expect_error(job[0], error);
  }
}

TEST(AcrossHosts, RanksMeetOverIPv6) {
  if (!backend::is_local("::1")) GTEST_SKIP() << "this host has no IPv6 loopback";
  Trainees job(4, 2);
  for (int rank = 0; rank < 4; ++rank) job.start(rank, 3, {{"MASTER_ADDR", "::1"}});
  job.release();
  job.expect_success();
}

TEST(Strangers, FindNoPortOnOneHost) {
  Trainees job(2, 1);
  const FileDescriptor squatter = backend::listen_tcp(job.master());  // So it is never needed.
  job.start_all(kForEver);
  job.release();
  job.await_training();
  for (const int rank : {0, 1}) EXPECT_THAT(job[rank].tcp_listeners(), IsEmpty());
  job[0].signal(SIGKILL);
  for (const int rank : {0, 1}) job[rank].status();
}

// Leaves them connected, those that the job has not dropped.
void pester(const Endpoint& listener, const std::string& job, std::vector<FileDescriptor>& kept) {
  for (int silent = 0; silent < 100; ++silent) kept.push_back(call(listener));
  call(listener);  // Hangs up at once.
  for (const std::string& junk :
       {std::string(50'000, '\xff'), std::string("GET / HTTP/1.1\r\n\r\n"),
        std::string("tarry 2 rank 3")}) {
    send(kept.emplace_back(call(listener)).get(), junk.data(), junk.size(), MSG_NOSIGNAL);
  }
  for (const std::string& greeting :
       {std::string("rank 3 of 4 in another-job"), "rank 9 of 4 in " + job, "rank 0 of 4 in " + job,
        "3 to 0 with " + std::string(32, '0'), "3 to 1 with " + std::string(32, '0')}) {
    EXPECT_TRUE(backend::send_greeting(kept.emplace_back(call(listener)), greeting));
  }
}

TEST(Strangers, DoNoHarmDuringStartUpAndFindNoPortAfterIt) {
  Trainees job(4, 2);
  for (const int rank : {0, 1, 2}) job.start(rank, kForEver);
  job.release();
  std::vector<Endpoint> listeners;
  std::vector<FileDescriptor> strangers;
  for (const int rank : {0, 1, 2}) {
    const size_t count = rank == 0 ? 2 : 1;
    const std::vector<Endpoint> own = await_listeners(job[rank], count);
    EXPECT_EQ(own.size(), count);
    listeners.insert(listeners.end(), own.begin(), own.end());
  }
  for (const Endpoint& listener : listeners) {
    ASSERT_EQ(listener.address, "127.0.0.1");
    pester(listener, job.name(), strangers);
  }
  job.start(3, kForEver);
  job.release();
  job.await_training();

  for (int rank = 0; rank < 4; ++rank) EXPECT_THAT(job[rank].tcp_listeners(), IsEmpty());
  for (const FileDescriptor& stranger : strangers) {
    char reply = 0;
    send(stranger.get(), "more junk", 9, MSG_NOSIGNAL);
    EXPECT_LE(recv(stranger.get(), &reply, 1, 0), 0);
  }
  // The job was sound until now, if this is what ends it.
  job[3].signal(SIGKILL);
  for (const int rank : {0, 1, 2}) expect_error(job[rank], "rank 3 died");
  job[3].status();
}

}  // namespace
}  // namespace tarry::test
