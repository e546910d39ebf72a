// Streams, events, and the thread that runs their work: what the CUDA runtime's stand-in needs
// beyond emulator.h. A handle that is not live is a breach everywhere.
#pragma once

#include <string>
#include <vector>

#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/emulator/memory.h"

namespace tarry::stand_in {

cudaStream_t create_stream(bool non_blocking, int priority);
// Its queued work still runs.
void destroy_stream(cudaStream_t stream);

cudaEvent_t create_event();
void destroy_event(cudaEvent_t event);
void record_event(cudaEvent_t event, cudaStream_t stream);
void wait_for_event(cudaStream_t stream, cudaEvent_t event);
// If it has happened, whatever the host enqueues from now on comes after it.
bool query_event(cudaEvent_t event);

// A breach while work that waits for peers is unfinished.
void check_may_wait(const std::string& what);

// Waits for all queued work, puts the host after it, and releases the allocation.
void wait_and_release(const char* function, const Allocation& allocation);

// For the running work: accesses that were not known until it ran.
void add_accesses(const std::vector<Access>& accesses);

// The status given to crash_device, or 0.
int crash_status();

}  // namespace tarry::stand_in
