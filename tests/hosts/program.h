// Programs that a test runs side by side, with no launcher to step in.
#pragma once

#include <string>
#include <vector>

#include "backend/transport/tcp_socket.h"
#include "tools/launcher/process.h"

namespace tarry::test {

using backend::Clock;
using launcher::Environment;
using Command = std::vector<std::string>;

Command operator+(Command first, const Command& second);
// The second wins.
Environment operator+(Environment first, Environment second);

bool is_installed(const std::string& program);

// It is killed, with all that it started, when this goes. Waits throw after two minutes.
class Program {
 public:
  explicit Program(const Command& command, const Environment& environment = {});
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  pid_t id() const { return process_.id(); }
  void signal(int number) const { process_.signal_all(number); }

  // Gives the rest of the line on which the text appears.
  std::string await_output(const std::string& text);
  // Waits for the exit. 128 + the signal for a program that was killed.
  int status();
  // Both streams, once it has exited.
  const std::string& output();
  // When it wrote its first line with "error: " in it, or else when it exited.
  Clock::time_point failed_at();

  // Waits until one of the two has exited, and gives 0 or 1.
  static size_t first_to_exit(const Program& first, const Program& second);

  std::vector<backend::Endpoint> tcp_listeners() const;

 private:
  // Keeps reading from all programs meanwhile, so that their times are true.
  void await(const std::function<bool()>& is_done, const std::string& what) const;
  void catch_up();

  std::string output_;
  std::optional<launcher::Exit> exit_;
  std::optional<Clock::time_point> failed_at_;
  launcher::Process process_;
};

// The command lines of the processes that have this NAME=VALUE in their environment.
std::vector<std::string> processes_with(const std::string& variable);

}  // namespace tarry::test
