// Each launcher's variables, and the real launchers where they are installed.
#include <poll.h>
#include <sys/socket.h>

#include <atomic>
#include <deque>
#include <thread>

#include <tarry/error.h>

#include "backend/settings.h"
#include "tests/hosts/trainees.h"

namespace tarry::test {
namespace {

using backend::FileDescriptor;
using backend::Nodes;
using backend::Settings;
using testing::HasSubstr;

// In an environment that has nothing else.
Settings settings_in(const Environment& variables) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> pointers(entries.size() + 1);
  for (size_t i = 0; i < entries.size(); ++i) pointers[i] = entries[i].data();
  struct Restorer {
    ~Restorer() { environ = saved; }
    char** saved;
  };
  const Restorer restorer{std::exchange(environ, pointers.data())};
  return Settings::from_environment();
}

std::string place_in(const Environment& variables) {
  try {
    const Settings settings = settings_in(variables);
    return fmt::format("{} of {}, local {}", settings.rank, settings.world_size,
                       settings.local_rank);
  } catch (const Error& error) {
    return error.what();
  }
}

Environment batch_script() {
  return {{"SLURM_JOB_ID", "4242"}, {"SLURM_PROCID", "0"}, {"SLURM_LOCALID", "0"},
          {"SLURM_NTASKS", "16"},   {"SLURM_NNODES", "4"}, {"SLURM_JOB_NODELIST", "node[01-04]"}};
}

Environment srun() {
  return batch_script() +
         Environment{{"SLURM_STEP_ID", "0"},        {"SLURM_STEP_NUM_TASKS", "8"},
                     {"SLURM_STEP_NUM_NODES", "2"}, {"SLURM_STEP_NODELIST", "node[03-04]"},
                     {"SLURM_PROCID", "5"},         {"SLURM_LOCALID", "1"}};
}

TEST(Variables, TheInnermostLauncherWins) {
  Environment all = srun() + Environment{{"PMI_RANK", "5"}, {"PMI_SIZE", "8"}, {"WORLD_SIZE", "8"}};
  EXPECT_EQ(place_in(all), "5 of 8, local 1");
  all = all + Environment{{"PMI_RANK", "6"}, {"MPI_LOCALRANKID", "2"}, {"MPI_LOCALNRANKS", "4"}};
  EXPECT_EQ(place_in(all), "6 of 8, local 2");
  all = all + Environment{{"OMPI_COMM_WORLD_RANK", "9"},
                          {"OMPI_COMM_WORLD_SIZE", "12"},
                          {"OMPI_COMM_WORLD_LOCAL_RANK", "3"}};
  EXPECT_EQ(place_in(all), "9 of 12, local 3");
  all = all + Environment{{"RANK", "4"}, {"LOCAL_RANK", "0"}};
  EXPECT_EQ(place_in(all), "4 of 8, local 0");
}

TEST(Variables, AStraySizeOfOneDoesNotPartTheRanks) {
  EXPECT_EQ(place_in(srun() + Environment{{"WORLD_SIZE", "1"}}), "5 of 8, local 1");
  EXPECT_EQ(place_in({{"WORLD_SIZE", "1"}}), "0 of 1, local 0");
}

TEST(Variables, NonsenseIsNamed) {
  EXPECT_THAT(place_in({{"WORLD_SIZE", "2"}}), HasSubstr("WORLD_SIZE is 2, but RANK is not set"));
  EXPECT_THAT(place_in(srun() + Environment{{"SLURM_PROCID", "8"}}),
              HasSubstr("SLURM_PROCID is \"8\", but must be a number from 0 to 7"));
  EXPECT_THAT(place_in(srun() + Environment{{"MASTER_PORT", "70000"}}),
              HasSubstr("MASTER_PORT is \"70000\""));
  for (const char* list : {"node[01", "node[]", "node[a-b]"}) {
    EXPECT_THAT(place_in(srun() + Environment{{"SLURM_STEP_NODELIST", list}}),
                HasSubstr("not a list of hosts"));
  }
}

TEST(Slurm, WithoutSrunAProgramIsOneRank) {
  EXPECT_EQ(place_in(batch_script()), "0 of 1, local 0");
  EXPECT_EQ(place_in(batch_script() + Environment{{"SLURM_STEP_ID", "4294967290"}}),
            "0 of 1, local 0");
}

TEST(Slurm, TheMasterIsTheFirstHostOfTheStep) {
  const Environment hosts{{"node[01-04,07],gpu3", "node01"},
                          {"gpu3,node[01-04]", "gpu3"},
                          {"n[7,9]", "n7"},
                          {"r[1-2]n[05-06]-ib,x", "r1n05-ib"},
                          {"solo", "solo"}};
  for (const auto& [list, first] : hosts) {
    EXPECT_EQ(settings_in(srun() + Environment{{"SLURM_STEP_NODELIST", list}}).master_address,
              first);
  }
  EXPECT_EQ(settings_in(srun()).nodes, Nodes::kSeveral);
}

TEST(Slurm, EachJobAndStepHasItsOwnPortAndNameUnlessTheUserGivesThem) {
  const Settings first = settings_in(srun());
  for (const Environment& change :
       {Environment{{"SLURM_JOB_ID", "4243"}}, Environment{{"SLURM_STEP_ID", "1"}}}) {
    const Settings other = settings_in(srun() + change);
    EXPECT_NE(other.master_port, first.master_port);
    EXPECT_NE(other.job, first.job);
  }
  const Settings given = settings_in(srun() + Environment{{"MASTER_ADDR", "head"},
                                                          {"MASTER_PORT", "1234"},
                                                          {"TARRY_JOB", "mine"}});
  EXPECT_EQ(std::tie(given.master_address, given.master_port, given.job),
            std::tuple("head", 1234, "mine"));
}

void expect_two_ranks_train(const std::function<Environment(const std::string& rank)>& variables) {
  std::deque<Program> ranks;
  for (const char* rank : {"0", "1"}) {
    ranks.emplace_back(Command{TRAINEE_PROGRAM},
                       Environment{{"TARRY_TIMEOUT", "60"}} + variables(rank));
  }
  for (const int rank : {0, 1}) EXPECT_THAT(ranks[rank].output(), HasSubstr(is_training(rank, 2)));
}

TEST(Slurm, AStepTrainsOnOneNodeOrTwo) {
  const ReservedPort port;
  for (const char* nodes : {"1", "2"}) {
    expect_two_ranks_train([&](const std::string& rank) {
      return srun() + Environment{{"SLURM_JOB_ID", std::to_string(getpid())},
                                  {"SLURM_STEP_NUM_TASKS", "2"},
                                  {"SLURM_STEP_NUM_NODES", nodes},
                                  {"SLURM_STEP_NODELIST", "127.0.0.[1-2]"},
                                  {"SLURM_PROCID", rank},
                                  {"MASTER_PORT", std::to_string(port.number())},
                                  {"TARRY_HOST", rank}};
    });
  }
}

TEST(Mpich, RanksOfOneNodeNeedNoName) {
  expect_two_ranks_train([](const std::string& rank) {
    return Environment{{"PMI_RANK", rank}, {"PMI_SIZE", "2"}, {"MPI_LOCALNRANKS", "2"}};
  });
}

void expect_trained(Program& launcher, int first_rank, int count, int ranks) {
  EXPECT_EQ(launcher.status(), 0) << launcher.output();
  for (int rank = first_rank; rank < first_rank + count; ++rank) {
    EXPECT_THAT(launcher.output(), HasSubstr(is_training(rank, ranks)));
  }
}

TEST(OpenMpi, TwoJobsTrainSideBySide) {
  if (!is_installed("ompi_info")) GTEST_SKIP() << "Open MPI is not installed";
  std::deque<Program> jobs;
  for (const char* ranks : {"2", "3"}) {
    jobs.emplace_back(
        Command{"mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, TRAINEE_PROGRAM},
        Environment{{"OMPI_MCA_oob_tcp_if_include", "lo"}, {"TARRY_TIMEOUT", "60"}});
    // Two that start at once can race to create Open MPI's own folder.
    jobs.back().await_output("training");
  }
  expect_trained(jobs[0], 0, 2, 2);
  expect_trained(jobs[1], 0, 3, 3);
}

TEST(TarryLaunch, PlacesItsRanksInTheJobUnderEitherSpelling) {
  for (const char* options :
       {"--nnodes 3 --node-rank 1 --nproc-per-node 2 --master-addr head --master-port 77",
        "--nnodes=3 --node_rank=1 --nproc_per_node=2 --master_addr=head --master_port=77"}) {
    Program launcher(
        {"sh", "-c", fmt::format(R"("$0" launch {} sh -c "$1")", options), TARRY_PROGRAM,
         "echo $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $MASTER_ADDR:$MASTER_PORT >&2"});
    EXPECT_THAT(launcher.output(), HasSubstr("[rank 2] 2 6 0 2 head:77\n"));
    EXPECT_THAT(launcher.output(), HasSubstr("[rank 3] 3 6 1 2 head:77\n"));
  }
}

TEST(TarryLaunch, NodesThatShareAHostFindThatOut) {
  const ReservedPort port;
  std::deque<Program> nodes;
  for (const char* node : {"0", "1"}) {
    nodes.emplace_back(Command{TARRY_PROGRAM, "launch", "-n", "2", "--nnodes", "2", "--node-rank",
                               node, "--master-addr", "localhost", "--master-port",
                               std::to_string(port.number()), TRAINEE_PROGRAM});
  }
  for (const int node : {0, 1}) expect_trained(nodes[node], 2 * node, 2, 4);
}

// Serves the four queries that Tarry makes of PyTorch's TCPStore, and hangs up on anything else.
class MockStore {
 public:
  explicit MockStore(const backend::Endpoint& endpoint, std::map<std::string, std::string> values)
      : listener_(backend::listen_tcp(endpoint)), values_(std::move(values)) {}

  int gets() const { return gets_; }

 private:
  static bool read(int client, void* data, size_t size) {
    pollfd readable{client, POLLIN, 0};
    return poll(&readable, 1, 60'000) == 1 && recv(client, data, size, 0) == ssize_t(size);
  }

  static std::string read_string(int client) {
    uint64_t size = 0;
    EXPECT_TRUE(read(client, &size, sizeof size));
    std::string text(size, '\0');
    EXPECT_TRUE(read(client, text.data(), size));
    return text;
  }

  bool serve(int client, bool& is_validated) {
    uint8_t query = 0;
    if (!read(client, &query, 1)) return false;
    if (!is_validated) {
      uint32_t magic = 0;
      return is_validated = query == 0 && read(client, &magic, 4) && magic == 0x3C85F7CE;
    }
    if (query == 1) {
      const std::string key = read_string(client);
      values_[key] = read_string(client);
      return true;
    }
    if (uint64_t keys = 0; query == 5 && read(client, &keys, 8) && keys == 1) {
      const char is_missing = values_.contains(read_string(client)) ? 0 : 1;
      return send(client, &is_missing, 1, MSG_NOSIGNAL) == 1;
    }
    if (query != 3) return false;
    const std::string& value = values_.at(read_string(client));
    const uint64_t size = value.size();
    ++gets_;
    return send(client, &size, 8, MSG_NOSIGNAL) == 8 &&
           send(client, value.data(), size, MSG_NOSIGNAL) > 0;
  }

  void run(const std::stop_token& stop) {
    std::deque<std::pair<FileDescriptor, bool>> clients;
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      if (auto client = backend::accept_tcp(listener_))
        clients.emplace_back(std::move(client), false);
      for (auto& [client, is_validated] : clients) {
        pollfd readable{client.get(), POLLIN, 0};
        if (poll(&readable, 1, 0) == 1 && !serve(client.get(), is_validated)) client = {};
      }
    }
  }

  FileDescriptor listener_;
  std::map<std::string, std::string> values_;
  std::atomic<int> gets_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

Environment under_torchrun(int restarts) {
  return {{"TORCHELASTIC_USE_AGENT_STORE", "True"},
          {"TORCHELASTIC_RUN_ID", "run"},
          {"TORCHELASTIC_RESTART_COUNT", std::to_string(restarts)},
          {"TARRY_JOB", ""}};
}

TEST(Torchrun, AfterARestartRanksGetPastTheOldPortInTheStore) {
  Trainees job(2, 2);
  const ReservedPort old_port;
  const MockStore store(job.master(), {{fmt::format("/tarry/run-{}", job.master().port),
                                        fmt::format("127.0.0.1 {}", old_port.number())}});
  job.start(1, 1, under_torchrun(0));  // Its node restarted it for the other's failure.
  job.release();
  const Clock::time_point deadline = Clock::now() + std::chrono::minutes(1);
  while (store.gets() == 0 && Clock::now() < deadline) usleep(1000);
  job.start(0, 1, under_torchrun(1));
  job.release();
  job.expect_success();
}

TEST(Torchrun, AStoreThatIsNotThereIsAnError) {
  Trainees job(2, 2);
  job.start(1, 1, under_torchrun(0));
  job.release();
  EXPECT_THAT(job[1].output(), HasSubstr("torchrun's store at " + to_string(job.master())));
}

class RealTorchrun : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_installed("torchrun")) GTEST_SKIP() << "torchrun is not on the PATH";
  }

