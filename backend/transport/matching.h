// Compares the parts of a call that differ by rank, before any payload moves. A mismatch is an
// error that shows both ranks' calls.
#pragma once

#include "backend/communicator.h"
#include "backend/transport/roster.h"

namespace tarry::backend {

inline constexpr size_t kMaxTransferDims = 64;

// The type of a transfer, in a fixed number of bytes.
struct TypeRecord {
  static TypeRecord of(const ir::Type& type);

  int64_t dtype;
  int64_t dims;
  int64_t shape[kMaxTransferDims];
};

void match_types(const Roster& roster, int from, const TypeRecord& sent, int to,
                 const TypeRecord& expected);

// Writes the counts of an all_to_all: twice as many numbers as there are members.
void write_counts(const CollectiveCall& call, int64_t* counts);
// Checks every pair, so that all members report the same mismatch. Gives the largest count.
int64_t match_counts(const Roster& roster, const std::function<const int64_t*(int)>& counts_of);

}  // namespace tarry::backend
