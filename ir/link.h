// The cost model of a transport.
#pragma once

#include <cstdint>

namespace tarry::ir {

struct Link {
  double latency_seconds = 25e-6;
  double bytes_per_second = 5e9;

  // For a launch that sends `bytes` each way, in `hops` messages of which each waits for the last.
  double seconds(double bytes, int hops) const {
    return hops * latency_seconds + bytes / bytes_per_second;
  }

  // The size at which latency is a tenth of one hop. A larger bucket would gain little, and would
  // start later.
  int64_t bucket_bytes() const {
    return static_cast<int64_t>(9 * latency_seconds * bytes_per_second);
  }
};

}  // namespace tarry::ir
