#include "backend/cpu/stream.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>

#include "backend/cpu/kernel.h"
#include "backend/prompt_thread.h"

namespace tarry::backend::cpu {
namespace {

class HostEvent final : public Event {
 public:
  void signal() {
    const std::lock_guard lock(mutex_);
    happened_ = true;
    changed_.notify_all();
  }

  void block() const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return happened_; });
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool happened_ = false;
};

// Where work runs on host threads, events need nothing but callbacks.
class HostStream : public Stream {
 public:
  EventPtr record() final {
    auto event = std::make_shared<HostEvent>();
    then([event] { event->signal(); });
    return event;
  }

  void wait(EventPtr event) final {
    then([event = std::move(event)] { static_cast<const HostEvent&>(*event).block(); });
  }
};

class InlineStream final : public HostStream {
 public:
  void launch(const Kernel& kernel, const Frame& frame, BadIndex* bad_index) override {
    static_cast<const CpuKernel&>(kernel).run(frame, bad_index);
  }
  void then(std::function<void()> callback) override { callback(); }
  void commit() override {}
};

void set_up_this_thread(StreamRole role) {
  const bool computes = role == StreamRole::kCompute;
  pthread_setname_np(pthread_self(), computes ? "tarry-compute" : "tarry-comm");
  if (computes) {
    // A batch thread has its full share of a core, but on waking it does not preempt the thread
    // that feeds it, or a comm thread for which other ranks wait.
    const sched_param parameters = {};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &parameters);
  } else {
    make_this_thread_prompt();
  }
}

class ThreadStream final : public HostStream {
 public:
  explicit ThreadStream(StreamRole role) : thread_([this, role] { serve(role); }) {}

  ~ThreadStream() override {
    commit();
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

  void launch(const Kernel& kernel, const Frame& frame, BadIndex* bad_index) override {
    uncommitted_.push_back({&static_cast<const CpuKernel&>(kernel), &frame, bad_index});
  }

  void then(std::function<void()> callback) override {
    uncommitted_.push_back({.callback = std::move(callback)});
  }

  void commit() override {
    if (uncommitted_.empty()) return;
    {
      const std::lock_guard lock(mutex_);
      for (Work& work : uncommitted_) committed_.push_back(std::move(work));
    }
    changed_.notify_one();
    uncommitted_.clear();
  }

 private:
  // A launch or a callback.
  struct Work {
    const CpuKernel* kernel = nullptr;
    const Frame* frame = nullptr;
    BadIndex* bad_index = nullptr;
    std::function<void()> callback = {};
  };

  static Bytes first_wish(std::span<const Work> queue) {
    constexpr size_t kLookAhead = 8;
    for (const Work& work : queue.first(std::min(queue.size(), kLookAhead))) {
      if (work.kernel != nullptr && work.kernel->has_wish()) return work.kernel->wish(*work.frame);
    }
    return {};
  }

  void serve(StreamRole role) {
    set_up_this_thread(role);
    for (std::vector<Work> batch; take(batch); batch.clear()) {
      for (size_t i = 0; i < batch.size(); ++i) {
        Work& work = batch[i];
        if (work.kernel != nullptr) {
          // Only the kernels that make wishes grant them.
          const Bytes upcoming =
              work.kernel->has_wish() ? first_wish(std::span(batch).subspan(i + 1)) : Bytes();
          work.kernel->run(*work.frame, work.bad_index, upcoming);
        } else {
          work.callback();
          work.callback = nullptr;  // What it holds must not wait for the end of the batch.
        }
      }
    }
  }

  // False once the stream is closed and drained.
  bool take(std::vector<Work>& batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closing_ || !committed_.empty(); });
    batch.swap(committed_);
    return !batch.empty();
  }

  std::vector<Work> uncommitted_;  // Only the feeding thread touches it, so it needs no lock.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Work> committed_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Stream> make_thread_stream(StreamRole role) {
  return std::make_unique<ThreadStream>(role);
}

std::unique_ptr<Stream> make_inline_stream() { return std::make_unique<InlineStream>(); }

}  // namespace tarry::backend::cpu
