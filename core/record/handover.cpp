#include "core/record/handover.h"

#include "core/record/tape.h"

namespace tarry::core {
namespace {

// For the trainer's time outside Tarry's waits. It runs out once at most, so it can be generous.
constexpr std::chrono::milliseconds kPatience(1000);
constexpr std::chrono::milliseconds kGlance(50);

// Threads that train do not wait for each other.
thread_local bool has_trained = false;

}  // namespace

Handover::Busy::Busy(Handover& handover)
    : count_(has_trained ? &handover.busy_trainers_ : nullptr) {
  if (count_ != nullptr) ++*count_;
}

Handover::Busy::~Busy() {
  if (count_ != nullptr) --*count_;
}

void Handover::become_trainer() {
  trainer_ = std::this_thread::get_id();
  has_trained = true;
}

void Handover::await_flush(std::unique_lock<std::mutex>& lock, const Cell& cell) {
  if (has_trained || cell.tape->owner() != trainer_) return;
  for (auto left = kPatience; is_worth_waiting_;) {
    if (flushed_.wait_for(lock, kGlance, [&] { return cell.buffer != nullptr; })) return;
    if (busy_trainers_ == 0) left -= kGlance;
    // A program that waits for its logger will do so on every step.
    if (left <= kGlance.zero()) is_worth_waiting_ = false;
  }
}

}  // namespace tarry::core
