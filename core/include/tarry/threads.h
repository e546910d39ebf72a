// How many threads a CPU kernel uses, and a loop over as many.
//
//   tarry::set_num_threads(1);
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace tarry {

// A limit for the whole process, from the next kernel on. It cannot add to the threads that
// TARRY_THREADS provides, or its default.
void set_num_threads(int count);
int get_num_threads();

// Kernels run one at a time, so this only changes what get_num_interop_threads() returns.
void set_num_interop_threads(int count);
int get_num_interop_threads();

// Calls body(first, last) on ranges that cover [begin, end), of at least `grain_size` where there
// are several, and throws the first exception that a call threw. While one loop runs, any other
// stays on its caller's thread.
void parallel_for(int64_t begin, int64_t end, int64_t grain_size,
                  const std::function<void(int64_t, int64_t)>& body);
// Inside a body, a number below get_num_threads() that no other running call of it has.
int get_thread_num();

// Folds the results of body(first, last, identity) with `combine`. The ranges depend only on the
// grain size, and are folded in order, so the result does not depend on the number of threads.
template <typename T, typename Body, typename Combine>
T parallel_reduce(int64_t begin, int64_t end, int64_t grain_size, T identity, const Body& body,
                  const Combine& combine) {
  if (begin >= end) return identity;
  constexpr int64_t kMostRanges = 256;
  const int64_t length = std::max(grain_size, (end - begin - 1) / kMostRanges + 1);
  std::vector<std::optional<T>> parts(static_cast<size_t>((end - begin - 1) / length + 1));
  parallel_for(0, static_cast<int64_t>(parts.size()), 1, [&](int64_t first, int64_t last) {
    for (int64_t part = first; part < last; ++part) {
      const int64_t start = begin + part * length;
      parts[static_cast<size_t>(part)] =
          body(start, start + std::min(length, end - start), identity);
    }
  });
  for (const std::optional<T>& part : parts) identity = combine(identity, *part);
  return identity;
}

}  // namespace tarry
