// Collectives on host memory, as blocking calls.
#pragma once

#include "backend/communicator.h"
#include "backend/transport/noticeboard.h"

namespace tarry::backend {

class Transport {
 public:
  virtual ~Transport() = default;

  // Returns when this rank's buffers are finished with. One exchange and one other collective may
  // run at once, on two threads.
  //
  // Throws only when it cannot go on: on a mismatch, or while waiting for a peer if the job has
  // failed, the peer has left, or the timeout has passed. After that, every call throws.
  virtual void run(const CollectiveCall& call) = 0;

  // Null unless all members share memory.
  virtual Noticeboard* noticeboard() { return nullptr; }
};

}  // namespace tarry::backend
