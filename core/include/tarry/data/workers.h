// The options of a data loader, and the threads that make its batches ahead of their use.
//
//   auto loader = data::make_data_loader(dataset, data::DataLoaderOptions(64).workers(2));
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <tarry/arg.h>

namespace tarry::data {

struct DataLoaderOptions {
  DataLoaderOptions() = default;
  DataLoaderOptions(size_t batch_size) : batch_size_(batch_size) {}

  TARRY_ARG(size_t, batch_size) = 1;
  // Leave out a last batch that is short.
  TARRY_ARG(bool, drop_last) = false;
  // With none, the loop's own thread makes each batch, and the options below have no bearing.
  TARRY_ARG(size_t, workers) = 0;
  // How many batches may be made ahead. By default, two for each worker.
  TARRY_ARG(std::optional<size_t>, max_jobs);
  // How long the loop waits for a batch before it throws.
  TARRY_ARG(std::optional<std::chrono::milliseconds>, timeout);
  // If false, batches come as they are finished.
  TARRY_ARG(bool, enforce_ordering) = true;
};

struct FullDataLoaderOptions {
  // Throws if no batch could ever come.
  explicit FullDataLoaderOptions(const DataLoaderOptions& options);

  size_t batch_size;
  size_t workers;
  size_t max_jobs;
  std::optional<std::chrono::milliseconds> timeout;
  bool enforce_ordering;
  bool drop_last;
};

// Thrown in the loop, in place of the batch whose making threw.
struct WorkerException : std::exception {
  explicit WorkerException(std::exception_ptr original);
  const char* what() const noexcept override { return message.c_str(); }

  std::exception_ptr original_exception;
  std::string message;
};

namespace detail {

// It knows nothing of the type of a batch, so that programs need not compile it. One thread at a
// time may call it.
class Workers {
 public:
  using Result = std::shared_ptr<void>;
  using Job = std::function<Result(size_t worker)>;

  explicit Workers(const FullDataLoaderOptions& options);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Forgets all jobs, once those under way have ended, and flushes what the next may need.
  void restart();
  void submit(Job job);
  // The jobs whose results have yet to be taken.
  size_t outstanding() const;
  // Needs an outstanding job. Throws a WorkerException if that threw, or an Error at the timeout.
  Result take();
  // Ends the threads for good.
  void join();

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace detail
}  // namespace tarry::data
