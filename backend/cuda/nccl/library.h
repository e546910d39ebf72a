// This process's use of NCCL: its communicators, the waits on them, and their end.
//
// NCCL has no timeouts, and promises that an abort is safe only on a non-blocking communicator
// while no other thread is inside it. So every communicator is non-blocking, every call takes one
// lock, and every wait is a loop that polls.
#pragma once

#include <nccl.h>

#include <functional>

#include <tarry/array_ref.h>

#include "backend/cuda/context.h"

namespace tarry::backend::cuda {

// Throws unless the call succeeded or is under way.
void check(ncclResult_t status, std::string_view call);

// Any thread may call it, though only one may connect and issue. After abort(), its calls throw.
class Nccl {
 public:
  // Called between polls, with the time waited so far. It ends the wait by throwing.
  using Patience = std::function<void(std::chrono::nanoseconds)>;

  // This rank's place in a communicator to be.
  struct Seat {
    ncclUniqueId id;
    int size;
    int rank;
  };

  // `started` is called whenever NCCL may have registered exit handlers.
  Nccl(Context& context, std::function<void()> started);

  Context& context() const { return context_; }

  ncclUniqueId new_id();
  // Makes the communicators together, so their order does not matter. Waits for the other members.
  std::vector<ncclComm_t> connect(const std::vector<Seat>& seats, const Patience& patience);
  // Makes `calls` as one group, and returns once they have taken effect: work is then on its
  // stream.
  void issue(ArrayRef<ncclComm_t> communicators, const std::function<void()>& calls,
             const Patience& patience);
  // Returns once the stream has reached `end`, and all is well.
  void await(ArrayRef<ncclComm_t> communicators, const Marker& end, const Patience& patience);

  // Ends all communicators and their work at once. If that hangs, it fails the device instead.
  void abort();
  // Ends them in good order, together with the other members. No work may be outstanding.
  void shut_down();

 private:
  std::unique_lock<std::mutex> enter();
  bool are_ready(ArrayRef<ncclComm_t> communicators);

  Context& context_;
  const std::function<void()> started_;
  std::mutex mutex_;
  std::vector<ncclComm_t> communicators_;
  bool has_ended_ = false;
  std::once_flag aborted_;
};

}  // namespace tarry::backend::cuda
