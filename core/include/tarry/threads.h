// How many threads a CPU kernel uses.
//
//   tarry::set_num_threads(1);
#pragma once

namespace tarry {

// A limit for the whole process, from the next kernel on. It cannot add to the threads that
// TARRY_THREADS, or else the number of usable cores, provides.
void set_num_threads(int count);
int get_num_threads();

// Kernels run one at a time, so this only changes what get_num_interop_threads() returns.
void set_num_interop_threads(int count);
int get_num_interop_threads();

}  // namespace tarry
