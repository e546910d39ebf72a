// Shorthand for tests that use the public API.
#pragma once

#include <gmock/gmock.h>
#include <tarry/tarry.h>

#include "tests/support/ranks.h"

namespace dist = tarry::distributed;

namespace tarry {
using dist::ReduceOp;
using Values = std::vector<double>;

inline Values values(const Tensor& tensor) { return tensor.to_vector<double>(); }

inline Tensor of(const Values& list) { return tensor(list, kFloat32); }

// Joins the job, and gives this process's rank.
inline int join() { return dist::init_process_group().rank(); }

// What has been added to the totals since this was made.
class Since {
 public:
  Since() { start_ = settled_stats(); }

  int64_t operator()(int64_t Stats::*counter) const {
    return settled_stats().*counter - start_.*counter;
  }

 private:
  static Stats settled_stats() {
    synchronize();
    return stats();
  }

  Stats start_;
};

inline auto throws(const std::string& message) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(message));
}

}  // namespace tarry
