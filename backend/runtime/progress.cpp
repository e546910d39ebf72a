#include "backend/runtime/progress.h"

#include <algorithm>
#include <utility>

#include <tarry/error.h>

namespace tarry::backend {
namespace {

// Only the oldest is ever thrown, so a loop that faults on every step need not keep them all.
constexpr size_t kMaxUnseenFaults = 64;

}  // namespace

void Progress::publish(Outcome& outcome, FaultPtr fault) {
  std::unique_lock lock(mutex_);
  outcome.fault = std::move(fault);
  outcome.is_ready = true;
  if (!outcome.is_awaited) return;
  lock.unlock();
  changed_.notify_all();
}

bool Progress::await(Outcome& outcome, Timeout timeout) {
  std::unique_lock lock(mutex_);
  outcome.is_awaited = true;
  const auto is_ready = [&] { return outcome.is_ready; };
  if (!timeout) {
    changed_.wait(lock, is_ready);
  } else if (!changed_.wait_for(lock, *timeout, is_ready)) {
    return false;
  }
  lock.unlock();
  if (outcome.fault) report(*outcome.fault);
  return true;
}

bool Progress::is_ready(const Outcome& outcome) const {
  const std::lock_guard lock(mutex_);
  return outcome.is_ready;
}

FaultPtr Progress::fault_of(const Outcome& outcome) const {
  const std::lock_guard lock(mutex_);
  return outcome.fault;
}

FaultPtr Progress::add_fault(std::string message) {
  const std::lock_guard lock(mutex_);
  return add_fault_locked(std::move(message));
}

FaultPtr Progress::job_fault(std::string message) {
  std::unique_lock lock(mutex_);
  if (job_fault_) return job_fault_;
  FaultPtr fault = job_fault_ = add_fault_locked(std::move(message));
  lock.unlock();
  if (on_job_fault_) on_job_fault_(*fault);
  return fault;
}

FaultPtr Progress::add_fault_locked(std::string message) {
  has_seen_fault_ = true;
  auto fault = std::make_shared<Fault>(Fault{std::move(message)});
  std::erase_if(unseen_, [](const FaultPtr& each) { return each->reported; });
  if (unseen_.size() < kMaxUnseenFaults) unseen_.push_back(fault);
  return fault;
}

void Progress::supersede(Fault& fault) {
  const std::lock_guard lock(mutex_);
  fault.reported = true;
}

void Progress::report(Fault& fault) {
  supersede(fault);
  throw Error(fault.message);
}

void Progress::report_unseen_faults() {
  if (!has_seen_fault_) return;
  std::unique_lock lock(mutex_);
  const std::vector<FaultPtr> faults = std::exchange(unseen_, {});
  const auto unseen = std::ranges::find(faults, false, &Fault::reported);
  lock.unlock();  // If nobody catches the error, nothing unwinds.
  if (unseen != faults.end()) report(**unseen);
}

uint64_t Progress::run_started() {
  const std::lock_guard lock(mutex_);
  return outstanding_.emplace_back(++runs_started_);
}

void Progress::run_finished(uint64_t number) {
  const std::lock_guard lock(mutex_);
  std::erase(outstanding_, number);
  changed_.notify_all();
}

size_t Progress::outstanding_runs() const {
  const std::lock_guard lock(mutex_);
  return outstanding_.size();
}

bool Progress::has_runs_before(uint64_t number) const {
  const std::lock_guard lock(mutex_);
  return !outstanding_.empty() && outstanding_.front() < number;
}

void Progress::await_runs_fewer_than(size_t count) {
  std::unique_lock lock(mutex_);
  const uint64_t latest = runs_started_;
  changed_.wait(lock,
                [&] { return outstanding_.size() < count || outstanding_[count - 1] > latest; });
}

}  // namespace tarry::backend
