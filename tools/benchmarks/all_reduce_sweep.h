// Times blocking all_reduces of f32 from 4 B to 64 MiB, in the same way for Tarry and its peers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>

#include "tools/benchmarks/timing.h"

namespace bench {

// `prepare(count)` returns a function that sums that many elements in place, and waits for the sum.
// Rank 0 prints one JSON line, of median microseconds by bytes.
template <typename Prepare>
void sweep_all_reduces(int rank, const Prepare& prepare) {
  std::string report;
  for (const int64_t bytes : {4, 4 << 10, 256 << 10, 4 << 20, 64 << 20}) {
    const auto calls = static_cast<int>(std::clamp<int64_t>((256 << 20) / bytes, 11, 1001));
    const double seconds = median_seconds(calls, prepare(bytes / 4));
    report += (report.empty() ? "\"" : ", \"") + std::to_string(bytes) +
              "\": " + std::to_string(1e6 * seconds);
  }
  if (rank == 0) std::printf("{%s}\n", report.c_str());
}

}  // namespace bench
