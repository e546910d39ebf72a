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
  // A thread's offer to run its next plan itself, collective and all, made before it flushes and
  // waits. For a small collective, waking three other threads would be most of the time.
  class Help {
   public:
    explicit Help(Submitter& submitter);
    // Leaves the plan to the submitter's thread, if it has not been run.
    ~Help();
    Help(const Help&) = delete;
    Help& operator=(const Help&) = delete;

    // It may wait for peers, so the caller must hold no lock.
    void run() const;

   private:
    Submitter& submitter_;
  };

  explicit Submitter(WalkContext context) : context_(context) {}
  ~Submitter();

  // One thread at a time. `will_block` says that the caller is about to wait for the result.
  void submit(Submission submission, bool will_block);

 private:
  bool can_walk_here(const Submission& submission, bool will_block) const;
  Stream& stream_for(const Submission& submission, bool will_block) const;
  bool is_for_helper(const Submission& submission) const;
  // These need the lock.
  void wake_thread();
  void walk_front(std::unique_lock<std::mutex>& lock, Stream& stream) noexcept;

  void serve();

  const WalkContext context_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Submission> queue_;  // The front stays until its walk is over.
  bool is_walking_ = false;
  std::thread::id helper_;    // The thread with the latest offer to help.
  std::thread::id kept_for_;  // The one for which the front has been left, if it has.
  bool stopping_ = false;
  std::thread thread_;  // Started by the first plan that needs it.
};

}  // namespace tarry::backend
