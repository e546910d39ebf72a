// What an in-place collective returns. Dropping it is safe: the collective still runs, and any use
// of its tensors sees the result.
//
//   dist::Work work = dist::all_reduce_(gradient);
//   work.wait();
#pragma once

#include <chrono>
#include <memory>

namespace tarry::core {
struct WorkImpl;
}

namespace tarry::distributed {

class Work {
 public:
  explicit Work(std::shared_ptr<core::WorkImpl> impl) : impl_(std::move(impl)) {}

  // Only orders, as on NCCL: it neither flushes nor blocks, except for a barrier and for a receive
  // into memory whose address the user holds. It ends the batch of an isend or irecv.
  bool wait() const;
  // Flushes and blocks. Throws if the collective fails, or does not finish in time. As in c10d, a
  // timeout of zero is the same as none.
  bool wait(std::chrono::milliseconds timeout) const;
  void synchronize() const;
  // Flushes, but does not block.
  bool isCompleted() const;

 private:
  std::shared_ptr<core::WorkImpl> impl_;
};

}  // namespace tarry::distributed
