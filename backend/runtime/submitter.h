// Walks plans one at a time, in the order of their flushes. It has a thread of its own, so that a
// flush does not wait for the peers' side of a round.
#pragma once

#include <deque>
#include <thread>

#include "backend/runtime/walk.h"

namespace tarry::backend {

class Submitter {
 public:
  Submitter(Device& device, WalkContext context);
  ~Submitter();

  // One thread at a time. `will_block` says that the caller is about to wait for the result.
  void submit(Submission submission, bool will_block);

 private:
  void serve();

  const WalkContext context_;
  Stream* const caller_stream_;
  const std::unique_ptr<Stream> compute_;
  uint64_t walks_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Submission> queue_;  // The front stays until its walk is over.
  bool stopping_ = false;
  std::thread thread_;  // Started by the first plan that has a collective.
};

}  // namespace tarry::backend
