// Turns the signals that concern a launcher into input that poll() can wait for.
#pragma once

#include <csignal>

#include "tools/launcher/process.h"

namespace tarry::launcher {

struct Signal {
  int number = 0;
  pid_t sender = 0;  // For SIGCHLD, the child.
};

// It uses handlers rather than signalfd, which would need every thread to block the signals.
// The old handlers return when it is destroyed.
class SignalQueue {
 public:
  SignalQueue();
  ~SignalQueue();
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;

  int descriptor() const { return pipe_.reader.get(); }
  std::optional<Signal> take() const;

 private:
  Pipe pipe_;
  std::map<int, struct sigaction> previous_;
};

}  // namespace tarry::launcher
