// Lets threads of several processes sleep until something in shared memory changes.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>

namespace tarry::backend {

inline constexpr size_t kCacheLine = 64;

// Lives in zeroed shared memory. The writer changes a sequentially consistent atomic, then rings.
// The reader calls listen(), tests that atomic, and sleeps only if it must: either it sees the
// change, or the writer sees the listener.
class alignas(kCacheLine) Doorbell {
 public:
  // Says whether it woke anyone. Makes no system call unless somebody has listened since last time.
  bool ring() {
    uint32_t state = state_;
    // Adding one clears the flag and counts the ring. If that fails, another thread has just rung.
    return (state & kListening) != 0 && state_.compare_exchange_strong(state, state + 1) &&
           syscall(SYS_futex, &state_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0) > 0;
  }

  uint32_t listen() { return state_.fetch_or(kListening) | kListening; }

  // Returns at once if the bell has rung since listen() gave `ticket`. May return early.
  void sleep(uint32_t ticket, std::chrono::nanoseconds limit) {
    const timespec timeout{limit.count() / std::nano::den, limit.count() % std::nano::den};
    syscall(SYS_futex, &state_, FUTEX_WAIT, ticket, &timeout, nullptr, 0);
  }

 private:
  static constexpr uint32_t kListening = 1;

  std::atomic<uint32_t> state_;
};

}  // namespace tarry::backend
