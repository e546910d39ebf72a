// A job of programs/trainee.cpp, whose ranks a test starts one by one.
#pragma once

#include <gmock/gmock.h>

#include <map>

#include "tests/hosts/program.h"
#include "tests/support/ports.h"

namespace tarry::test {

inline constexpr int64_t kForEver = 1'000'000'000;

// What a trainee prints once a collective has worked.
std::string is_training(int rank, int ranks);

// Its hosts are pretended, and talk over loopback.
class Trainees {
 public:
  Trainees(int ranks, int hosts, int timeout_seconds = 60);
  // Expects that nothing is left of the job: no process, shared-memory file or socket.
  ~Trainees();

  Environment environment_of(int rank) const;
  // The rank stops short of joining the job until release().
  Program& start(int rank, int64_t steps, const Environment& changes = {});
  void start_all(int64_t steps);
  // Lets all ranks that are waiting go at once.
  void release();
  void await_training();
  void expect_success();

  // Runs `tarry launch` for one host's ranks.
  Program& launch(int host, int64_t steps);

  Program& operator[](int rank) { return programs_.at(rank); }
  int ranks() const { return ranks_; }
  const std::string& name() const { return name_; }
  backend::Endpoint master() const { return {"127.0.0.1", port_.number()}; }

 private:
  int ranks_;
  int hosts_;
  int timeout_seconds_;
  ReservedPort port_;
  std::string name_;
  std::map<int, Program> programs_;  // By rank, or by host for launchers.
  std::vector<int> waiting_;
};

// For tests that run on one host and on two.
using OnHosts = testing::TestWithParam<int>;
#define INSTANTIATE_ON_HOSTS(suite) \
  INSTANTIATE_TEST_SUITE_P(Hosts, suite, testing::Values(1, 2), testing::PrintToStringParamName())

}  // namespace tarry::test
