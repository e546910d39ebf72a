#include "backend/runtime/submitter.h"

#include <pthread.h>

#include <algorithm>

namespace tarry::backend {
namespace {

// Below this, waking the compute thread and being woken by it is a noticeable part of the wait.
constexpr int64_t kSmallPlanBytes = int64_t{8} << 20;

}  // namespace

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
  queue_.push_back(std::move(submission));
  if (!thread_.joinable()) thread_ = std::thread(&Submitter::serve, this);
  lock.unlock();
  changed_.notify_one();
}

void Submitter::serve() {
  pthread_setname_np(pthread_self(), "tarry-submit");
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    Submission submission = std::move(queue_.front());
    lock.unlock();
    Stream& compute = *submission.lane->compute;
    walk(std::move(submission), compute, context_);
    lock.lock();
    queue_.pop_front();
  }
}

}  // namespace tarry::backend
