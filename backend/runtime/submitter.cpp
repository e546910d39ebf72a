#include "backend/runtime/submitter.h"

#include <pthread.h>

#include <algorithm>

namespace tarry::backend {
namespace {

// Below this, waking the compute thread and being woken by it is a noticeable part of the wait.
constexpr int64_t kSmallPlanBytes = int64_t{8} << 20;

// Up to this, kernels take less time than their overlap with a collective would cost.
constexpr int64_t kTinyPlanBytes = int64_t{256} << 10;

}  // namespace

Submitter::Help::Help(Submitter& submitter) : submitter_(submitter) {
  const std::lock_guard lock(submitter_.mutex_);
  submitter_.helper_ = std::this_thread::get_id();
}

Submitter::Help::~Help() {
  const std::lock_guard lock(submitter_.mutex_);
  if (submitter_.helper_ == std::this_thread::get_id()) submitter_.helper_ = {};
  // Or this thread's next offer, made for something else, would run it.
  if (submitter_.kept_for_ == std::this_thread::get_id()) submitter_.kept_for_ = {};
  submitter_.wake_thread();
}

void Submitter::Help::run() const {
  std::unique_lock lock(submitter_.mutex_);
  if (submitter_.kept_for_ != std::this_thread::get_id()) return;
  submitter_.walk_front(lock, *submitter_.queue_.front().lane->device->caller_stream());
  submitter_.wake_thread();
}

Submitter::~Submitter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

// Without a collective a walk needs no other thread. A GPU's gets one all the same, unless the
// caller has nothing better to do, since each of its launches takes microseconds.
bool Submitter::can_walk_here(const Submission& submission, bool will_block) const {
  const auto is_ahead = [&](const Submission& each) { return each.lane == submission.lane; };
  return submission.run->executable().plan.slots.slots.empty() &&
         (will_block || submission.lane->device->caller_stream() != nullptr) &&
         std::none_of(queue_.begin(), queue_.end(), is_ahead);
}

Stream& Submitter::stream_for(const Submission& submission, bool will_block) const {
  Stream* const callers = submission.lane->device->caller_stream();
  const bool runs_here = will_block && callers != nullptr &&
                         submission.run->executable().bytes_touched <= kSmallPlanBytes &&
                         context_.progress.outstanding_runs() == 1;
  return runs_here ? *callers : *submission.lane->compute;
}

void Submitter::submit(Submission submission, bool will_block) {
  std::unique_lock lock(mutex_);
  if (can_walk_here(submission, will_block)) {
    lock.unlock();
    Stream& stream = stream_for(submission, will_block);
    return walk(std::move(submission), stream, context_);
  }
  const bool is_kept = will_block && is_for_helper(submission);
  queue_.push_back(std::move(submission));
  if (is_kept) {
    kept_for_ = helper_;
  } else {
    wake_thread();
  }
}

bool Submitter::is_for_helper(const Submission& submission) const {
  const Executable& executable = submission.run->executable();
  return helper_ == std::this_thread::get_id() && queue_.empty() &&
         executable.has_lone_collective && executable.bytes_touched <= kTinyPlanBytes &&
         submission.lane->device->caller_stream() != nullptr &&
         context_.progress.outstanding_runs() == 1;
}

void Submitter::wake_thread() {
  if (queue_.empty() || is_walking_) return;
  if (!thread_.joinable()) thread_ = std::thread(&Submitter::serve, this);
  changed_.notify_one();
}

// A walk turns errors into faults. One that escaped would leave a run unfinished, so that all later
// reads hung; the terminate handler tells the peers instead, whichever thread this is.
void Submitter::walk_front(std::unique_lock<std::mutex>& lock, Stream& stream) noexcept {
  Submission submission = std::move(queue_.front());
  is_walking_ = true;
  kept_for_ = {};
  lock.unlock();
  walk(std::move(submission), stream, context_);
  lock.lock();
  is_walking_ = false;
  queue_.pop_front();
}

void Submitter::serve() {
  pthread_setname_np(pthread_self(), "tarry-submit");
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return !is_walking_ && (stopping_ || !queue_.empty()); });
    if (queue_.empty()) return;
    walk_front(lock, *queue_.front().lane->compute);
  }
}

}  // namespace tarry::backend
