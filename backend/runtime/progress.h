// Where the streams tell the host what has finished, and what has gone wrong.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace tarry::backend {

// An error found at run time. Every value that depends on it points to it.
struct Fault {
  std::string message;
  bool reported = false;  // It has been thrown to the user.
};
using FaultPtr = std::shared_ptr<Fault>;

// How one value, or one collective, turned out. Progress guards it.
struct Outcome {
  bool is_ready = false;
  bool is_awaited = false;
  FaultPtr fault = nullptr;
};
using OutcomePtr = std::shared_ptr<Outcome>;

// Any thread may call it.
class Progress {
 public:
  using Timeout = std::optional<std::chrono::milliseconds>;

  // `on_job_fault` is called once, and with no lock held.
  explicit Progress(std::function<void(const Fault&)> on_job_fault = {})
      : on_job_fault_(std::move(on_job_fault)) {}

  void publish(Outcome& outcome, FaultPtr fault);
  // Returns false if the time runs out first. Throws the outcome's fault.
  bool await(Outcome& outcome, Timeout timeout = std::nullopt);
  bool is_ready(const Outcome& outcome) const;
  FaultPtr fault_of(const Outcome& outcome) const;

  FaultPtr add_fault(std::string message);
  // The one fault of a failed job. The first message stands.
  FaultPtr job_fault(std::string message);
  // While this is false, nothing needs to look for faults.
  bool has_seen_fault() const { return has_seen_fault_; }
  // Counts a fault as seen, because another one quotes it.
  void supersede(Fault& fault);
  [[noreturn]] void report(Fault& fault);
  // Throws the oldest fault that nobody has seen, and counts the later ones as seen.
  void report_unseen_faults();

  // Gives the run's number.
  uint64_t run_started();
  void run_finished(uint64_t number);
  size_t outstanding_runs() const;
  bool has_runs_before(uint64_t number) const;
  // Counts only those started before the call, since other threads may never stop starting more.
  void await_runs_fewer_than(size_t count);

 private:
  FaultPtr add_fault_locked(std::string message);

  const std::function<void(const Fault&)> on_job_fault_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t runs_started_ = 0;
  std::vector<uint64_t> outstanding_;  // Ascending.
  std::atomic<bool> has_seen_fault_ = false;
  std::vector<FaultPtr> unseen_;
  FaultPtr job_fault_;
};

}  // namespace tarry::backend
