// The process's one runtime, its threads' tapes, and its connection to the job.
#pragma once

#include <list>

#include <tarry/execution.h>

#include "backend/settings.h"
#include "backend/transport/job.h"
#include "core/record/tape.h"

namespace tarry::core {

// Made on first use and never destroyed, since static Tensors may outlive any destructor. An exit
// handler finishes its work instead.
class Engine {
 public:
  // Guards the tapes, the cells and what storages hold. A flush compiles under it, and may run a
  // small plan, but nothing waits for a stream or a peer.
  using Lock = std::unique_lock<std::mutex>;

  static Engine& get();

  Lock lock() { return Lock(mutex_); }
  const backend::Settings& settings() const { return settings_; }
  backend::Runtime& runtime() { return runtime_; }

  // These need the lock.
  Tape& tape();  // The calling thread's.
  void flush(Tape& tape, std::string_view cause, const Cell* read = nullptr,
             bool will_block = false);
  // Slots must reach the submitter in the order of their calls.
  void flush_collectives_of_other_threads();
  Stats& counted() { return counted_; }

  // These must be called without it.
  // Flushes the calling thread's tape, once fewer than two plans are outstanding.
  void flush_own(std::string_view cause);
  void synchronize();
  Stats stats();
  // Meets the other ranks on the first call.
  backend::Job& job();
  void add_group(int id, const std::vector<int>& ranks);

  // Ends a recording call, and releases the lock: runs the tape if it is full, or in eager mode.
  void finish_recording(Lock lock);

 private:
  struct TapeOwner;

  Engine();
  void finish_work();
  static void at_exit(int status, void* engine);
  [[gnu::destructor]] static void at_unload();

  const backend::Settings settings_;
  const int process_;  // A forked child has none of the threads, and must leave all this alone.
  std::mutex mutex_;
  std::list<Tape> tapes_;
  Stats counted_;  // What the runtime does not count.
  std::once_flag joined_;
  std::unique_ptr<backend::Job> job_;
  backend::Runtime runtime_;
};

}  // namespace tarry::core
