// Sends and receives that have been issued but not yet waited on.
//
// They must progress together: in a ring every rank sends before it receives, and a send finishes
// only once it is received. So they stay off the tape, where a read or a full tape could flush half
// of them, until the batch closes and becomes one `exchange` node. It closes at a wait on one of
// them, at the next use of a tensor being received, at any other collective, and at flush().
#pragma once

#include "core/record/call.h"
#include "core/record/collective.h"

namespace tarry::core {

struct Batch {
  struct Transfer {
    Array array;
    int peer = 0;
  };

  int group = 0;
  int size = 1;
  Call call = {};  // The first one's.
  std::vector<Transfer> sends = {};
  std::vector<Transfer> receives = {};
  std::shared_ptr<Ticket> ticket = nullptr;  // Set when it closes, unless that fails.
};

// These return the open batch. `peer` is a rank within the group.
std::shared_ptr<Batch> add_send(int group, int size, const Array& source, int peer);
std::shared_ptr<Batch> add_receive(int group, int size, const Array& target, int peer);

// Does nothing if none is open.
void close_batch();
// Closes the batch if it is still open. Throws if it could not be recorded.
Ticket& ticket_of(Batch& batch);

}  // namespace tarry::core
