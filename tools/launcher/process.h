// One rank's process, together with all that it starts.
#pragma once

#include <sys/types.h>

#include "backend/transport/posix.h"
#include "tools/launcher/launcher.h"

namespace tarry::launcher {

using backend::FileDescriptor;

// Both ends close on exec.
struct Pipe {
  Pipe();

  FileDescriptor reader;
  FileDescriptor writer;
};

struct ProcessSpec {
  std::vector<std::string> command;
  Environment environment;  // Laid over this process's own.
  std::vector<int> cores;
  bool keep_stdin = false;
  bool capture_stdout = false;
};

// It leads a session of its own. So one signal reaches its children too, and it may read the
// terminal, which a mere background process group may not.
class Process {
 public:
  using LineHandler = std::function<void(std::string_view line)>;

  // Throws CannotRun if the program does not start.
  Process(const ProcessSpec& spec, LineHandler on_line);
  // Kills whatever is left.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  void signal_all(int signal) const;
  // Nothing while it runs.
  std::optional<Exit> exit() const;

  // For poll(). Negative once all of the output has been read.
  int output() const { return output_.get(); }
  // Hands over the whole lines that have arrived.
  void read_output();
  // Hands over what has arrived, finished line or not, and reads no more.
  void close_output();

 private:
  void kill_and_reap() const;
  void flush_line();

  pid_t id_ = -1;
  FileDescriptor lifeline_;
  FileDescriptor output_;
  LineHandler on_line_;
  std::string unfinished_line_;
};

}  // namespace tarry::launcher
