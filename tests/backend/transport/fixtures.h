// What the tests of the transport share.
#pragma once

#include <gmock/gmock.h>

#include <numeric>

#include <tarry/error.h>

#include "backend/transport/job.h"
#include "ir/ops/ops.h"
#include "tests/support/ranks.h"

namespace tarry::backend {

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

inline std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace tarry::backend
