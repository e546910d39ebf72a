#include "backend/cpu/thread_pool.h"

#include <pthread.h>

namespace tarry::backend::cpu {
namespace {

std::atomic<int> most_threads = 0;  // No limit.

}  // namespace

void limit_threads(int count) { most_threads = count; }

std::optional<int> thread_limit() {
  const int count = most_threads;
  return count > 0 ? std::optional(count) : std::nullopt;
}

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) {
    helpers_.emplace_back([this, thread](const std::stop_token& stop) { help(stop, thread); });
  }
}

void ThreadPool::run(int64_t count, const Task& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_ = 0;
  lock.unlock();
  job_posted_.notify_all();

  take_tasks(task, 0);

  // A helper that got no core in time is not waited for.
  lock.lock();
  task_ = nullptr;
  helper_left_.wait(lock, [&] { return busy_helpers_ == 0; });
}

void ThreadPool::help(const std::stop_token& stop, int thread) {
  pthread_setname_np(pthread_self(), "tarry-helper");
  const auto is_needed = [&] {
    return task_ != nullptr && next_ < count_ && thread < thread_limit().value_or(thread + 1);
  };
  std::unique_lock lock(mutex_);
  while (job_posted_.wait(lock, stop, is_needed)) {
    const Task& task = *task_;
    ++busy_helpers_;
    lock.unlock();
    take_tasks(task, thread);
    lock.lock();
    if (--busy_helpers_ == 0) helper_left_.notify_one();
  }
}

void ThreadPool::take_tasks(const Task& task, int thread) {
  for (int64_t index = next_++; index < count_; index = next_++) task(index, thread);
}

}  // namespace tarry::backend::cpu
