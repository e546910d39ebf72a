#include "backend/runtime/submitter.h"

#include <pthread.h>

namespace tarry::backend {
namespace {

// Below this, waking the compute thread and being woken by it is a noticeable part of the wait.
constexpr int64_t kSmallPlanBytes = int64_t{8} << 20;

}  // namespace

Submitter::Submitter(Device& device, WalkContext context)
    : context_(context),
      caller_stream_(device.caller_stream()),
      compute_(device.create_stream(StreamRole::kCompute)) {}

Submitter::~Submitter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Submitter::submit(Submission submission, bool will_block) {
  const Executable& executable = submission.run->executable();
  std::unique_lock lock(mutex_);
  // Without a collective a walk cannot block, so it needs no other thread.
  if (queue_.empty() && executable.plan.slots.slots.empty()) {
    const bool runs_here = will_block && caller_stream_ != nullptr &&
                           executable.bytes_touched <= kSmallPlanBytes &&
                           context_.progress.outstanding_runs() == 1;
    return walk(std::move(submission), ++walks_, runs_here ? *caller_stream_ : *compute_, context_);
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
    const uint64_t number = ++walks_;
    lock.unlock();
    walk(std::move(submission), number, *compute_, context_);
    lock.lock();
    queue_.pop_front();
  }
}

}  // namespace tarry::backend
