// What the tests of the transport share.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>

#include <tarry/error.h>

#include "backend/transport/job.h"
#include "ir/ops/ops.h"
#include "tests/support/ranks.h"

namespace tarry::backend {

// How a job's payloads travel.
enum class Shape : uint8_t { kSharedMemory, kGloo, kMixed };

inline std::ostream& operator<<(std::ostream& stream, Shape shape) {
  constexpr const char* kNames[] = {"SharedMemory", "Gloo", "Mixed"};
  return stream << kNames[static_cast<int>(shape)];
}

// Mixed hosts are uneven and interleaved.
inline test::JobOptions job_of(Shape shape, int ranks) {
  test::JobOptions options{.ranks = ranks};
  if (shape == Shape::kGloo) options.environment["TARRY_TRANSPORT"] = "gloo";
  if (shape == Shape::kMixed) {
    options.host_of_rank = {0, 1, 0, 2, 1, 0, 2, 3};
    options.host_of_rank.resize(ranks);
  }
  return options;
}

// Declares a suite whose tests run once in each shape.
#define SHAPES_SUITE(suite)                                                                    \
  using suite = testing::TestWithParam<Shape>; /* NOLINT(bugprone-macro-parentheses) */        \
  INSTANTIATE_TEST_SUITE_P(Over, suite,                                                        \
                           testing::Values(Shape::kSharedMemory, Shape::kGloo, Shape::kMixed), \
                           testing::PrintToStringParamName())

// As RANKS_TEST, in such a suite.
#define SHAPES_TEST(suite, name, count)                                                \
  void suite##_##name##_on_each_rank();                                                \
  TEST_P(suite, name) {                                                                \
    test::expect_ranks_pass(job_of(GetParam(), count), suite##_##name##_on_each_rank); \
  }                                                                                    \
  void suite##_##name##_on_each_rank()

// This rank's place in the job that the test launched.
struct World {
  World() {
    std::vector<int> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    transport = job->connect(0, ranks);
  }

  void barrier() const { transport->run({.op = &ir::ops::barrier}); }

  std::unique_ptr<Job> job = join_job(Settings::from_environment());
  ControlPlane& control = job->control();
  int rank = control.rank();
  int size = control.size();
  std::unique_ptr<Transport> transport;
};

// A barrier outside the job. Tarry's own would not do before a fault: a rank that came out of it
// first could fail the job while another was still inside.
inline void await_all(const std::string& milestone) {
  test::send_signal(std::to_string(test::rank()) + " " + milestone);
  for (int rank = 0; rank < test::world_size(); ++rank) {
    test::await_signal(std::to_string(rank) + " " + milestone);
  }
}

// All ranks are up before any joins, since a busy machine may be slow to start one.
inline std::unique_ptr<Job> join_with_short_timeout_on(const std::set<int>& ranks) {
  Settings settings = Settings::from_environment();
  if (ranks.contains(settings.rank)) settings.timeout = std::chrono::seconds(2);
  await_all("is up");
  return join_job(settings);
}

template <typename T>
std::byte* address(std::vector<T>& values) {
  return reinterpret_cast<std::byte*>(values.data());
}

inline CollectiveCall sum_of(std::vector<float>& values) {
  return {.op = &ir::ops::all_reduce,
          .dtype = kFloat32,
          .reduction = ir::Reduction::kSum,
          .segments = {{address(values), address(values), std::ssize(values)}}};
}

// Gives the number after a label such as "Threads:".
inline int64_t process_status(const std::string& label) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != label) {
  }
  int64_t value = -1;
  status >> value;
  return value;
}

// The descriptors of this process whose targets start with `kind`, such as "socket:".
inline std::vector<int> open_files(std::string_view kind) {
  std::vector<int> files;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (std::filesystem::read_symlink(entry, ignored).string().starts_with(kind)) {
      files.push_back(std::stoi(entry.path().filename()));
    }
  }
  return files;
}

inline std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace tarry::backend
