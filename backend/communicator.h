// Moves the payload of collectives within one group.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/device.h"
#include "ir/collective.h"

namespace tarry::backend {

// One tensor, or one flat run of tensors. `count` is the elements of one rank's piece.
//
//   op                             input                output
//   all_reduce, broadcast, reduce  count                the same memory
//   all_gather                     count                size * count
//   reduce_scatter                 size * count         count
//   gather                         count                size * count, on the root only
//   scatter                        size * count, root   count
//   all_to_all                     sum of send_counts   sum of receive_counts (`count` is unused)
struct Segment {
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  int64_t count = 0;
};

// One send or receive of an exchange. Those between two ranks match in order, by direction.
struct Transfer {
  bool is_send = false;
  int peer = 0;
  std::byte* data = nullptr;
  ir::Type type;
};

// One launch. Ranks are numbered within the group. The members have agreed on all of it beforehand,
// except for the counts of an all_to_all and the types of transfers: those differ by rank, so the
// communicator compares them, and fails on both sides before that payload moves.
struct CollectiveCall {
  const ir::OpDef* op = nullptr;
  ScalarType dtype = kUInt8;
  ir::Reduction reduction = ir::Reduction::kNone;
  int root = -1;
  std::vector<Segment> segments = {};  // Several only for all_gather and reduce_scatter.
  std::vector<int64_t> send_counts = {};
  std::vector<int64_t> receive_counts = {};
  std::vector<Transfer> transfers = {};  // They all make progress together.
};

class Communicator {
 public:
  // Both run in stream order on a host thread, and must not throw.
  struct Callbacks {
    // Asked once the input is ready. An error is passed to `done`, and no member that needs this
    // one's input succeeds.
    std::function<std::optional<std::string>()> veto;
    std::function<void(std::optional<std::string> error)> done;
  };

  virtual ~Communicator() = default;

  // Queues the call on `stream`, and does not throw. It may wait for peers to reach the same call,
  // but never for the stream. A group's exchanges share one stream and its other collectives
  // another, but for one that comes on the caller's stream while those are idle.
  virtual void launch(Stream& stream, CollectiveCall call, Callbacks callbacks) = 0;
};

}  // namespace tarry::backend
