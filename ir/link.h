// The cost model of a transport.
#pragma once

#include <cstdint>

namespace tarry::ir {

// A launch of b bytes takes latency + b / bandwidth.
struct Link {
  double latency_seconds = 25e-6;
  double bytes_per_second = 5e9;

  // The size at which latency is a tenth of a launch. A larger bucket would gain little, and would
  // start later.
  int64_t bucket_bytes() const {
    return static_cast<int64_t>(9 * latency_seconds * bytes_per_second);
  }
};

}  // namespace tarry::ir
