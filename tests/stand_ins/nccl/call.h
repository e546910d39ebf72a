// One collective, send or receive: the memory that it touches and how it gets done.
#pragma once

#include <nccl.h>

#include <string>
#include <vector>

#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in::nccl {

enum class Kind { kAllReduce, kBroadcast, kReduce, kAllGather, kReduceScatter, kSend, kRecv };

// What the ranks of a collective must agree on.
struct Signature {
  Kind kind;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t op = ncclSum;
  int root = 0;  // For a send or a receive, the peer.

  bool operator==(const Signature&) const = default;
  bool is_collective() const { return kind != Kind::kSend && kind != Kind::kRecv; }
  bool reduces() const;
  size_t bytes() const;
  const char* function() const;
  std::string text() const;
};

struct Call {
  Signature signature;
  const void* input;
  void* output;
  ncclComm_t comm;
  cudaStream_t stream;
  bool stalls = false;
  // Its place among the communicator's collectives, or its sends to or receives from one peer.
  int64_t sequence = 0;
  bool posted = false;
  bool done = false;

  // In a documented in-place form, the shared bytes come once.
  std::vector<Access> accesses() const;
  // Does what can be done without waiting, on the emulator's thread.
  void advance();
};

size_t size_of(ncclDataType_t type);

// Combines `signature.count` elements from each rank, in rank order, with NCCL's arithmetic.
void reduce(const Signature& signature, const std::vector<std::string>& inputs, void* output);

}  // namespace tarry::stand_in::nccl
