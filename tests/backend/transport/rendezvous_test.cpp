#include <fcntl.h>

#include <filesystem>
#include <future>
#include <set>
#include <thread>

#include "backend/transport/mesh.h"
#include "backend/transport/switchboard.h"
#include "backend/transport/unix_socket.h"
#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using testing::HasSubstr;

// These ranks are threads, in a job named after this process.
Settings rank_of(int rank, int world_size,
                 std::chrono::milliseconds timeout = std::chrono::minutes(1)) {
  Settings settings;
  settings.rank = rank;
  settings.world_size = world_size;
  settings.job = "test-" + std::to_string(getpid());
  settings.timeout = timeout;
  return settings;
}

std::future<std::unique_ptr<Job>> start(const Settings& settings) {
  return std::async(std::launch::async, join_job, settings);
}

void expect_connected(Job& first, Job& second) {
  first.control().post(1, {}, "ping");
  EXPECT_EQ(second.control().receive(0, {}, "a ping"), "ping");
}

FileDescriptor call_rank_0() {
  const std::string name = socket_name(rank_of(0, 2).job, "venue");
  while (true) {
    if (FileDescriptor socket = connect_to(name)) return socket;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::set<int> numbers_in(const char* folder) {
  std::set<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    numbers.insert(std::stoi(entry.path().filename()));
  }
  return numbers;
}

TEST(Rendezvous, OneRankOpensNothingAndStartsNoThread) {
  const std::set<int> files = numbers_in("/proc/self/fd");
  const std::set<int> threads = numbers_in("/proc/self/task");
  const auto job = join_job({});
  const auto transport = job->connect(0, {0});
  EXPECT_EQ(numbers_in("/proc/self/fd"), files);
  EXPECT_THAT(numbers_in("/proc/self/task"), testing::IsSubsetOf(threads));
  job->control().leave();
}

TEST(Rendezvous, NoDescriptorSurvivesExecOrTheJob) {
  const std::set<int> before = numbers_in("/proc/self/fd");
  {
    auto joining = start(rank_of(0, 2));
    const auto second = join_job(rank_of(1, 2));
    const auto first = joining.get();
    const auto created = first->connect(0, {0, 1});
    const auto received = second->connect(0, {0, 1});
    for (const int file : numbers_in("/proc/self/fd")) {
      EXPECT_TRUE(before.contains(file) || (fcntl(file, F_GETFD) & FD_CLOEXEC) != 0) << file;
    }
  }
  EXPECT_EQ(numbers_in("/proc/self/fd"), before);
}

TEST(Rendezvous, JunkSilenceAndOtherJobsDoNoHarm) {
  auto first = start(rank_of(0, 2));
  std::vector<FileDescriptor> strangers(200);
  for (FileDescriptor& silent : strangers) silent = call_rank_0();
  call_rank_0();  // Hangs up at once.
  const std::string job = rank_of(0, 2).job;
  for (const std::string& junk : {std::string(5000, '\xff'), std::string("GET / HTTP/1.1")}) {
    ASSERT_EQ(send_packet(strangers.emplace_back(call_rank_0()), junk), SocketStatus::kDone);
  }
  for (const std::string& hello :
       {std::string("rank 1 of 2 in another-job"), "rank 7 of 2 in " + job,
        "rank -1 of 2 in " + job, "rank 0 of 2 in " + job}) {
    ASSERT_TRUE(send_greeting(strangers.emplace_back(call_rank_0()), hello));
  }
  const auto second = join_job(rank_of(1, 2));
  expect_connected(*first.get(), *second);
}

TEST(Rendezvous, ARunningJobAcceptsNobodyAndKeepsItsRanks) {
  auto joining = start(rank_of(0, 2));
  const auto second = join_job(rank_of(1, 2));
  const auto first = joining.get();
  EXPECT_FALSE(connect_to(socket_name(rank_of(0, 2).job, "0")));
  EXPECT_FALSE(connect_to(socket_name(rank_of(0, 2).job, "venue")));
  EXPECT_THAT(error_of([] { join_job(rank_of(1, 2)); }),
              HasSubstr("another process is already rank 1 of job \"test-"));
  expect_connected(*first, *second);
}

TEST(Rendezvous, ADifferentWorldSizeFailsOnlyTheNewcomer) {
  auto first = start(rank_of(0, 2));
  EXPECT_THAT(error_of([] { join_job(rank_of(1, 3)); }),
              HasSubstr("WORLD_SIZE is 3 on rank 1, but 2 on rank 0"));
  const auto second = join_job(rank_of(1, 2));
  expect_connected(*first.get(), *second);
}

TEST(Rendezvous, RanksThatNeverStartAreNamed) {
  EXPECT_THAT(error_of([] { join_job(rank_of(1, 3, std::chrono::milliseconds(50))); }),
              HasSubstr("rank 1 timed out after 0.05 s (TARRY_TIMEOUT) waiting for ranks 0 and 2 "
                        "to join job"));
}

TEST(Rendezvous, SeveralRanksNeedAJobName) {
  Settings settings = rank_of(0, 2);
  settings.job.clear();
  EXPECT_THAT(error_of([&] { join_job(settings); }),
              HasSubstr("WORLD_SIZE is 2, but the job has no name"));
}

TEST(Rendezvous, LongJobNamesStayDistinct) {
  const auto start_in = [](int rank, char last) {
    Settings settings = rank_of(rank, 2);
    settings.job += std::string(300, '-') + last;
    return start(settings);
  };
  std::future<std::unique_ptr<Job>> ranks[] = {start_in(0, 'a'), start_in(0, 'b'), start_in(1, 'a'),
                                               start_in(1, 'b')};
  expect_connected(*ranks[0].get(), *ranks[2].get());
  expect_connected(*ranks[1].get(), *ranks[3].get());
}

TEST(Rendezvous, HostsAreNumberedByTheirFirstRanks) {
  test::expect_ranks_pass({.ranks = 4, .host_of_rank = {7, 3, 7, 5}}, [] {
    Mesh mesh(Settings::from_environment());
    EXPECT_THAT(mesh.hosts(), testing::ElementsAre(0, 1, 0, 2));
    EXPECT_EQ(mesh.address(), "127.0.0.1");
    const std::string large(3 << 20, static_cast<char>('a' + mesh.rank()));
    for (int peer = 0; peer < 4; ++peer) mesh.post(peer, {}, large);
    for (int peer = 0; peer < 4; ++peer) {
      EXPECT_TRUE(mesh.receive(peer, {}, "a message") ==
                  std::string(large.size(), static_cast<char>('a' + peer)));
    }
    if (mesh.rank() == 0) mesh.post_file(2, 0, "note", FileDescriptor(dup(STDERR_FILENO)));
    if (mesh.rank() == 2) {
      EXPECT_TRUE(mesh.receive_file(0, 0, "a file").value_or(Message{}).file);
    }
    mesh.leave();
  });
}

TEST(Link, AsksForBucketsOfAFewMiB) {
  const int64_t bytes = join_job({})->link().bucket_bytes();
  EXPECT_GE(bytes, 1 << 20);
  EXPECT_LE(bytes, 4 << 20);
}

}  // namespace
}  // namespace tarry::backend
