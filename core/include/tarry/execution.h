// When recorded work runs, and what the compiler made of it. No program needs these calls to be
// correct, unless it blocks outside Tarry on a peer's progress: then it must flush() first.
//
//   loss.backward();
//   tarry::synchronize();
//   std::printf("%ld launches\n", tarry::stats().launches);
#pragma once

#include <cstdint>

namespace tarry {

// Submits all that this thread has recorded. Blocks only while two plans are outstanding.
void flush();

// Flushes, and waits for all submitted work. Throws a run-time error that no read has reported.
void synchronize();

// Totals for this process. Launches, waits, rounds and bytes are counted as plans run, so call
// synchronize() first for exact figures.
struct Stats {
  int64_t ops = 0;  // Nodes recorded.
  int64_t flushes = 0;
  int64_t plans_compiled = 0;
  int64_t kernels = 0;
  int64_t collectives = 0;  // As recorded. A batch of sends and receives is one.
  int64_t launches = 0;     // Calls to a communicator, after bucketing.
  int64_t waits = 0;        // Wait nodes left in the plans that ran.
  int64_t rounds = 0;       // Agreement rounds.
  int64_t host_blocks = 0;  // Calls that wait for submitted work, whether or not it had finished.
  int64_t peak_bytes = 0;   // The most memory that tensors and plans have held at once.
  int64_t early_launches = 0;  // Those launches that started out of turn, during a backward pass.
  // The payload of launches, to and from other ranks, as if each piece went straight to those that
  // need it. An all_reduce counts as a reduce_scatter and an all_gather.
  int64_t bytes_sent = 0;
  int64_t bytes_received = 0;
};

// Neither flushes nor blocks.
Stats stats();

}  // namespace tarry
