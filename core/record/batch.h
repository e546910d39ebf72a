// Sends and receives that have been issued but not yet waited on.
//
// They must progress together: in a ring every rank sends before it receives, and a send finishes
// only once it is received. So they stay off the tape, where a flush could take half of them, until
// the batch closes and becomes one `exchange` node. It closes at a wait on one of them, at a use of
// elements being received, at any other collective, and at flush().
//
// A batch is "held" while somebody has a handle with which to wait on it. One that is not held must
// not keep a peer waiting, so it also closes at a read, and when it grows large.
#pragma once

#include "core/record/collective.h"

namespace tarry::core {

struct Batch;

// These return a handle to the open batch. `peer` is a rank within the group.
std::shared_ptr<Batch> add_send(int group, int size, const Array& source, int peer);
std::shared_ptr<Batch> add_receive(int group, int size, const Array& target, int peer);

// Closes the open batch, whichever thread opened it.
void close_batch();
// These leave another thread's batch alone, so that a data loader cannot cut one in two.
void close_own_batch();
// Returns whether it closed one.
bool close_own_batch_unless_held();

// Closes the batch if it is open. Throws if it could not be recorded.
Ticket& ticket_of(Batch& batch);
// Blocks until what the batch receives into the user's own memory is there.
void deliver(const Batch& batch);

void record_receives_into(const Array& array);

}  // namespace tarry::core
