// This process's use of NCCL: its communicators, the waits on them, and their end.
//
// NCCL has no timeouts, and promises that an abort is safe only on a non-blocking communicator
// while no other thread is inside it. So every communicator is non-blocking, every call takes one
// lock, and every wait is a loop that polls.
#pragma once

#include <nccl.h>

#include <functional>

#include "backend/cuda/context.h"

namespace tarry::backend::cuda {

// Throws unless the call succeeded or is under way.
void check(ncclResult_t status, std::string_view call);

// Any thread may call it, though only one may begin anything. After abort(), its calls throw.
class Nccl {
 public:
  // Called between polls, with the time waited so far. It ends the wait by throwing.
  using Patience = std::function<void(std::chrono::nanoseconds)>;

  // `started` is called whenever NCCL may have registered exit handlers.
  Nccl(Context& context, std::function<void()> started);

  Context& context() const { return context_; }

  ncclUniqueId new_id();
  // These two return at once. They have taken effect when the communicator is ready: it is then
  // connected, or the work of `calls`, which make one group, is on its stream.
  ncclComm_t begin_connecting(const ncclUniqueId& id, int size, int rank);
  void begin(const std::function<void()>& calls);

  // These throw if the communicator has an error.
  bool is_ready(ncclComm_t communicator);
  void settle(ncclComm_t communicator, const Patience& patience);
  // Returns once the stream has reached `end`.
  void await(ncclComm_t communicator, const Marker& end, const Patience& patience);

  // Ends all communicators and their work at once. If that hangs, it fails the device instead.
  void abort();
  // Ends them in good order, together with the other members. No work may be outstanding.
  void shut_down();

 private:
  std::unique_lock<std::mutex> enter();

  Context& context_;
  const std::function<void()> started_;
  std::mutex mutex_;
  std::vector<ncclComm_t> communicators_;
  std::vector<ncclComm_t> connecting_;
  bool has_ended_ = false;
  std::once_flag aborted_;
};

}  // namespace tarry::backend::cuda
