// Clocks and medians. The peers' programs include it too, so it uses nothing of Tarry's.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace bench {

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

template <typename Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Over `count` calls, after an untimed tenth as many.
template <typename Work>
double median_seconds(int count, const Work& work) {
  for (int i = 0; i <= count / 10; ++i) work();
  std::vector<double> seconds(count);
  for (double& each : seconds) each = seconds_of(work);
  return median(seconds);
}

}  // namespace bench
