// Walks plans one at a time, in the order of their flushes. It has a thread of its own, so that a
// flush does not wait for the peers' side of a round. All lanes share it, which keeps collectives
// in one order whatever their devices.
#pragma once

#include <deque>
#include <thread>

#include "backend/runtime/walk.h"

namespace tarry::backend {

class Submitter {
 public:
  explicit Submitter(WalkContext context) : context_(context) {}
  ~Submitter();

  // One thread at a time. `will_block` says that the caller is about to wait for the result.
  void submit(Submission submission, bool will_block);

 private:
  bool can_walk_here(const Submission& submission, bool will_block) const;
  Stream& stream_for(const Submission& submission, bool will_block) const;
  void serve();

  const WalkContext context_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Submission> queue_;  // The front stays until its walk is over.
  bool stopping_ = false;
  std::thread thread_;  // Started by the first plan that needs it.
};

}  // namespace tarry::backend