  Program& start(const Command& options, const Command& program = {TRAINEE_PROGRAM}) {
    const Environment environment{{"TARRY_HOST", std::to_string(nodes_.size())},
                                  {"TARRY_TIMEOUT", "60"}};
    return nodes_.emplace_back(torchrun_ + options + program, environment);
  }

  void expect_four_ranks_trained() {
    for (Program& node : nodes_) EXPECT_EQ(node.status(), 0) << node.output();
    const std::string output = nodes_[0].output() + nodes_[1].output();
    for (int rank = 0; rank < 4; ++rank) EXPECT_THAT(output, HasSubstr(is_training(rank, 4)));
  }

  Command c10d() const {
    return {"--nnodes=2", "--rdzv-backend=c10d", "--rdzv-id=run", "--local-addr=127.0.0.1",
            "--rdzv-endpoint=127.0.0.1:" + port_};
  }

  // torchrun listens on a wildcard, which a port that stayed reserved would get in the way of.
  const std::string port_ = std::to_string(ReservedPort().number());
  const Command torchrun_{"torchrun", "--no-python", "--nproc-per-node=2"};
  std::deque<Program> nodes_;
};

TEST_F(RealTorchrun, OneNode) { expect_trained(start({"--master-port=" + port_}), 0, 2, 2); }

TEST_F(RealTorchrun, TwoStaticNodes) {
  for (const char* node : {"--node-rank=0", "--node-rank=1"}) {
    start({"--nnodes=2", node, "--master-addr=127.0.0.1", "--master-port=" + port_});
  }
  expect_four_ranks_trained();
}

TEST_F(RealTorchrun, TwoNodesOfAC10dRendezvous) {
  for (int node = 0; node < 2; ++node) start(c10d());
  expect_four_ranks_trained();
}

TEST_F(RealTorchrun, TwoProgramsInARowShareTheStore) {
  for (int node = 0; node < 2; ++node)
    start(c10d(), {"sh", "-c", R"("$0" && "$0")", TRAINEE_PROGRAM});
  expect_four_ranks_trained();
}

}  // namespace
}  // namespace tarry::test
