// The process's one runtime, its devices, its threads' tapes, and its connection to the job.
#pragma once

#include <list>

#include <tarry/device.h>
#include <tarry/execution.h>

#include "backend/gpu.h"
#include "backend/transport/job.h"
#include "backend/user_op.h"
#include "core/record/capture.h"
#include "core/record/handover.h"
#include "core/record/itinerary.h"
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

  Lock lock() {
    if (is_forked_) refuse_child();
    if (backend::UserOp::is_running()) throw Error("tensors cannot be used inside a kernel");
    return Lock(mutex_);
  }
  const backend::Settings& settings() const { return settings_; }
  backend::Runtime& runtime() { return runtime_; }
  Itinerary& itinerary() { return *itinerary_; }
  Handover& handover() { return handover_; }

  // The GPU must have been opened for these.
  backend::Lane& lane(DeviceType device) { return *lanes_[static_cast<size_t>(device)]; }
  DeviceIndex gpu_index() const { return static_cast<DeviceIndex>(gpu_->index()); }

  // These need the lock.
  Tape& tape(DeviceType device);  // The calling thread's.
  void flush(Tape& tape, std::string_view cause, const Cell* read = nullptr,
             bool will_block = false);
  void flush_own_now(std::string_view cause, bool will_block = false);
  // Slots must reach the submitter in the order of their calls, so only one tape may hold any.
  void flush_collectives_elsewhere(const Tape& tape);
  // Comes before this thread needs a value that is pending on another's tape. It may let go of the
  // lock to wait for that thread's own flush.
  void await_owner(Lock& held, const Cell& cell);
  // Comes before each wait for submitted work.
  void announce_block(std::string_view cause);
  Stats& counted() { return counted_; }
  std::vector<Flushes*>& captures() { return captures_; }

  // These must be called without it.
  // Flushes the calling thread's tapes, once fewer than two plans are outstanding.
  void flush_own(std::string_view cause);
  void synchronize(std::string_view cause = "a wait for all work");
  Stats stats();
  // Meets the other ranks, on the first call only. The calls below need that.
  void join(const backend::Settings& settings);
  backend::Job& job() { return *job_; }
  void add_group(int id, const std::vector<int>& ranks);
  // Fails the job with "rank 1 " and `words`. This rank is not told of it again at exit.
  void give_up(const std::string& words);
  // Has an uncaught exception reported to the peers, and in the dump.
  static void handle_terminate();
  // Binds the process to a GPU on the first call: by default, the one for its local rank. Throws if
  // there is none, naming what is missing, or if `index` is another's.
  void open_gpu(DeviceIndex index = -1);

  // Ends a recording call, and releases the lock: runs the tape if it is full, or in eager mode.
  void finish_recording(const Tape& tape, Lock held);

 private:
  struct TapeOwner;

  Engine();
  [[noreturn]] static void refuse_child();
  ir::CompileOptions compile_options() const;
  void connect_gpu(int group);

  // In exit.cpp.
  void finish_work();
  void leave_job();
  template <typename Step>
  void run_at_exit(int status, Step step);
  [[noreturn]] static void at_terminate();
  static void at_exit(int status, void* engine);
  static void before_cuda_exits(int status, void* engine);
  [[gnu::destructor]] static void at_unload();

  const backend::Settings settings_;
  bool is_forked_ = false;  // A child has none of the threads, and must leave all this alone.
  std::mutex mutex_;
  std::list<Tape> tapes_;
  Stats counted_;  // What the runtime does not count.
  std::vector<Flushes*> captures_;
  Handover handover_;
  std::once_flag joined_;
  std::unique_ptr<backend::Job> job_;
  std::map<int, std::vector<int>> groups_;  // Those that this rank is in, with their ranks.
  std::shared_ptr<backend::Gpu> gpu_;
  backend::Runtime runtime_;
  const std::shared_ptr<Itinerary> itinerary_ = std::make_shared<Itinerary>(runtime_.progress());
  std::array<backend::Lane*, 2> lanes_ = {};  // By DeviceType.
};

}  // namespace tarry::core
