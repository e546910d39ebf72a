#include "core/record/handover.h"

#include "core/record/tape.h"

namespace tarry::core {
namespace {

// It runs out once at most, so it can be long enough for a loaded machine.
constexpr auto kPatience = std::chrono::seconds(1);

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
  while (is_worth_waiting_) {
    const size_t size = cell.tape->size();
    const bool was_busy = busy_trainers_ > 0;
    if (flushed_.wait_for(lock, kPatience, [&] { return cell.buffer != nullptr; })) return;
    // A program that stands still for its logger will do so on every step.
    if (!was_busy && busy_trainers_ == 0 && cell.tape->size() == size) is_worth_waiting_ = false;
  }
}

}  // namespace tarry::core
