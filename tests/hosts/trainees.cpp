#include "tests/hosts/trainees.h"

#include <csignal>
#include <filesystem>
#include <fstream>

namespace tarry::test {

std::string is_training(int rank, int ranks) {
  return fmt::format("training as rank {} of {}, which sum to {}\n", rank, ranks,
                     ranks * (ranks - 1) / 2);
}

Trainees::Trainees(int ranks, int hosts, int timeout_seconds)
    : ranks_(ranks),
      hosts_(hosts),
      timeout_seconds_(timeout_seconds),
      name_(fmt::format("trainees-{}-{}", getpid(), port_.number())) {}

Trainees::~Trainees() {
  const std::string mark = "TARRY_TEST_JOB=" + name_;
  EXPECT_THAT(processes_with(mark), testing::IsEmpty());
  programs_.clear();
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm", no_folder)) {
    EXPECT_THAT(entry.path().string(), testing::Not(testing::ContainsRegex("tarry|gloo|trainee")));
  }
  std::ifstream sockets("/proc/net/unix");
  for (std::string line; std::getline(sockets, line);) {
    EXPECT_THAT(line, testing::Not(testing::HasSubstr(name_)));
  }
}

Environment Trainees::environment_of(int rank) const {
  const int per_host = ranks_ / hosts_;
  return {{"TARRY_TEST_JOB", name_},
          {"TARRY_JOB", name_},
          {"TARRY_HOST", std::to_string(rank / per_host)},
          {"TARRY_INTERFACE", "lo"},
          {"TARRY_THREADS", "1"},
          {"TARRY_TIMEOUT", std::to_string(timeout_seconds_)},
          {"RANK", std::to_string(rank)},
          {"WORLD_SIZE", std::to_string(ranks_)},
          {"LOCAL_WORLD_SIZE", std::to_string(per_host)},
          {"MASTER_ADDR", master().address},
          {"MASTER_PORT", std::to_string(master().port)}};
}

Program& Trainees::start(int rank, int64_t steps, const Environment& changes) {
  waiting_.push_back(rank);
  const Command command{TRAINEE_PROGRAM, std::to_string(steps), "gated"};
  return programs_.try_emplace(rank, command, environment_of(rank) + changes).first->second;
}

void Trainees::start_all(int64_t steps) {
  for (int rank = 0; rank < ranks_; ++rank) start(rank, steps);
}

void Trainees::release() {
  for (const int rank : waiting_) programs_.at(rank).await_output("at the gate");
  for (const int rank : std::exchange(waiting_, {})) programs_.at(rank).signal(SIGUSR1);
}

void Trainees::await_training() {
  for (int rank = 0; rank < ranks_; ++rank) {
    programs_.at(rank).await_output(is_training(rank, ranks_));
  }
}

void Trainees::expect_success() {
  await_training();
  for (auto& [rank, program] : programs_) EXPECT_EQ(program.status(), 0) << program.output();
}

Program& Trainees::launch(int host, int64_t steps) {
  const int per_host = ranks_ / hosts_;
  const Command command{TARRY_PROGRAM,
                        "launch",
                        fmt::format("--nnodes={}", hosts_),
                        fmt::format("--node-rank={}", host),
                        fmt::format("--nproc-per-node={}", per_host),
                        "sh",
                        "-c",
                        R"(echo "rank $RANK is process $$"; exec "$0" "$1")",
                        TRAINEE_PROGRAM,
                        std::to_string(steps)};
  return programs_.try_emplace(host, command, environment_of(host * per_host)).first->second;
}

}  // namespace tarry::test
