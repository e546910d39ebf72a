#include "tools/launcher/signals.h"

#include <fcntl.h>

#include <atomic>

namespace tarry::launcher {
namespace {

std::atomic<int> queue_writer = -1;

void enqueue(int number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const Signal signal{number, info->si_pid};
  // Only a full pipe refuses, and then the reader has enough to wake it.
  [[maybe_unused]] const ssize_t written = write(queue_writer, &signal, sizeof signal);
  errno = saved_errno;
}

}  // namespace

SignalQueue::SignalQueue() {
  fcntl(pipe_.reader.get(), F_SETFL, O_NONBLOCK);
  fcntl(pipe_.writer.get(), F_SETFL, O_NONBLOCK);
  queue_writer = pipe_.writer.get();

  struct sigaction action {};
  action.sa_sigaction = enqueue;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP;
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGTSTP}) {
    sigaction(number, nullptr, &previous_[number]);
    const bool is_under_nohup = number == SIGHUP && previous_[number].sa_handler == SIG_IGN;
    if (!is_under_nohup) sigaction(number, &action, nullptr);
  }
}

SignalQueue::~SignalQueue() {
  for (const auto& [number, action] : previous_) sigaction(number, &action, nullptr);
  queue_writer = -1;
}

std::optional<Signal> SignalQueue::take() const {
  Signal signal;
  if (read(descriptor(), &signal, sizeof signal) != sizeof signal) return std::nullopt;
  return signal;
}

}  // namespace tarry::launcher
