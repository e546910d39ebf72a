// How many threads a CPU kernel uses, and a loop over as many.
//
//   tarry::set_num_threads(1);
#pragma once

#include <cstdint>
#include <functional>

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

}  // namespace tarry
