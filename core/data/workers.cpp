#include <tarry/data/workers.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "core/record/call.h"
#include "core/record/engine.h"
#include "core/record/worker_thread.h"
#include "ir/fail.h"

namespace tarry::data {
namespace {

// What one thread has recorded and another needs would otherwise be flushed by the other, at
// whatever op the first had got to, and so with a new plan each time. Unlike flush(), this never
// waits for earlier plans, and through them for other ranks: max_jobs bounds what piles up.
void hand_over(std::string_view cause) {
  core::Engine& engine = core::Engine::get();
  const core::Engine::Lock lock = engine.lock();
  engine.flush_own_now(cause);
}

}  // namespace

FullDataLoaderOptions::FullDataLoaderOptions(const DataLoaderOptions& options)
    : batch_size(options.batch_size()),
      workers(options.workers()),
      max_jobs(options.max_jobs().value_or(2 * workers)),
      timeout(options.timeout()),
      enforce_ordering(options.enforce_ordering()),
      drop_last(options.drop_last()) {
  if (batch_size == 0) fail("DataLoader", "batch_size is 0, but must be at least 1");
  if (workers > 0 && max_jobs == 0) fail("DataLoader", "max_jobs is 0, but must be at least 1");
}

WorkerException::WorkerException(std::exception_ptr original)
    : original_exception(std::move(original)), message("[DataLoader] a worker threw") {
  try {
    std::rethrow_exception(original_exception);
  } catch (const std::exception& error) {
    message += fmt::format(": {}", error.what());
  } catch (...) {
    message += " something that is not a std::exception";
  }
}

class detail::Workers::Pool {
 public:
  explicit Pool(const FullDataLoaderOptions& options) : options_(options) {}
  ~Pool() { join(); }

  void start() {
    for (size_t worker = 0; worker < options_.workers; ++worker) {
      threads_.emplace_back([this, worker] { work(worker); });
    }
  }

  void join() {
    discard();
    Lock lock(mutex_);
    is_ending_ = true;
    lock.unlock();
    has_job_.notify_all();
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
  }

  void discard() {
    Lock lock(mutex_);
    waiting_.clear();
    has_outcome_.wait(lock, [&] { return running_ == 0; });
    finished_.clear();
    submitted_ = taken_ = 0;
  }

  void submit(Job job) {
    const Lock lock(mutex_);
    if (is_ending_) fail("DataLoader", "its workers have ended, since join() was called");
    waiting_.emplace_back(submitted_++, std::move(job));
    has_job_.notify_one();
  }

  size_t outstanding() const { return submitted_ - taken_; }

  Result take() {
    Lock lock(mutex_);
    const auto is_ready = [&] {
      return options_.enforce_ordering ? finished_.contains(taken_) : !finished_.empty();
    };
    if (!options_.timeout) {
      has_outcome_.wait(lock, is_ready);
    } else if (!has_outcome_.wait_for(lock, *options_.timeout, is_ready)) {
      fail("DataLoader", "no batch came within the timeout of {} ms", options_.timeout->count());
    }
    Outcome outcome = std::move(finished_.extract(finished_.begin()).mapped());
    ++taken_;
    if (outcome.error) throw WorkerException(outcome.error);
    return std::move(outcome.result);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Outcome {
    Result result = nullptr;
    std::exception_ptr error = nullptr;
  };

  static Outcome run(const Job& job, size_t worker) {
    try {
      Result result = job(worker);
      hand_over("a finished batch");
      return {.result = std::move(result)};
    } catch (...) {
      return {.error = std::current_exception()};
    }
  }

  void work(size_t worker) {
    core::is_loader_worker = true;
    Lock lock(mutex_);
    while (true) {
      has_job_.wait(lock, [&] { return is_ending_ || !waiting_.empty(); });
      if (is_ending_) return;
      const auto [number, job] = std::move(waiting_.front());
      waiting_.pop_front();
      ++running_;
      lock.unlock();
      Outcome outcome = run(job, worker);
      lock.lock();
      --running_;
      finished_.emplace(number, std::move(outcome));
      has_outcome_.notify_one();
    }
  }

  const FullDataLoaderOptions options_;
  std::vector<std::thread> threads_;
  size_t submitted_ = 0;  // These two belong to the loader's thread.
  size_t taken_ = 0;

  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_outcome_;
  std::deque<std::pair<size_t, Job>> waiting_;
  size_t running_ = 0;
  std::map<size_t, Outcome> finished_;
  bool is_ending_ = false;
};

detail::Workers::Workers(const FullDataLoaderOptions& options)
    : pool_(std::make_unique<Pool>(options)) {
  pool_->start();
}

detail::Workers::~Workers() = default;

void detail::Workers::restart() {
  TARRY_CALL("DataLoader::begin");
  hand_over("an epoch with workers");
  pool_->discard();
}

void detail::Workers::submit(Job job) { pool_->submit(std::move(job)); }

size_t detail::Workers::outstanding() const { return pool_->outstanding(); }

detail::Workers::Result detail::Workers::take() { return pool_->take(); }

void detail::Workers::join() { pool_->join(); }

}  // namespace tarry::data
