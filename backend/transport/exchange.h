// Keeps all the sends and receives of one call moving together, whatever carries each.
#pragma once

#include <memory>

#include "backend/communicator.h"
#include "backend/transport/roster.h"

namespace tarry::backend {

// Carries transfers in one direction between this member and one other, one after another.
class Flow {
 public:
  enum class Progress : uint8_t { kNone, kSome, kFinished };

  virtual ~Flow() = default;

  // Does what can be done without waiting. It is given the same transfer until that has finished.
  virtual Progress advance(const Transfer& transfer) = 0;
};

using OpenFlow = std::function<std::unique_ptr<Flow>(bool is_send, int peer)>;

// Returns when every receive is complete, and every send has met its receive and left its buffer.
// `bell` must ring whenever a flow can advance.
void run_exchange(const Roster& roster, Doorbell& bell, const std::vector<Transfer>& transfers,
                  const OpenFlow& open_flow);

}  // namespace tarry::backend
