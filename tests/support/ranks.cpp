#include "tests/support/ranks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <thread>

#include <tarry/cuda.h>

#include "backend/transport/posix.h"
#include "tests/support/ports.h"
#include "tools/launcher/launcher.h"

namespace tarry::test {
namespace {

namespace fs = std::filesystem;

// Set only in a rank. The job's folder holds its signals and the outcomes of the earlier jobs.
constexpr char kFolderVariable[] = "TARRY_TEST_FOLDER";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) fail("ranks", "{} is not set, so this is not a rank of a test", name);
  return value;
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(fs::temp_directory_path() / "tarry-test-XXXXXX") {
    backend::check_call(mkdtemp(path_.data()) == nullptr ? -1 : 0, "ranks", "create a folder");
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  fs::path path() const { return path_; }

 private:
  std::string path_;
};

const testing::TestInfo& current_test() {
  return *testing::UnitTest::GetInstance()->current_test_info();
}

// The jobs that this run of the current test has finished.
std::vector<JobOutcome>& earlier_jobs() {
  static std::vector<JobOutcome> jobs;
  static std::pair<const testing::TestInfo*, testing::TimeInMillis> owner;
  const std::pair run(&current_test(), current_test().result()->start_timestamp());
  if (std::exchange(owner, run) != run) jobs.clear();
  return jobs;
}

fs::path outcome_file(const fs::path& folder, size_t job) {
  return folder / fmt::format("outcome-{}", job);
}

fs::path signal_file(const fs::path& folder, const std::string& name) {
  return folder / ("signal-" + name);
}

// Each rank sends these signals itself, before and after its body.
std::string started(int rank) { return fmt::format("rank {} started", rank); }
std::string finished(int rank) { return fmt::format("rank {} finished", rank); }

void save(const JobOutcome& job, const fs::path& path) {
  std::ofstream file(path);
  file << job.first_failure << std::quoted(job.output);
  for (size_t rank = 0; rank < job.statuses.size(); ++rank) {
    file << job.statuses[rank] << std::quoted(job.outputs[rank]);
  }
}

JobOutcome load(const fs::path& path) {
  std::ifstream file(path);
  JobOutcome job;
  file >> job.first_failure >> std::quoted(job.output);
  for (int status = 0; file >> status;) {
    job.statuses.push_back(status);
    file >> std::quoted(job.outputs.emplace_back());
  }
  return job;
}

bool must_share_a_gpu(int ranks) {
  return on_gpu() && cuda::device_count() < static_cast<size_t>(ranks);
}

// NCCL refuses two ranks on one GPU unless it takes them for two hosts, which then talk through
// sockets. Each rank adds a host id of its own to this.
launcher::Environment environment_for_one_gpu() {
  const char* allowed = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string gpus = allowed != nullptr ? allowed : "0";
  return {{"CUDA_VISIBLE_DEVICES", gpus.substr(0, gpus.find(','))},
          {"NCCL_SOCKET_IFNAME", "lo"},
          {"NCCL_NET", "Socket"},
          {"NCCL_IB_DISABLE", "1"},
          {"NCCL_NET_PLUGIN", "none"},
          {"NCCL_NVLS_ENABLE", "0"},
          {"NCCL_MNNVL_ENABLE", "0"},
          {"NCCL_RAS_ENABLE", "0"},
          {"NCCL_MAX_CTAS", "2"},
          {"NCCL_DEBUG", "INFO"}};
}

[[noreturn]] void be_rank(const std::function<void()>& body) {
  if (must_share_a_gpu(world_size()))
    setenv("NCCL_HOSTID", fmt::format("rank{}", rank()).c_str(), 1);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  send_signal(started(rank()));
  try {
    body();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "uncaught exception: " << error.what();
  }
  send_signal(finished(rank()));
  std::exit(testing::Test::HasFailure() ? 1 : 0);
}

launcher::Options launch_options(const JobOptions& options, const fs::path& folder) {
  const testing::TestInfo& test = current_test();
  launcher::Options launch{
      .ranks = options.ranks,
      .command = {fs::read_symlink("/proc/self/exe"),
                  fmt::format("--gtest_filter={}.{}", test.test_suite_name(), test.name()),
                  "--gtest_also_run_disabled_tests", "--gtest_brief=1", "--gtest_output="},
      .environment = options.environment,
      .capture_stdout = true,
      .grace = options.grace,
      .time_limit = options.time_limit};
  launch.environment.insert({{kFolderVariable, folder},
                             {"TARRY_TIMEOUT", "60"},
                             {"GTEST_TOTAL_SHARDS", "1"},
                             {"GTEST_SHARD_INDEX", "0"}});
  if (must_share_a_gpu(options.ranks)) launch.environment.merge(environment_for_one_gpu());
  return launch;
}

std::vector<int> hosts_of_ranks(const JobOptions& options) {
  if (!options.host_of_rank.empty()) return options.host_of_rank;
  std::vector<int> hosts(options.ranks);
  for (int rank = 0; rank < options.ranks; ++rank)
    hosts[rank] = rank * options.hosts / options.ranks;
  return hosts;
}

void spread_over_hosts(launcher::Options& launch, const std::vector<int>& hosts, int port) {
  launch.environment.insert({{"MASTER_ADDR", "127.0.0.1"},
                             {"MASTER_PORT", std::to_string(port)},
                             {"TARRY_INTERFACE", "lo"}});
  for (const int host : hosts) {
    launch.rank_environments.push_back(
        {{"TARRY_HOST", std::to_string(host)},
         {"LOCAL_WORLD_SIZE", std::to_string(std::ranges::count(hosts, host))}});
  }
}

// A rank's status would not show one if the rank is meant to fail, or is killed. The last of these
// is from libstdc++'s own checks.
bool has_sanitizer_report(const std::string& output) {
  return std::ranges::any_of(
      std::array{"Sanitizer: ", ": runtime error: ", ": Assertion '"},
      [&](const char* mark) { return output.find(mark) != std::string::npos; });
}

JobOutcome launch_job(const JobOptions& options, bool must_pass) {
  const TemporaryFolder folder;
  for (size_t i = 0; i < earlier_jobs().size(); ++i) {
    save(earlier_jobs()[i], outcome_file(folder.path(), i));
  }

  JobOutcome job;
  job.outputs.resize(options.ranks);
  launcher::Options launch = launch_options(options, folder.path());
  std::optional<ReservedPort> port;
  if (options.hosts > 1 || !options.host_of_rank.empty()) {
    spread_over_hosts(launch, hosts_of_ranks(options), port.emplace().number());
  }
  launch.on_line = [&job](int rank, std::string_view line) {
    job.outputs[rank] += fmt::format("{}\n", line);
    job.output += fmt::format("[rank {}] {}\n", rank, line);
  };
  const launcher::Result result = launcher::launch(launch);
  if (result.interrupt != 0) {
    fs::remove_all(folder.path());
    std::_Exit(128 + result.interrupt);
  }
  job.first_failure = result.first_failure.value_or(-1);

  std::string problems = result.ran_out_of_time ? "the job ran out of time\n" : "";
  if (has_sanitizer_report(job.output)) problems += "a sanitizer has found a fault\n";
  for (int rank = 0; rank < options.ranks; ++rank) {
    const launcher::Exit& exit = result.exits[rank];
    job.statuses.push_back(exit.status);
    const std::string milestone = must_pass ? finished(rank) : started(rank);
    if (exit.status == 0 && !fs::exists(signal_file(folder.path(), milestone))) {
      problems += fmt::format("rank {} exited without getting through its body\n", rank);
    } else if (exit.status != 0 && must_pass) {
      problems += fmt::format("rank {} {}\n", rank, launcher::describe(exit));
    }
  }
  if (!problems.empty()) ADD_FAILURE() << problems << job.output;
  return job;
}

JobOutcome run_job(const JobOptions& options, const std::function<void()>& body, bool must_pass) {
  std::vector<JobOutcome>& jobs = earlier_jobs();
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr) return jobs.emplace_back(launch_job(options, must_pass));
  const fs::path recorded = outcome_file(folder, jobs.size());
  if (fs::exists(recorded)) return jobs.emplace_back(load(recorded));
  be_rank(body);
}

}  // namespace

JobOutcome run_ranks(const JobOptions& options, const std::function<void()>& body) {
  return run_job(options, body, /*must_pass=*/false);
}

void expect_ranks_pass(const JobOptions& options, const std::function<void()>& body) {
  run_job(options, body, /*must_pass=*/true);
}

int rank() { return std::stoi(variable("RANK")); }
int world_size() { return std::stoi(variable("WORLD_SIZE")); }

std::string shared_file(const std::string& name) {
  return fs::path(variable(kFolderVariable)) / name;
}

void send_signal(const std::string& name) {
  const std::ofstream file(signal_file(variable(kFolderVariable), name));
  if (!file) fail("ranks", "cannot send the signal \"{}\"", name);
}

bool has_signal(const std::string& name) {
  return fs::exists(signal_file(variable(kFolderVariable), name));
}

void await_signal(const std::string& name) {
  const auto deadline = backend::Clock::now() + std::chrono::minutes(1);
  while (!has_signal(name)) {
    if (backend::Clock::now() > deadline) fail("ranks", "the signal \"{}\" never came", name);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace tarry::test
