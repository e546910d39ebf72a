// File descriptors that close themselves, and errors from system calls.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <system_error>
#include <utility>

#include "ir/fail.h"

namespace tarry::backend {

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// Passes on the result of a system call, or throws "[where] cannot <action>: <errno's text>".
inline int check_call(int result, std::string_view where, std::string_view action) {
  if (result < 0) fail(where, "cannot {}: {}", action, std::generic_category().message(errno));
  return result;
}

using Clock = std::chrono::steady_clock;

// The timeout that makes poll() sleep until `deadline`.
inline int milliseconds_until(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX));
}

}  // namespace tarry::backend
