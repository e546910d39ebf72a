// Keeps other threads from cutting the training thread's step in two.
//
// A thread that needs a value on another's tape flushes that tape. Were a logger to do that to the
// trainer, at whatever point it had got to, each step would compile new plans and split its
// buckets. So it waits for the trainer's own flush instead.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/record/cell.h"

namespace tarry::core {

// All but Busy need the engine's lock.
class Handover {
 public:
  // Marks a wait inside Tarry, after which its thread will get on with the step.
  class Busy {
   public:
    explicit Busy(Handover& handover);
    ~Busy();
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;

   private:
    std::atomic<int>* count_;
  };

  // The trainer is the thread that last began a backward pass.
  void become_trainer();
  void tape_flushed() { flushed_.notify_all(); }

  // Takes a cell on another thread's tape, and may return with it still there: if that thread is
  // not the trainer, or seems itself to be waiting for this one.
  void await_flush(std::unique_lock<std::mutex>& lock, const Cell& cell);

 private:
  std::thread::id trainer_;
  std::atomic<int> busy_trainers_ = 0;
  bool is_worth_waiting_ = true;
  std::condition_variable flushed_;
};

}  // namespace tarry::core
