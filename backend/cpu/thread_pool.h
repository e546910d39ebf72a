// The threads that help a stream with one large kernel.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace tarry::backend::cpu {

// From now on no kernel of this process runs on more than `count` threads.
void limit_threads(int count);
std::optional<int> thread_limit();

class ThreadPool {
 public:
  // `thread` is below size(), and differs between tasks that run at the same time.
  using Task = std::function<void(int64_t task, int thread)>;

  // The caller of run() counts as one of the `threads`.
  explicit ThreadPool(int threads);

  int size() const { return static_cast<int>(helpers_.size()) + 1; }

  // Returns when tasks 0 to count - 1 are done. One caller at a time.
  void run(int64_t count, const Task& task);

 private:
  void help(const std::stop_token& stop, int thread);
  void take_tasks(const Task& task, int thread);

  std::mutex mutex_;
  std::condition_variable_any job_posted_;
  std::condition_variable helper_left_;
  const Task* task_ = nullptr;  // Null once helpers may no longer join.
  int64_t count_ = 0;
  std::atomic<int64_t> next_ = 0;
  int busy_helpers_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace tarry::backend::cpu
